"""Choosing the workers for a list of spans, and seeing the work through."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from hdlss_sim.runner import workers
from hdlss_sim.runner.backlog import Backlog
from hdlss_sim.runner.crashes import Crashes
from hdlss_sim.runner.progress import Progress, say
from hdlss_sim.runner.task import Done, Store, WorkSpan, perform
from hdlss_sim.runner.workers import Pool, WorkerLostError, processes, threads

TASKS_AHEAD = 16  # for each worker; more would pile up in memory when the disk is slow


@dataclass(frozen=True)
class Crew:
    """`count` local workers, or those of a `pool` that was asked for. Others start if they pay."""

    count: int
    pool: Pool | None = None

    @property
    def local(self) -> bool:
        return self.pool is None or self.pool.places is not None


def dispatch(spans: list[WorkSpan], crew: Crew, store: Store, stopped: set[str]) -> None:
    """Simulate the spans, but for those whose keys enter `stopped`, and `store` the pieces."""
    backlog, sharing = Backlog(spans, stopped), workers.threads_that_pay(spans, crew.count)
    with closing(Progress(backlog.expected)) as progress:
        work = _Dispatcher(backlog, store, progress.update)
        if crew.pool is not None:
            work.together(crew.pool)
        elif crew.count == 1:
            work.alone()
        elif sharing == 1 or workers.processes_pay(spans, crew.count):
            work.alone(workers.PROCESS_START_SECONDS)
            if backlog:
                with processes(crew.count) as pool:
                    work.together(pool)
        else:
            work.alone(workers.THREAD_START_SECONDS)
            work.together(threads(sharing))


@dataclass(frozen=True)
class _Dispatcher:
    backlog: Backlog
    store: Store
    report: Callable[[float], None]

    def alone(self, unless_over: float = math.inf) -> None:
        """Work in this thread, for as long as less than `unless_over` seconds of work are left."""
        backlog, seconds = self.backlog, threads(1).longest
        while backlog.expected * backlog.pace < unless_over and (
            task := backlog.take(1, seconds, seconds)
        ):
            self._deliver(*_performed(*task, 2 * seconds))

    def together(self, pool: Pool) -> None:
        """A round ends early when workers join; another follows when tasks return unfinished."""
        backlog, crashes = self.backlog, Crashes(pool, self.store)
        while backlog:
            try:
                with pool.answers(self._round(pool)) as answers:
                    for ticket, done in answers:
                        self._deliver(ticket, done)
            except WorkerLostError as error:
                backlog.put_back(crashes.sifted(backlog.recall(), error))
            if lost := backlog.recall():
                say("A task killed several of the cluster's workers, so it is tried here.")
                with processes(1) as local:
                    here = Backlog(lost, backlog.stopped)
                    _Dispatcher(here, self.store, lambda _: None).together(local)

    def _round(self, pool: Pool) -> Iterator[Callable[[], tuple[int, Done]]]:
        count = max(2, pool.count())
        while (
            pool.count() <= count
            and len(self.backlog.out) < TASKS_AHEAD * count
            and (task := self.backlog.take(count, pool.shortest, pool.longest))
        ):
            yield partial(_performed, *task, 2 * pool.longest)

    def _deliver(self, ticket: int, done: Done) -> None:
        self.backlog.settle(ticket, done)
        self.store([piece for piece, _ in done])
        self.report(self.backlog.expected)


def _performed(ticket: int, spans: list[WorkSpan], allowance: float) -> tuple[int, Done]:
    return ticket, perform(spans, allowance)
