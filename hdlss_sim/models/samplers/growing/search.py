"""Growing each replication's band until the wanted eigenvector has died away within it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from hdlss_sim.models.draw import Change, Matrices
from hdlss_sim.models.samplers.growing.streams import Streams

SMALLEST = 0  # in place of k
BATCH_ENTRIES = 2**19


class Start(NamedTuple):
    """The rows to try first, and where to look for the value: at `guess`, then `step` times off."""

    size: int
    guess: float = 1.0
    step: float = 2.0


class Growth(Protocol):
    """How a sampler's band is drawn and read. A `piece` is the band, then related arrays."""

    growth: float

    def length(self, k: int) -> int:
        """The rows of the whole band."""

    def held(self, size: int) -> float:
        """The numbers that one replication holds with this many rows."""

    def piece(self, streams: Streams, size: int) -> Matrices:
        """The first `size` rows, which are the same whatever `size` is."""

    def solve(self, piece: Matrices, size: int, k: int, start: Start, vectors: bool) -> Matrices:
        """The k-th value of the first `size` rows, its vector's end, and perhaps the vector."""

    def negligible(self, size: np.ndarray | int) -> np.ndarray | float:
        """A vector has died away if its last components are below this."""

    def directions(self, piece: Matrices, streams: Streams, vectors: np.ndarray) -> Matrices:
        """The sample's vectors, from the band's."""

    @property
    def margin(self) -> int:
        """The number of last components that must be negligible."""

    @property
    def with_directions(self) -> bool: ...


class Found(NamedTuple):
    """For each replication: the value, any directions, and the rows that were used."""

    values: np.ndarray
    directions: list[np.ndarray]
    sizes: np.ndarray


@dataclass(eq=False)
class Search:
    """The rows that a value is computed from depend on its replication and its `Start` alone.

    All replications are drawn once to `planned` rows, and the few that need more are drawn again.
    With a `shake`, which changes the entries, each uses as many rows as it did in the `original`.
    """

    band: Growth
    streams: Streams
    planned: int
    shake: Change | None = None
    original: "Callable[[int], Found] | None" = None
    _first: Matrices = field(default=(), init=False)

    def pieces(self, which: np.ndarray, size: int) -> Iterator[tuple[np.ndarray, Matrices]]:
        """At least `size` rows of these replications, a few at a time."""
        if size <= self.planned:
            self._first = self._first or self._draw(self.streams, self.planned)
            whole = len(which) == len(self.streams)
            yield which, self._first if whole else tuple(part[which] for part in self._first)
            return
        count = max(int(BATCH_ENTRIES / self.band.held(size)), 1)
        for some in np.split(which, range(count, len(which), count)):
            yield some, self._draw(self.streams[some], size)

    def find(self, k: int, start: Start, before: Found | None, *, measure: bool = False) -> Found:
        """`before` is the value above, which must have settled for this one to be the k-th.

        With `measure`, the sizes are the fewest rows that would have been enough.
        """
        band, count, length = self.band, len(self.streams), self.band.length(k)
        found = Found(np.empty(count), [], np.zeros(count, int))
        size, left = min(start.size, length), np.ones(count, bool)
        directed = band.with_directions and k != SMALLEST and not measure
        while left.any():
            ready = np.flatnonzero(left & (before.sizes <= size) if before else left)
            rows = size + band.margin * (k == SMALLEST)
            for which, piece in self.pieces(ready, rows) if ready.size else ():
                values, ends, vectors = band.solve(piece, size, k, start, directed or measure)
                found.values[which] = values
                left[which] = (ends > band.negligible(size)) & (size < length)
                if self.original:
                    left[which] = self.original(k).sizes[which] > size
                found.sizes[which] = self._enough(vectors) if measure else size
                if directed:
                    self._keep(found, which, band.directions(piece, self.streams[which], vectors))
            size = min(max(int(size * band.growth), size + 2), length)
        return found

    def _draw(self, streams: Streams, size: int) -> Matrices:
        piece = self.band.piece(streams, min(size, self.band.length(1)))
        return tuple(map(self.shake, piece)) if self.shake else piece

    def _keep(self, found: Found, which: np.ndarray, directions: Matrices) -> None:
        if not found.directions:
            count = len(self.streams)
            found.directions.extend(np.empty((count, d.shape[1]), d.dtype) for d in directions)
        for kept, new in zip(found.directions, directions, strict=True):
            kept[which if len(which) < len(kept) else slice(None)] = new

    def _enough(self, vectors: np.ndarray) -> np.ndarray:
        rows = np.arange(1, vectors.shape[1] + 1)
        last = (rows * (np.abs(vectors) > self.band.negligible(rows + self.band.margin))).max(
            axis=1
        )
        return np.minimum(last + self.band.margin, len(rows))
