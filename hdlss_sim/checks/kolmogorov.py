"""Kolmogorov's distance between a sample and a law, atoms included, and its test."""

import math
from typing import Any

import numpy as np
from scipy import special

from hdlss_sim.checks.estimates import CHUNK, CONFIDENCE
from hdlss_sim.checks.results import Measurement
from hdlss_sim.errors import InputError
from hdlss_sim.formulas.distributions.steps import atoms_of, just_below, snap

_POINT = float(special.kolmogi(1 - CONFIDENCE))
_NONE = np.empty(0)


def measure_law(ordered: np.ndarray, law: Any, tolerance: float) -> Measurement:
    """Test sorted values. Those within rounding of an atom are moved onto it, in place.

    The sample's distance from the claimed law is within its distance from the true law of the
    true distance. So the test of the excess over `tolerance` is valid, and atoms only help.
    """
    count, simulated = len(ordered), getattr(law, "simulated", 0)
    snap(ordered, atoms_of(law))
    distance = largest_gap(ordered, law)
    effective = max(1, count * simulated // (count + simulated)) if simulated else count
    return Measurement(
        replications=count,
        tolerance=tolerance,
        p_value=tail(effective, distance - tolerance),
        method="two-sample Kolmogorov" if simulated else "Kolmogorov",
        simulated=simulated,
        **with_interval(distance, noise_floor(effective)),
    )


def with_interval(distance: float, floor: float) -> dict[str, Any]:
    """The true distance is within the noise floor of the measured one, 95 times in 100."""
    lower, upper = max(distance - floor, 0.0), min(distance + floor, 1.0)
    return {"distance": distance, "lower": lower, "upper": upper, "noise_floor": floor}


def tail(count: int, distance: float) -> float:
    """The chance of a distance this large from a continuous law.

    Kolmogorov's limit, with a correction for the count. Small chances of small samples are twice
    the exact one-sided chance; elsewhere the limit is accurate, or too large.
    """
    if distance <= 0:
        return 1.0
    root = math.sqrt(count)
    scaled = root * distance + 1 / (6 * root) + (root * distance - 1) / (4 * count)
    if (count <= 100 and scaled > 1.2) or (count <= 2000 and 1.7 < scaled < 4):
        return min(1.0, 2 * float(special.smirnov(count, min(distance, 1.0))))
    return float(special.kolmogorov(scaled))


def noise_floor(count: int) -> float:
    """The distance whose `tail` is 5%."""
    root = math.sqrt(count)
    return min(1.0, (_POINT - 1 / (6 * root) + 1 / (4 * count)) / (root + 1 / (4 * root)))


def largest_gap(
    ordered: np.ndarray, law: Any, others: np.ndarray = _NONE, weights: tuple[float, float] = (1, 0)
) -> float:
    """The largest gap between the law's cdf and the sample's, at the points `ordered`.

    The sample also holds the sorted `others`; `weights` are those of a point of each kind. Both
    cdfs rise, so their values at a few points rule out most of the stretches between them.
    """
    count, (weight, other_weight) = len(ordered), weights
    total = weight * count + other_weight * len(others)
    jumps = bool(getattr(law, "simulated", 0) or atoms_of(law))

    def heights(index: np.ndarray) -> tuple[np.ndarray, ...]:
        """The sample's cdf just before and at these points, and then the law's."""
        x = ordered[index]
        before, after = weight * index, weight * (index + 1)
        if len(others):
            before = before + other_weight * others.searchsorted(x)
            after = after + other_weight * others.searchsorted(x, "right")
        at = law.cdf(x)
        return before / total, after / total, law.cdf(just_below(x)) if jumps else at, at

    def gap(before: np.ndarray, after: np.ndarray, under: np.ndarray, at: np.ndarray) -> float:
        found = float(np.maximum(after - at, under - before).max())
        if math.isnan(found):
            raise InputError("the law's cdf is not a number at some of the values")
        return found

    stride = math.isqrt(count) // 12
    if stride < 3:
        return gap(*heights(np.arange(count)))
    posts = np.append(np.arange(0, count - 1, stride), count - 1)
    before, after, under, at = heights(posts)
    largest = gap(before, after, under, at)
    starts = posts[:-1][np.maximum(after[1:] - at[:-1], under[1:] - before[:-1]) > largest]
    for first in range(0, len(starts), step := max(1, CHUNK // stride)):
        index = (starts[first : first + step, None] + np.arange(1, stride)).ravel()
        largest = max(largest, gap(*heights(np.minimum(index, count - 1))))
    return largest
