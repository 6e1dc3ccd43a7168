"""Which replications this thread is computing, kept where they can be read after a crash.

That takes the cell's label and four integers: a record's key, or 0 when nothing is being computed;
the first replication that may be at work; the one after the last; and the first of the current
draw. The runner can put them in a mapped file.
"""

import mmap
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, BinaryIO, TypeVar

if TYPE_CHECKING:
    from hdlss_sim.experiment.sweep import Cell

Item = TypeVar("Item")


class _Place(threading.local):
    def __init__(self) -> None:
        self.numbers: list[int] | memoryview = [0, 0, 0, 0]
        self.label: memoryview | None = None


place = _Place()


@contextmanager
def kept_in(file: BinaryIO) -> Iterator[None]:
    """Keep this thread's whereabouts in an empty file, if its file system can map one."""
    before = place.numbers, place.label
    with ExitStack() as stack:
        with suppress(OSError, ValueError):
            file.write(bytes(256))
            file.flush()
            mapped = stack.enter_context(mmap.mmap(file.fileno(), 0))
            place.numbers = stack.enter_context(memoryview(mapped)[:32].cast("q"))
            place.label = stack.enter_context(memoryview(mapped)[32:])
        try:
            yield
        finally:
            place.numbers, place.label = before


def number_of(key: str) -> int:
    return int(key[:15], 16) + 1


@contextmanager
def at(key: str, cell: "Cell", start: int, stop: int) -> Iterator[None]:
    numbers, label = place.numbers, place.label
    if label is not None:
        label[:] = cell.label.encode()[: len(label)].ljust(len(label))
    numbers[1], numbers[2], numbers[3], numbers[0] = start, stop, start, number_of(key)
    try:
        yield
    finally:
        numbers[0] = 0


def each_row(rows: Iterable[Item]) -> Iterator[Item]:
    """Use this in a loop that calls users' code once for each row of the current draw."""
    numbers = place.numbers
    before = numbers[1], numbers[2]
    for replication, row in enumerate(rows, numbers[3]):
        numbers[1], numbers[2] = replication, replication + 1
        yield row
    numbers[1], numbers[2] = before


def each_draw(draws: Iterable[Item]) -> Iterator[Item]:
    """An exception among the draws stands for one replication."""
    numbers = place.numbers
    for draw in draws:
        drawing = numbers[1], numbers[2]
        stop = numbers[3] + getattr(draw, "count", 1)
        numbers[1], numbers[2] = numbers[3], stop
        yield draw
        numbers[1], numbers[2], numbers[3] = *drawing, stop
