"""A piece: consecutive replications of one cell, as workers and checkpoints pass them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

PIECE_VALUES = 2**20


@dataclass(frozen=True)
class Failed:
    """The replications in which one record failed with one message."""

    record: str
    message: str
    replications: np.ndarray


@dataclass(frozen=True)
class Piece:
    """Replications `start` to `stop` of the cells that have this `key`."""

    key: str
    start: int
    stop: int
    values: dict[str, np.ndarray]
    failures: list[Failed]

    @property
    def widths(self) -> dict[str, int]:
        return {name: array.shape[1] for name, array in self.values.items() if array.ndim == 2}

    def cut(self, start: int, stop: int) -> "Piece":
        rows = slice(start - self.start, stop - self.start)
        values = {name: trimmed(array[rows]) for name, array in self.values.items()}
        failures = [
            Failed(failed.record, failed.message, kept)
            for failed in self.failures
            if len(kept := failed.replications[_within(failed.replications, start, stop)])
        ]
        return Piece(self.key, start, stop, values, failures)


class Shelf(Protocol):
    """A place on disk from which one piece can be read."""

    def read(self, start: int, stop: int) -> Piece: ...


def joined(arrays: list[np.ndarray]) -> np.ndarray:
    """Rows one after another. Short vectors are padded with NaN."""
    if arrays[0].ndim == 2:
        width = max(array.shape[1] for array in arrays)
        arrays = [widened(array, width) for array in arrays]
    return trimmed(np.concatenate(arrays, dtype=np.float64))


def widened(array: np.ndarray, width: int) -> np.ndarray:
    if array.shape[-1] >= width:
        return array
    wider = np.full((*array.shape[:-1], width), np.nan)
    wider[..., : array.shape[-1]] = array
    return wider


def trimmed(array: np.ndarray) -> np.ndarray:
    """Without padding that no row needs, so that a result's width depends on its values alone."""
    if array.ndim == 1 or not np.isnan(array[:, -1:]).all():
        return array
    used = np.flatnonzero(~np.isnan(array).all(axis=0))
    return widened(array, 1)[:, : used.max(initial=0) + 1]


def _within(replications: np.ndarray, start: int, stop: int) -> np.ndarray:
    return (replications >= start) & (replications < stop)
