"""Which replications of each record are at hand, and where they lie."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from hdlss_sim.simulation.batch import Piece
from hdlss_sim.store.journal import Entry
from hdlss_sim.store.stored import StoredResult


@dataclass(frozen=True, slots=True)
class Part:
    """Replications `start` to `stop` of some records of one cell, in a checkpoint or a result."""

    source: Entry | StoredResult
    keys: Sequence[str]
    start: int
    stop: int

    def pieces(self, stop: int) -> Iterator[Piece]:
        """Its replications before `stop`, in pieces that fit in memory."""
        source, rows = self.source, (self.start, min(stop, self.stop))
        if rows[0] < rows[1]:
            for slab in [rows] if isinstance(source, Entry) else source.slabs(*rows):
                yield source.read(self.keys, *slab)


class Inventory:
    """`parts` never overlap."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        # In order: where the first run of replications starts, where it stops, and so on.
        self._edges: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, part: Part) -> None:
        self.parts.append(part)
        for edges in (self._edges[key] for key in part.keys):
            for edge in (part.start, part.stop):
                at = bisect_left(edges, edge)
                if edges[at : at + 1] == [edge]:
                    del edges[at]
                else:
                    edges.insert(at, edge)

    def gaps(self, keys: Sequence[str], start: int, stop: int) -> list[tuple[list[str], int, int]]:
        """Ranges between `start` and `stop`, each with those of the keys that lack all of it."""
        cuts = {start, stop} if start < stop else set()
        for edges in (self._edges[key] for key in keys):
            cuts.update(edges[bisect_right(edges, start) : bisect_left(edges, stop)])
        return [
            (lacking, first, last)
            for first, last in pairwise(sorted(cuts))
            if (lacking := [k for k in keys if bisect_right(self._edges[k], first) % 2 == 0])
        ]
