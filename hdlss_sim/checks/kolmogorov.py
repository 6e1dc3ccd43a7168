"""Kolmogorov's and Levy's distances between a sample and a law, and their test."""

import math
from typing import Any

import numpy as np
from scipy import special

from hdlss_sim.checks.estimates import CONFIDENCE
from hdlss_sim.checks.measurement import SHARE_RESOLUTION, Measurement, too_noisy
from hdlss_sim.checks.tails import CHUNK
from hdlss_sim.errors import InputError
from hdlss_sim.formulas.distributions.protocol import Distribution
from hdlss_sim.formulas.distributions.steps import just_below, snap

_POINT = float(special.kolmogi(1 - CONFIDENCE))


def measure_law(
    ordered: np.ndarray,
    law: Distribution,
    tolerance: float,
    resolution: float | None = None,
    *,
    limit: bool = False,
) -> Measurement:
    """Test sorted values. Those within rounding of an atom are moved onto it, in place.

    The distance is Kolmogorov's. From a `limit` law with atoms it is Levy's, since Kolmogorov's
    stays large however near to an atom the values come. Either way the measured distance differs
    from the true one by no more than Kolmogorov's distance between the sample and its own law. So
    the test of the excess over `tolerance` is valid, and atoms only make it cautious.
    """
    count, simulated = len(ordered), law.simulated
    snap(ordered, law.atoms)
    unit = span(law) if limit and law.atoms else 0.0
    distance = levy_distance(ordered, law, unit) if unit else largest_gap(ordered, law)
    effective = max(1, count * simulated // (count + simulated)) if simulated else count
    floor = noise_floor(effective)
    return Measurement(
        replications=count,
        tolerance=tolerance,
        error=0.5 / math.sqrt(effective),
        p_value=tail(effective, distance - tolerance),
        method=("two-sample " if simulated else "") + ("Levy" if unit else "Kolmogorov"),
        simulated=simulated,
        obstacle=too_noisy(
            count,
            floor,
            resolution or SHARE_RESOLUTION,
            lambda more: noise_floor(more * effective // count),
        ),
        **with_interval(distance, floor),
    )


def span(law: Distribution) -> float:
    """The law's range from 5% to 95%. Where one atom fills that, a wider range or its own size."""
    low, lower, upper, high = map(float, law.ppf(np.array([0.001, 0.05, 0.95, 0.999])))
    return upper - lower or high - low or abs(high)


def levy_distance(ordered: np.ndarray, law: Distribution, unit: float) -> float:
    """The least e for which the cdfs are within e of each other after a shift of e * unit."""
    low, high = 0.0, largest_gap(ordered, law)
    while high - low > 1e-6:
        middle = (low + high) / 2
        gap = largest_gap(ordered, law, middle * unit)
        # The gap falls as the shift grows, so the distance lies between the two.
        low, high = (middle, min(high, gap)) if gap > middle else (max(low, gap), middle)
    return high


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


def largest_gap(ordered: np.ndarray, law: Distribution, shift: float = 0.0) -> float:
    """The largest gap between the law's cdf and the sample's, if either may move by `shift`.

    Both cdfs rise, so their values at a few points rule out most of the stretches between them.
    """
    count = len(ordered)
    jumps = bool(law.simulated or law.atoms)

    def heights(index: np.ndarray) -> tuple[np.ndarray, ...]:
        """The sample's cdf just before and at these points, and then the law's."""
        x = ordered[index]
        at = law.cdf(x + shift)
        under = law.cdf(just_below(x - shift)) if jumps or shift else at
        return index / count, (index + 1) / count, under, at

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
