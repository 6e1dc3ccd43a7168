"""Angles between a batch of unit vectors and a direction that lies in their first coordinates."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from hdlss_sim.models.samplers.sampler import Need
from hdlss_sim.statistics.statistic import Measure, Statistic

# What gives a batch's estimates of a direction, and the true direction.
Compared = tuple[Measure, np.ndarray]


def cosine_and_sine(
    compare: Callable[..., Compared], need: Need, **options: Any
) -> tuple[Statistic, Statistic]:
    """The statistics cos_name and sin_name, from a function _name that describes "The angle"."""

    def statistic(word: str, of: Callable[..., np.ndarray]) -> Statistic:
        @wraps(compare)
        def bind(*args: Any, **kwargs: Any) -> Measure:
            estimates, truth = compare(*args, **kwargs)
            return lambda batch: of(estimates(batch), truth)

        bind.__name__ = word[:3] + compare.__name__
        bind.__doc__ = str(compare.__doc__).replace("angle", word, 1)
        return Statistic(bind, need, **options)

    return statistic("cosine", unsigned_cosine), statistic("sine", sine)


def cosine(vectors: np.ndarray, direction: np.ndarray) -> np.ndarray:
    return np.multiply(vectors[:, : len(direction)], direction, order="C").sum(axis=1)


def unsigned_cosine(vectors: np.ndarray, direction: np.ndarray) -> np.ndarray:
    return np.minimum(np.abs(cosine(vectors, direction)), 1)


def sine(vectors: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """The length of the orthogonal part, since 1 - cos^2 is 0 for any angle below 1e-8."""
    rest = np.array(vectors, order="C")
    for _ in range(2):  # the second pass removes the rounding error left along the direction
        rest[:, : len(direction)] -= cosine(rest, direction)[:, None] * direction
    return np.minimum(np.sqrt(np.square(rest).sum(axis=1)), 1)
