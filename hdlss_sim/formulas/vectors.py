"""Vectors in formulas: a list of parameters, or a row of numbers for each replication."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from hdlss_sim.errors import InputError


@dataclass(frozen=True)
class Vector:
    """The entries lie along the last axis, and NaN among them is a failure.

    Where rows may differ in length, `present` marks the places that are entries and not padding.
    A spectrum stands for `zeros` more entries, which were 0 and have since become `at_zero`.
    """

    entries: np.ndarray
    present: np.ndarray | None = None
    zeros: float = 0.0
    at_zero: Any = 0.0

    @classmethod
    def padded(cls, rows: np.ndarray, zeros: float = 0.0) -> "Vector":
        """From rows that end in NaN if they are short. Any other that is not finite has failed."""
        present = np.isfinite(rows)
        if not present.all():
            holes = (~present[:, :-1] & present[:, 1:]).any(axis=1)
            failed = (~present[:, 0] | np.isinf(rows).any(axis=1) | holes)[:, None]
            rows, present = np.where(failed, np.nan, rows), present | failed
        return cls(rows, present, zeros)

    @property
    def failed(self) -> np.ndarray:
        """For each row, whether an entry is not finite."""
        failed = ~np.isfinite(self.filled(0.0)).all(axis=-1)
        return failed | ~np.isfinite(self.at_zero) if self.zeros else failed

    @property
    def length(self) -> Any:
        return self.entries.shape[-1] if self.present is None else self.present.sum(axis=-1)

    def filled(self, padding: float) -> np.ndarray:
        whole = self.present is None or self.present.all()
        return self.entries if whole else np.where(self.present, self.entries, padding)  # type: ignore[arg-type]

    def entry(self, k: Any) -> Any:
        """The k-th entry, from 1. A replication that has none fails."""
        if not np.ndim(k) and not (k >= 1 and k.is_integer()):
            raise InputError(f"entries count from 1, by whole numbers; not {k:g}")
        if not np.ndim(k) and self.present is None:
            if k > self.length:
                raise InputError(f"there is no entry {k:g}: the vector's length is {self.length}")
            return self.entries[..., int(k) - 1][()]
        chosen = np.arange(1, self.entries.shape[-1] + 1) == _column(k)
        value = np.where(chosen, self.filled(np.nan), 0.0).sum(axis=-1)
        return np.where(chosen.any(axis=-1), value, np.nan)[()]


def entrywise(function: Callable[..., Any], *operands: Any) -> Any:
    """Apply a function of arrays entry by entry; a number goes with every entry of its row."""
    vectors = [it for it in operands if isinstance(it, Vector)]
    if not vectors:
        return function(*operands)
    if len(lengths := {it.length for it in vectors if it.present is None}) > 1:
        raise InputError(
            f"vectors of lengths {min(lengths)} and {max(lengths)} cannot be combined entry by "
            "entry; reduce each first, as in mean(a) / mean(b)"
        )
    width = max(it.entries.shape[-1] for it in vectors)
    masks = [it.present for it in vectors]
    alike = all(it is masks[0] for it in masks)

    def widened(array: np.ndarray, padding: Any) -> np.ndarray:
        more = [(0, 0)] * (array.ndim - 1) + [(0, width - array.shape[-1])]
        return np.pad(array, more, constant_values=padding)

    def entries(it: Any) -> Any:
        if not isinstance(it, Vector):
            return _column(it)
        # Where one row is shorter than the other, its padding makes the result fail.
        return it.entries if alike else widened(it.filled(np.nan), np.nan)

    present = masks[0]
    if not alike:
        present = np.arange(width) < _column(reduce(np.maximum, [it.length for it in vectors]))
    zeros, at_zero = min(it.zeros for it in vectors), 0.0
    if zeros:
        at_zero = function(*(it.at_zero if isinstance(it, Vector) else it for it in operands))
    return Vector(function(*map(entries, operands)), present, zeros, at_zero)


def _column(number: Any) -> Any:
    return number[..., None] if np.ndim(number) else number


def _sum(vector: Vector) -> Any:
    """In order, so that the last digit depends on neither the padding nor the size of the batch."""
    return np.cumsum(vector.filled(0.0), axis=-1)[..., -1:].sum(axis=-1)


def _mean(vector: Vector) -> Any:
    return _sum(vector) / vector.length


def _sd(vector: Vector) -> Any:
    squares = Vector(np.square(vector.entries - _column(_mean(vector))), vector.present)
    return np.sqrt(_sum(squares) / np.maximum(vector.length - 1, 0))


def _median(vector: Vector) -> Any:
    ordered = Vector(np.sort(vector.filled(np.inf), axis=-1), np.True_)  # type: ignore[arg-type]
    middle = np.maximum(vector.length + 1, 2) / 2
    low, high = ordered.entry(np.floor(middle)), ordered.entry(np.ceil(middle))
    return np.where(np.isnan(ordered.entries).any(axis=-1), np.nan, (low + high) / 2)[()]


REDUCTIONS: dict[str, Callable[[Vector], Any]] = {
    "sum": _sum,
    "mean": _mean,
    "median": _median,
    "sd": _sd,
    "count": lambda vector: np.abs(np.sign(vector.filled(0.0))).sum(axis=-1),
    "min": lambda vector: vector.filled(np.inf).min(axis=-1, initial=np.inf),
    "max": lambda vector: vector.filled(-np.inf).max(axis=-1, initial=-np.inf),
}
