"""The work that is left, handed out in tasks whose size follows the measured times."""

import itertools
import math
import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import replace

from hdlss_sim.runner.task import Done, WorkSpan, unit_of
from hdlss_sim.simulation.batch import PIECE_VALUES


class Backlog:
    """joblib takes tasks in its own threads, while the run settles them in another.

    `out` has the tasks that are not yet settled, by ticket. `expected` is the work that is not, in
    the seconds of the spans' own costs, and `pace` turns those into real seconds.
    """

    def __init__(self, spans: Iterable[WorkSpan], stopped: set[str]) -> None:
        self._waiting, self.stopped = deque(spans), stopped
        self._tickets = itertools.count()
        self._rates: dict[int, float] = {}
        self._lock = threading.Lock()
        self.out: dict[int, list[WorkSpan]] = {}
        self.expected = self._unassigned = sum(span.seconds for span in self._waiting)
        self.pace = 1.0

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def take(
        self, workers: int, shortest: float, longest: float
    ) -> tuple[int, list[WorkSpan]] | None:
        """A ticket and its spans. Tasks shrink towards the end, so that workers finish together."""
        with self._lock:
            room = min(longest, max(shortest, self._unassigned * self.pace / (3 * workers)))
            taken, task = [], []
            while self._waiting and room > 0:
                span = self._waiting.popleft()
                if self.stopped.issuperset(span.work.keys.values()):
                    self.expected -= span.seconds
                    self._unassigned -= span.seconds
                    continue
                measured = self._rates.get(id(span.work))
                rate = measured or span.cost * self.pace
                if (stop := _stop(span, room / rate)) < span.stop:
                    self._waiting.appendleft(replace(span, start=stop))
                    span, room = replace(span, stop=stop), 0
                taken.append(span)
                task.append(replace(span, cost=measured, timed=True) if measured else span)
                room -= rate * (stop - span.start)
                self._unassigned -= span.seconds
            if not task:
                return None
            self.out[ticket := next(self._tickets)] = taken
            return ticket, task

    def settle(self, ticket: int, done: Done) -> None:
        """Learn from a task, and take back what it did not reach."""
        with self._lock:
            spans = self.out.pop(ticket)
            left, expected, real = [], 0.0, 0.0
            for span, (piece, rate) in zip(spans, done, strict=False):
                self._rates[id(span.work)] = rate
                expected += span.cost * (piece.stop - piece.start)
                real += rate * (piece.stop - piece.start)
                left += [replace(span, start=piece.stop)] if piece.stop < span.stop else []
            left += spans[len(done) :]
            self._waiting.extendleft(reversed(left))
            self._unassigned += sum(span.seconds for span in left)
            self.expected -= expected
            self.pace = real / expected

    def recall(self) -> list[WorkSpan]:
        """Take every unsettled task off the books, after their workers were lost."""
        with self._lock:
            spans = [span for task in self.out.values() for span in task]
            self.out.clear()
            self.expected -= sum(span.seconds for span in spans)
        return spans

    def put_back(self, spans: list[WorkSpan]) -> None:
        with self._lock:
            self._waiting.extendleft(reversed(spans))
            self._unassigned += sum(span.seconds for span in spans)
            self.expected += sum(span.seconds for span in spans)


def _stop(span: WorkSpan, affordable: float) -> int:
    """Where to cut the span: at the end of a block if one is in reach, or else of a unit."""
    stop = span.start + max(1, math.ceil(min(affordable, PIECE_VALUES / span.width)))
    size, unit = span.work.simulation.block_size, unit_of(span.work)
    if stop < span.stop and stop // size > span.start // size:
        return stop // size * size
    return min(span.stop, -(-stop // unit) * unit)
