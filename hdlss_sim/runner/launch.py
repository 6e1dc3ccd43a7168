"""The last checks before the workers start."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from hdlss_sim.errors import InputError
from hdlss_sim.runner import limits
from hdlss_sim.runner.blas import one_blas_thread
from hdlss_sim.runner.cost import timed
from hdlss_sim.runner.dispatch import PROCESS_START_SECONDS, Crew, Store, dispatch
from hdlss_sim.runner.progress import duration, say, workers_text
from hdlss_sim.runner.task import Span
from hdlss_sim.runner.workers import packed
from hdlss_sim.simulation.batch import Piece
from hdlss_sim.store.outline import Outline

ANNOUNCED_SECONDS = 10.0


@contextmanager
def crew_for(jobs: int, scheduler: str | None) -> Iterator[Crew]:
    """Inside, BLAS has one thread."""
    count = limits.worker_count(jobs)
    with one_blas_thread():
        if scheduler is None:
            yield Crew(count, insisted=jobs > 1)
        else:
            from hdlss_sim.runner.cluster import cluster

            with cluster(scheduler) as pool:
                yield Crew(pool.count(), insisted=True, cluster=pool)


@dataclass(frozen=True)
class Launch:
    """Work that is known to fit: the pieces that timing it gave, and the spans that are left."""

    crew: Crew
    pieces: list[Piece]
    spans: list[Span]

    @classmethod
    def checked(
        cls, outline: Outline, spans: list[Span], crew: Crew, max_hours: float, *, held: float = 0
    ) -> "Launch":
        """Refuse work that takes too long, or more memory than `held` bytes of results leave."""
        if not max_hours > 0:
            raise InputError(f"--max-hours must be above 0, not {max_hours}")
        if not spans:
            return cls(crew, [], [])
        if crew.cluster is None:
            limits.workers_that_fit(outline, spans, 1, held)
        timing = timed(spans, max(1, crew.count))
        spans = timing.applied(spans)
        if crew.cluster is None:
            count = limits.workers_that_fit(outline, spans, crew.count, held)
            if count < crew.count:
                say(f"Memory holds only {workers_text(count)}, not {crew.count}.")
            crew = replace(crew, count=count)
        crew = _able_to_take(crew, spans)
        if crew.count:  # a cluster that has no workers yet may get any number
            limits.require_time(outline, spans, crew.count, max_hours)
        return cls(crew, timing.pieces, spans)

    def complete(self, store: Store, stopped: set[str]) -> None:
        store(self.pieces)
        count = self.crew.count
        if count and (seconds := limits.expected_seconds(self.spans, count)) > ANNOUNCED_SECONDS:
            say(f"Expect about {duration(seconds)} on {workers_text(count)}.")
        dispatch(self.spans, self.crew, store, stopped)


def _able_to_take(crew: Crew, spans: list[Span]) -> Crew:
    """Code that cannot be sent stays in this process, unless others were asked for."""
    looped = [span for span in spans if span.work.simulation.looped]
    long = sum(span.seconds for span in looped) >= PROCESS_START_SECONDS
    try:
        if crew.insisted or (crew.count > 1 and long):
            packed(looped[:1])
    except InputError as error:
        if crew.insisted:
            raise
        say(f"Using one core: {error}.")
        return Crew(1)
    return crew
