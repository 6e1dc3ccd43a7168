"""Whether a sample's tail is too heavy for its mean to have a standard error.

References: Zhang and Stephens (2009), Technometrics 51, 316-325, for the fit of a generalised
Pareto law; Vehtari and others (2024), JMLR 25(72), for the size of the tail and the shape of 1/2.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

CHUNK = 2**15  # values that stay in the processor's cache
_LEAST_TAIL, _MOST_TAIL = 5, 1000
_FAR_OUT = 3  # interquartile ranges beyond a quartile: Tukey's outer fence


def caps(values: np.ndarray, least: float, greatest: float) -> tuple[float, float]:
    """Where the lower and the upper tail begin if they are heavy; -inf and inf if they are not.

    `least` and `greatest` are the extremes of `values`. A tail that stays inside Tukey's outer
    fence is light.
    """
    few = np.sort(values[:: 1 + len(values) // 2048])
    first, third = float(few[len(few) // 4]), float(few[-1 - len(few) // 4])
    low, high = far_out(least, first, third, greatest)
    size = 1 + min(len(values) // 5, int(3 * math.sqrt(len(values))), _MOST_TAIL)

    def tail(sign: int) -> np.ndarray:
        if len(few) == len(values):
            return sign * few[::sign][-size:]
        return largest(values, size, np.asarray if sign > 0 else np.negative)

    return -_cap(tail(-1), -third) if low else -math.inf, _cap(tail(1), first) if high else math.inf


def far_out(
    least: ArrayLike, first: ArrayLike, third: ArrayLike, greatest: ArrayLike
) -> np.ndarray:
    """From the extremes and quartiles, whether each extreme lies beyond Tukey's outer fence."""
    reach = _FAR_OUT * np.subtract(third, first)
    return np.array([np.subtract(first, least), np.subtract(greatest, third)]) > reach


def largest(
    values: np.ndarray, count: int, of: Callable[[np.ndarray], np.ndarray] = np.asarray
) -> np.ndarray:
    """The `count` largest of `of(values)`, rising, with no copy of a long array."""
    kept, step = np.empty(0), max(CHUNK, count)
    for start in range(0, len(values), step):
        part = of(values[start : start + step])
        kept = np.concatenate([kept, part[part > kept[0]] if start else part])
        kept = np.partition(kept, len(kept) - count)[-count:]
    return np.sort(kept)


def pareto_shape(excesses: np.ndarray) -> float:
    """Zhang and Stephens's estimate, from sorted positive excesses over a threshold.

    A tail of shape k has moments of the orders below 1 / k.
    """
    count, excesses = len(excesses), excesses / excesses[-1]
    points = 30 + math.isqrt(count)
    quartile = max(excesses[int(count / 4 + 0.5) - 1], 1e-200)
    grid = 1 + (1 - np.sqrt(points / np.arange(0.5, points))) / (3 * quartile)
    grid = grid[grid != 0]
    shapes = np.log1p(-np.outer(grid, excesses)).mean(axis=1)
    likelihood = count * (np.log(-grid / shapes) - shapes)
    weights = np.exp(likelihood - likelihood.max())
    return float(np.log1p(-(weights @ grid) / weights.sum() * excesses).mean())


def _cap(tail: np.ndarray, origin: float) -> float:
    """`tail` is the threshold and the sorted values from it up; `origin` is the far quartile.

    In 200 values the fitted shape misses a tail with no mean at all 6 times in 100. Hill's
    estimate is the more precise one there, so it must be clearly below 1 as well.
    """
    excesses = tail[tail > tail[0]] - tail[0]
    if len(excesses) < _LEAST_TAIL:
        return math.inf
    outer = tail[len(tail) // 2 :] - origin
    hill = np.log(outer[1:] / outer[0]).mean() if outer[0] > 0 else 0.0
    heavy = hill > max(0.6, 1 - 2 / math.sqrt(len(outer))) or pareto_shape(excesses) > 0.5
    return float(tail[0]) if heavy else math.inf
