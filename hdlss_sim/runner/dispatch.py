"""Choosing the workers for a list of spans, and seeing the work through."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from hdlss_sim.runner.backlog import Backlog
from hdlss_sim.runner.progress import Progress
from hdlss_sim.runner.task import Done, Span, perform
from hdlss_sim.runner.workers import Pool, processes, threads
from hdlss_sim.simulation.batch import Piece

# Less work than this is done sooner than workers can be started.
THREAD_START_SECONDS = 0.03
PROCESS_START_SECONDS = 4.0
TASKS_AHEAD = 16  # for each worker; more would pile up in memory when the disk is slow

Store = Callable[[list[Piece]], None]


@dataclass(frozen=True)
class Crew:
    """`count` local workers, or a cluster. Processes start if they pay or are `insisted` on."""

    count: int
    insisted: bool = False
    cluster: Pool | None = None


def dispatch(spans: list[Span], crew: Crew, store: Store, stopped: set[str]) -> None:
    """Simulate the spans, but for those whose keys enter `stopped`, and `store` the pieces."""
    backlog = Backlog(spans, stopped)
    with closing(Progress(backlog.expected)) as progress:
        work = _Dispatcher(backlog, store, progress)
        if crew.cluster is not None:
            work.together(crew.cluster)
        elif crew.count == 1:
            work.alone()
        elif any(span.work.simulation.looped for span in spans):
            work.alone(0 if crew.insisted else PROCESS_START_SECONDS)
            if backlog:
                with processes(crew.count) as pool:
                    work.together(pool)
        else:
            work.alone(THREAD_START_SECONDS)
            work.together(threads(crew.count))


@dataclass(frozen=True)
class _Dispatcher:
    backlog: Backlog
    store: Store
    progress: Progress

    def alone(self, unless_over: float = math.inf) -> None:
        """Work in this thread, for as long as less than `unless_over` seconds of work are left."""
        backlog, seconds = self.backlog, threads(1).longest
        while backlog.expected * backlog.pace < unless_over and (
            task := backlog.take(1, seconds, seconds)
        ):
            self._deliver(*_performed(*task, 2 * seconds))

    def together(self, pool: Pool) -> None:
        """A round ends early when workers join; another follows when tasks return unfinished."""
        while self.backlog:
            with pool.answers(self._round(pool)) as answers:
                for ticket, done in answers:
                    self._deliver(ticket, done)

    def _round(self, pool: Pool) -> Iterator[Callable[[], tuple[int, Done]]]:
        workers = max(2, pool.count())
        while (
            pool.count() <= workers
            and len(self.backlog.out) < TASKS_AHEAD * workers
            and (task := self.backlog.take(workers, pool.shortest, pool.longest))
        ):
            yield partial(_performed, *task, 2 * pool.longest)

    def _deliver(self, ticket: int, done: Done) -> None:
        self.backlog.settle(ticket, done)
        self.store([piece for piece, _ in done])
        self.progress.update(self.backlog.expected)


def _performed(ticket: int, spans: list[Span], allowance: float) -> tuple[int, Done]:
    return ticket, perform(spans, allowance)
