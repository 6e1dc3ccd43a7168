"""A sample too large for memory, kept in a temporary file."""

import bisect
import itertools
import math
import tempfile
import weakref
from io import BufferedRandom
from typing import Any, cast

import numpy as np

MOST_IN_MEMORY = 2**24  # values
_BANDS = 8  # bands of the sort that fit in memory together, which leaves room for uneven ones


class Spilled:
    """What the checks need of an array of floats: to index, sort and search it, and write slices.

    An index gives an ordinary array, but a slice too large for memory gives a Spilled view.
    """

    def __init__(self, shape: tuple[int, ...], of: "Spilled | None" = None, start: int = 0) -> None:
        self.shape, self.ndim, self.size = shape, len(shape), math.prod(shape)
        self._of, self._start = of, start  # a view keeps its owner, and so the file, alive
        self._file: BufferedRandom = of._file if of is not None else self._new_file()

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        found = np.empty(self.shape)
        self._file.seek(8 * self._start)
        self._file.readinto(found.data)
        return found

    def reshape(self, _: int) -> "Spilled":
        """As one row."""
        return Spilled((self.size,), self, self._start)

    def __getitem__(self, key: Any) -> Any:
        key = key[-1] if isinstance(key, tuple) else key  # x[..., key] of one row
        if isinstance(key, slice):
            rows = range(len(self))[key]
            if rows.step == 1:
                return self._rows(rows.start, len(rows))
            key = rows
        places = np.where(np.less(key, 0), np.add(key, len(self)), key)
        if np.any((places < 0) | (places >= len(self))):
            raise IndexError(key)
        found = np.empty((*places.shape, *self.shape[1:]))
        run = max(1, MOST_IN_MEMORY // 256 * len(self) // self.size)  # rows read at once
        flat, order = found.reshape(-1, *self.shape[1:]), np.argsort(places, axis=None)
        wanted = places.ravel()[order]
        for part in np.split(np.arange(places.size), 1 + np.flatnonzero(np.diff(wanted // run))):
            first, last = wanted[part[[0, -1]]].tolist()
            flat[order[part]] = self._rows(first, last + 1 - first)[wanted[part] - first]
        return found[()]

    def __setitem__(self, key: slice, values: Any) -> None:
        rows = range(len(self))[key]
        values = np.broadcast_to(np.asarray(values, np.float64), (len(rows), *self.shape[1:]))
        self._file.seek(8 * (self._start + rows.start * math.prod(self.shape[1:])))
        for start in range(0, len(rows), 2**20):
            self._file.write(np.ascontiguousarray(values[start : start + 2**20]).data)

    def searchsorted(self, values: Any, side: str = "left") -> Any:
        search = bisect.bisect_left if side == "left" else bisect.bisect_right

        def place(value: float) -> int:
            return search(self, _rank(value), key=_rank)

        return np.reshape([*map(place, np.ravel(values))], np.shape(values))[()]

    def sort(self) -> None:
        """Sort runs that fit in memory, and then gather them into a new file, a band at a time."""
        runs = range(0, self.size, MOST_IN_MEMORY // 2)
        some = np.sort(self[:: max(1, self.size // (256 * _BANDS * len(runs)))])
        posts = np.unique(np.append(some[::256], np.nan))
        ends = []
        for start in runs:
            run = self[start : start + runs.step]
            run.sort()
            self[start : start + runs.step] = run
            sides = [run.searchsorted(posts, side) for side in ("left", "right")]
            ends.append(start + np.append(0, np.transpose(sides)))
        whole, done = Spilled(self.shape), 0
        for band, (starts, stops) in enumerate(itertools.pairwise(np.transpose(ends))):
            count = int((stops - starts).sum())
            if band % 2:  # values equal to a post may be too many to hold
                whole[done : done + count] = posts[band // 2]
            else:
                parts = [self[start:stop] for start, stop in zip(starts, stops, strict=True)]
                whole[done : done + count] = np.sort(np.concatenate(parts))
            done += count
        self._of, self._start, self._file = whole, 0, whole._file

    def _rows(self, first: int, count: int) -> Any:
        shape = (count, *self.shape[1:])
        start = self._start + first * math.prod(shape[1:])
        view = Spilled(shape, self, start)
        return view if view.size > MOST_IN_MEMORY else np.asarray(view)

    def _new_file(self) -> BufferedRandom:
        file = tempfile.TemporaryFile()  # noqa: SIM115 - closed when its owner goes
        weakref.finalize(self, file.close)
        return file


def _rank(value: float) -> tuple[bool, float]:
    """NaN sorts last, as in NumPy."""
    return (True, 0.0) if math.isnan(value) else (False, value)


def empty(shape: tuple[int, ...]) -> np.ndarray:
    """An array to fill, or what stands for one if it is too large for memory."""
    large = math.prod(shape) > MOST_IN_MEMORY
    return cast(np.ndarray, Spilled(shape)) if large else np.empty(shape)
