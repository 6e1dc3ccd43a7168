"""Which replications this thread is computing, kept where they can be read after a crash.

That takes four integers: a record's key, or 0 when nothing is being computed; the first
replication that may be at work; the one after the last; and the first of the current draw. The
runner can put them in a mapped file.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


class _Place(threading.local):
    numbers: list[int] | memoryview

    def __init__(self) -> None:
        self.numbers = [0, 0, 0, 0]


place = _Place()


def number_of(key: str) -> int:
    return int(key[:15], 16) + 1


@contextmanager
def at(key: str, start: int, stop: int) -> Iterator[None]:
    numbers = place.numbers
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
