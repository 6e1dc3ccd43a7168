"""The columns of a table, and the headings that they share."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Column:
    """`headings` go from the top down. Neighbours share all but the last, as far as they agree."""

    headings: tuple[str, ...]
    entries: list[str]
    is_text: bool = False


class Span(NamedTuple):
    """A heading over the columns from `start` up to `stop`."""

    heading: str
    start: int
    stop: int


def spans(columns: Sequence[Column]) -> list[list[Span]]:
    """The rows of shared headings, from the top down to the one above the columns' own."""
    depth = max(len(it.headings) for it in columns)
    padded = [("",) * (depth - len(it.headings)) + it.headings for it in columns]
    rows = []
    for level in range(1, depth):
        row: list[Span] = []
        for above, run in itertools.groupby(it[:level] for it in padded):
            start = row[-1].stop if row else 0
            row.append(Span(above[-1], start, start + len([*run])))
        rows.append(row)
    return rows


def body(columns: Sequence[Column]) -> list[tuple[str, ...]]:
    return list(zip(*(column.entries for column in columns), strict=True))
