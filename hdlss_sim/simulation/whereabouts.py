"""Which replications this thread is computing, kept where they can be read after a crash.

The runner lends each thread three integers in a mapped file: the first replication that may be at
work, the one after the last, and the first of the current draw.
"""

import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


class _Place(threading.local):
    numbers: list[int] | memoryview

    def __init__(self) -> None:
        self.numbers = [0, 0, 0]


place = _Place()


def each_row(rows: Iterable[Item]) -> Iterator[Item]:
    """Use this in a loop that calls users' code once for each row of the current draw."""
    numbers = place.numbers
    before = numbers[0], numbers[1]
    for replication, row in enumerate(rows, numbers[2]):
        numbers[0], numbers[1] = replication, replication + 1
        yield row
    numbers[0], numbers[1] = before


def each_draw(draws: Iterable[Item]) -> Iterator[Item]:
    """An exception among the draws stands for one replication."""
    numbers = place.numbers
    for draw in draws:
        drawing = numbers[0], numbers[1]
        stop = numbers[2] + getattr(draw, "count", 1)
        numbers[0], numbers[1] = numbers[2], stop
        yield draw
        numbers[0], numbers[1], numbers[2] = *drawing, stop
