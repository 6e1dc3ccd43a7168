"""The options of a run, and the last checks before its workers start."""

from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from hdlss_sim.report.text.naming import counted
from hdlss_sim.runner.blas import one_blas_thread
from hdlss_sim.runner.dispatch import Crew, dispatch
from hdlss_sim.runner.progress import duration, say
from hdlss_sim.runner.task import Span
from hdlss_sim.runner.trial import trial
from hdlss_sim.simulation.piece import Piece
from hdlss_sim.store.layout import Layout
from hdlss_sim.study import limits

ANNOUNCED_SECONDS = 10.0


@dataclass(frozen=True, kw_only=True)
class Options:
    """`level_divisor` divides the level of every check, for runs that are judged together."""

    settings: Iterable[str] = ()
    jobs: int = -1
    scheduler: str | None = None
    max_hours: float = limits.MAX_HOURS
    report: bool = True
    level_divisor: int = 1


@dataclass(frozen=True)
class Launch:
    """Work that is known to fit: the pieces that the trial computed, and the spans that it left."""

    crew: Crew
    pieces: list[Piece]
    spans: list[Span]

    def complete(self, store: Callable[[list[Piece]], None], stopped: Container[str]) -> None:
        store(self.pieces)
        if (seconds := limits.expected_seconds(self.spans, self.crew.count)) > ANNOUNCED_SECONDS:
            say(f"Expect about {duration(seconds)} on {counted(self.crew.count, 'worker')}.")
        dispatch(self.spans, self.crew, store, stopped)


@contextmanager
def crew_for(options: Options) -> Iterator[Crew]:
    """Inside, BLAS has one thread."""
    count = limits.worker_count(options.jobs)
    with one_blas_thread():
        if options.scheduler is None:
            yield Crew(count, insisted=options.jobs != -1)
        else:
            from hdlss_sim.runner.cluster import cluster

            with cluster(options.scheduler) as pool:
                yield Crew(pool.count(), cluster=pool)


def cleared(
    layout: Layout, spans: list[Span], crew: Crew, max_hours: float, *, held: float = 0
) -> Launch:
    """Refuse work that takes too long, or more memory than the `held` bytes of results leave."""
    if crew.cluster is None:
        count = limits.workers_that_fit(layout, spans, crew.count, held)
        if count < crew.count:
            say(f"Memory holds only {counted(count, 'worker')}, not {crew.count}.")
        crew = replace(crew, count=count)
    limits.require_time(layout, spans, crew.count, max_hours)
    spans, pieces = trial(spans)
    crew = crew.able_to_take(spans)
    limits.require_time(layout, spans, crew.count, max_hours)
    return Launch(crew, pieces, spans)
