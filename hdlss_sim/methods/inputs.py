"""Checks of what users pass to the methods."""

import math
from collections.abc import Collection, Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdlss_sim.errors import InputError, suggestion

Array = NDArray[np.float64]

ALPHAS = tuple(step / 10 for step in range(11))


def as_matrix(values: ArrayLike, name: str, labels: Sequence[Iterable] | None = None) -> Array:
    """A finite matrix of floats with a row per observation. A vector becomes one column.

    `labels` names the rows and the columns in a message.
    """
    try:
        matrix = np.asanyarray(values)
        if matrix.dtype.kind in "cmM":
            raise TypeError(f"their type is {matrix.dtype}")
        matrix = np.ma.filled(matrix.astype(np.float64, copy=False), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold real numbers only: {error}.") from None
    matrix = np.asarray(matrix[:, None] if matrix.ndim == 1 else matrix)
    if matrix.ndim != 2 or matrix.size == 0:
        raise InputError(f"{name} must be a non-empty matrix, but has shape {matrix.shape}.")
    if not np.isfinite(matrix).all():
        place = np.argwhere(~np.isfinite(matrix))[0]
        names = labels or map(range, matrix.shape)
        row, column = (list(axis)[i] for axis, i in zip(names, place, strict=True))
        raise InputError(
            f"{name} contains NaN or infinity, first in row {row!r}, column {column!r}"
            f"{'' if labels else ' (counting from 0)'}. Drop or impute such values."
        )
    return matrix


def check_number(value: Any, name: str, *, at_most: float = math.inf, zero: bool = True) -> float:
    """`value` as a finite float from 0 (unless `zero` is false) to `at_most`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if 0 <= number <= at_most and number < math.inf and (zero or number > 0):
            return number
    wanted = "a non-negative number" if zero else "a positive number"
    if at_most < math.inf:
        wanted = f"a number from 0 to {at_most:g}"
    raise InputError(f"{name} must be {wanted}, not {value!r}.")


def check_flag(value: Any, name: str) -> bool:
    """`value` as True or False."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def check_choice(value: Any, name: str, choices: Collection[str]) -> str:
    """`value` as one of the `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {name} {value!r}. {suggestion(str(value), choices)}")
    return value


def check_alphas(alphas: Any) -> Array:
    """One or more continuum parameters."""
    if np.ndim(alphas) != 1 or len(alphas) == 0:
        raise InputError(f"alphas must be a list of numbers from 0 to 1, not {alphas!r}.")
    return np.array([check_number(alpha, "Each of alphas", at_most=1) for alpha in alphas])


def check_count(value: Any, name: str) -> int:
    """`value` as a whole number of at least 1."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")
    return int(value)


def check_components(value: Any, rank: int, name: str = "n_components") -> int:
    """`value` as a number of components that data of this rank can supply."""
    count = check_count(value, name)
    if rank == 0:
        raise InputError("The data do not vary, so they have no directions.")
    if count > rank:
        raise InputError(
            f"{name}={count} is too many: the data have rank {rank}. Ask for at most {rank}."
        )
    return count
