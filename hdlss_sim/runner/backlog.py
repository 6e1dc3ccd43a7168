"""The work that is left, handed out in tasks whose size follows the measured times."""

import itertools
import math
import threading
from collections import deque
from collections.abc import Callable, Container, Iterable
from dataclasses import replace

from hdlss_sim.runner.task import Progressed, Span, remainder
from hdlss_sim.simulation.piece import PIECE_VALUES

Deliver = Callable[[int, list[Progressed]], None]  # takes a ticket and what came of it


class Backlog:
    """Tasks may be taken and settled from any thread.

    `expected` is the work not yet settled, in the seconds of the spans' own estimates; `pace`
    turns those into real seconds.
    """

    def __init__(self, spans: Iterable[Span], stopped: Container[str]) -> None:
        self._waiting = deque(spans)
        self._stopped = stopped
        self._out: dict[int, list[Span]] = {}
        self._tickets = itertools.count()
        self._measured: dict[str, tuple[float, int]] = {}
        self._lock = threading.Lock()
        self.expected = self._unassigned = sum(span.seconds for span in self._waiting)
        self.pace = 1.0

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def take(self, workers: int, shortest: float, longest: float) -> tuple[int, list[Span]] | None:
        """A ticket and its spans. Tasks shrink towards the end, so that workers finish together."""
        with self._lock:
            room = min(longest, max(shortest, self._unassigned * self.pace / (3 * workers)))
            spans: list[Span] = []
            while self._waiting and room > 0:
                span = self._waiting.popleft()
                if span.key in self._stopped:
                    self.expected -= span.seconds
                    self._unassigned -= span.seconds
                    continue
                rate, step = self._measured.get(span.key, (span.cost * self.pace, span.step))
                stop = _stop(span, room / rate)
                if stop < span.stop:
                    self._waiting.appendleft(replace(span, start=stop))
                    room = 0
                spans.append(replace(span, stop=stop, step=step))
                room -= rate * (stop - span.start)
                self._unassigned -= spans[-1].seconds
            if not spans:
                return None
            ticket = next(self._tickets)
            self._out[ticket] = spans
            return ticket, spans

    def settle(self, ticket: int, done: list[Progressed]) -> None:
        """Learn from a finished task, and take back what it did not reach."""
        with self._lock:
            spans = self._out.pop(ticket)
            left, finished = [], 0.0
            for span, progressed in zip(spans, done, strict=False):
                count = progressed.piece.stop - span.start
                self._measured[span.key] = (max(progressed.seconds, 1e-9) / count, progressed.step)
                finished += span.cost * count
                left += remainder(span, progressed)
            left += spans[len(done) :]
            self._waiting.extendleft(reversed(left))
            self._unassigned += sum(span.seconds for span in left)
            self.expected -= finished
            self.pace = max(sum(progressed.seconds for progressed in done), 1e-9) / finished


def _stop(span: Span, affordable: float) -> int:
    """Where to cut the span: at the end of a block, unless users' code is too slow for that."""
    simulation = span.simulation
    width = sum(output.length for output in simulation.outputs.values())
    stop = span.start + max(1, math.ceil(min(affordable, PIECE_VALUES / width)))
    size = simulation.block_size
    if stop // size > span.start // size:
        stop = span.stop if stop >= span.stop else stop // size * size
    elif not simulation.holds_gil:
        stop = (span.start // size + 1) * size
    return min(stop, span.stop)
