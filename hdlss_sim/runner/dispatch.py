"""Choosing the workers for a list of spans, and seeing the work through."""

from collections.abc import Callable, Container
from contextlib import closing
from dataclasses import dataclass

from hdlss_sim.errors import InputError
from hdlss_sim.runner.backlog import Backlog
from hdlss_sim.runner.progress import Progress, say
from hdlss_sim.runner.task import Progressed, Span
from hdlss_sim.runner.threads import work_alone, work_in_threads
from hdlss_sim.runner.workers import Pool, packed_spans, processes, work_together
from hdlss_sim.simulation.piece import Piece

# Less work than this is done sooner than workers can be started.
THREAD_START_SECONDS = 0.005
PROCESS_START_SECONDS = 4.0


@dataclass(frozen=True)
class Crew:
    """`count` local workers, or a cluster. Processes start if they pay or are `insisted` on."""

    count: int
    insisted: bool = False
    cluster: Pool | None = None

    def able_to_take(self, spans: list[Span]) -> "Crew":
        """Code that cannot be sent stays in this process, unless others were asked for."""
        own = [span for span in spans if span.simulation.holds_gil]
        asked = self.cluster is not None or (self.insisted and self.count > 1)
        if asked or (self.count > 1 and sum(s.seconds for s in own) >= PROCESS_START_SECONDS):
            try:
                packed_spans(own[:1])
            except InputError as error:
                if asked:
                    raise
                say(f"Using one core: {error}.")
                return Crew(1)
        return self


def dispatch(
    spans: list[Span], crew: Crew, store: Callable[[list[Piece]], None], stopped: Container[str]
) -> None:
    """Simulate the spans, but for those whose keys enter `stopped`, and `store` the pieces."""
    backlog = Backlog(spans, stopped)
    with closing(Progress(backlog.expected)) as progress:

        def deliver(ticket: int, done: list[Progressed]) -> None:
            backlog.settle(ticket, done)
            store([progressed.piece for progressed in done])
            progress.update(backlog.expected)

        if crew.cluster is not None:
            work_together(backlog, deliver, crew.cluster)
        elif crew.count == 1:
            work_alone(backlog, deliver)
        elif any(span.simulation.holds_gil for span in spans):
            work_alone(backlog, deliver, unless_over=0 if crew.insisted else PROCESS_START_SECONDS)
            if backlog:
                with processes(crew.count) as pool:
                    work_together(backlog, deliver, pool)
        else:
            work_alone(backlog, deliver, unless_over=THREAD_START_SECONDS)
            if backlog:
                work_in_threads(backlog, deliver, crew.count)
