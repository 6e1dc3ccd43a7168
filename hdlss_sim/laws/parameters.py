"""Checks on the arguments of laws and constants."""

import math
from numbers import Real

import numpy as np

from hdlss_sim.errors import InputError

LARGEST_DIMENSION = 10**15  # every whole number up to here is exact in float64


def _single(name: str, value: object) -> float:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InputError(f"{name} must be a single number, not {value!r}.")
    return float(value)


def positive(name: str, value: object) -> float:
    """`value` as a float, if it is a finite number above 0."""
    if not 0 < (number := _single(name, value)) < math.inf:
        raise InputError(f"{name} must be positive and finite, not {number:g}.")
    return number


def between(name: str, value: object, lowest: float, highest: float) -> float:
    """`value` as a float, if it is from `lowest` to `highest`."""
    if not lowest <= (number := _single(name, value)) <= highest:
        raise InputError(f"{name} must be from {lowest:g} to {highest:g}, not {number:g}.")
    return number


def above(name: str, value: object, shift: float) -> float:
    """How far `value` is above `shift`, if it is."""
    if (number := positive(name, value)) <= shift:
        raise InputError(f"{name} must be above {shift:g} for this constant, not {number:g}.")
    return number - shift


def field_of(beta: object) -> int:
    """1 for real data, and 2 for complex."""
    if (number := _single("beta", beta)) not in (1, 2):
        raise InputError(f"beta must be 1 (real data) or 2 (complex data), not {number:g}.")
    return int(number)


def correction(beta: object) -> float:
    """What to take from each size, so that Tracy-Widom's law has an error of order n^(-2/3)."""
    return 1 / field_of(beta) - 0.5


def whole(name: str, value: object) -> int:
    """`value` as an int, if it is a whole number from 1 to LARGEST_DIMENSION, such as 20.0."""
    number = positive(name, value)
    if not number.is_integer():
        raise InputError(f"{name} must be a whole number, not {number!r}. Round it first.")
    if number > LARGEST_DIMENSION:
        raise InputError(f"{name} must be at most {LARGEST_DIMENSION:g}, not {number:g}.")
    return int(number)
