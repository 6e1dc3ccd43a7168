"""What a sample says of its mean, by tests that keep their level far into the tail."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from hdlss_sim.checks.estimates import (
    CONFIDENCE,
    NORMAL_POINT,
    Moments,
    chunks,
    moments,
    share_interval,
)
from hdlss_sim.checks.measurement import (
    ROUNDING,
    SHARE_RESOLUTION,
    SPREAD_RESOLUTION,
    rounded_up,
)
from hdlss_sim.checks.tails import caps

Bounds = Callable[[], tuple[float, float]]  # of the possible values; asked only for a heavy tail

SKEWED = "t, allowing for skewness"
_EVENTS = 10  # expected on the rarer side, for a probability to be resolved
_HEAVY = (
    "The {} too heavy for a finite variance, so the mean has no bound there; claim a 'median' "
    "instead, or add replications if the variance is known to be finite."
)
_CONSTANT = (
    "The value was {:g} in every replication, which says nothing of its mean, since other values "
    "may be rare and large; add replications, claim a 'median', or write a 0/1 value as a "
    "comparison, as in x == 1."
)


class Evidence(NamedTuple):
    """What a sample says of a mean or a median. The defaults are for one that says nothing.

    `above(m)` is the p-value for "it is at most m", and `below(m)` for "at least m".
    `resolution` is the default for this kind of value.
    """

    estimate: float
    method: str
    interval: tuple[float, float] = (-math.inf, math.inf)
    error: float = math.inf
    noise: float = math.inf
    above: Callable[[float], float] = lambda _: 1.0
    below: Callable[[float], float] = lambda _: 1.0
    resolution: float = 0.0
    obstacle: str = ""


def of_a_mean(
    values: np.ndarray, target: float, tolerance: float, outcomes: Sequence[float], bounds: Bounds
) -> Evidence:
    """`outcomes` are all the possible values, if they are known."""
    count = len(values)
    if len(outcomes) == 2:
        hits = _tally(values, lambda x: x > sum(outcomes) / 2)
        return binomial(hits, count, target, tolerance, *outcomes)
    found = moments(values)
    least, greatest = float(found.least), float(found.greatest)
    if least == greatest:
        if len(outcomes) > 2:
            return _all_equal(count, least, outcomes[-1] - outcomes[0])
        return Evidence(least, "none", obstacle=_CONSTANT.format(least))
    if outcomes:
        return _skewed_t(count, found, outcomes[0], outcomes[-1])
    if np.all((values[:64] == least) | (values[:64] == greatest)):
        # A value that is seen only once may be the first of many different ones.
        hits = _tally(values, lambda x: x == greatest)
        if 1 < hits == count - _tally(values, lambda x: x == least) < count - 1:
            return binomial(hits, count, target, tolerance, least, greatest)
    plain, (low, high) = _skewed_t(count, found, least, greatest), caps(values, least, greatest)
    if (low, high) == (-math.inf, math.inf):
        return plain
    lowest, highest = bounds()
    if math.isfinite(low) and math.isfinite(lowest):
        least, low = min(least, lowest), -math.inf
    if math.isfinite(high) and math.isfinite(highest):
        greatest, high = max(greatest, highest), math.inf
    if math.isfinite(low) or math.isfinite(high):
        return _with_a_heavy_tail(values, plain, low, high)
    # The tail may go on to the bound, which can make the interval far wider than the sd suggests.
    wide = _skewed_t(count, found, least, greatest)
    return wide._replace(noise=max(wide.noise, NORMAL_POINT * wide.error))


def _with_a_heavy_tail(values: np.ndarray, plain: Evidence, low: float, high: float) -> Evidence:
    """A heavy tail leaves no bound on its side. The mean of the capped values bounds the other."""
    unbounded = Evidence(plain.estimate, "t, with a heavy tail", error=plain.error)
    found = moments(values, lambda x: np.clip(x, low, high))
    if math.isfinite(high - low) or not found.sd:
        return unbounded._replace(obstacle=_HEAVY.format("tails are"))
    capped = _skewed_t(len(values), found, float(found.least), float(found.greatest))
    if math.isfinite(high):
        interval, obstacle = (capped.interval[0], math.inf), _HEAVY.format("upper tail is")
        return unbounded._replace(interval=interval, above=capped.above, obstacle=obstacle)
    interval, obstacle = (-math.inf, capped.interval[1]), _HEAVY.format("lower tail is")
    return unbounded._replace(interval=interval, below=capped.below, obstacle=obstacle)


def _tally(values: np.ndarray, test: Callable[[np.ndarray], np.ndarray]) -> int:
    return sum(int(np.count_nonzero(test(part))) for part in chunks(values))


def _share_noise(chance: float, count: int) -> float:
    """Never less than the share that may hide behind a count of 0."""
    spread = math.sqrt(max(chance * (1 - chance), 0) / count)
    return max(NORMAL_POINT * spread, 1 - ((1 - CONFIDENCE) / 2) ** (1 / count))


def binomial(
    hits: int, count: int, target: float, tolerance: float, low: float, high: float
) -> Evidence:
    span = high - low
    lower, upper = share_interval(hits, count)
    rarer = (min(target - low, high - target) + tolerance) / span
    obstacle = ""
    if ROUNDING < rarer < min(_EVENTS / count * (1 - ROUNDING), 0.5):
        obstacle = (
            f"A chance of {rarer:.2g} gives {rarer * count:.2g} expected events, and {_EVENTS} are "
            f"needed; about {rounded_up(_EVENTS / rarer)} replications would decide it."
        )
    return Evidence(
        low + span * hits / count,
        "binomial",
        (low + span * lower, low + span * upper),
        span * (upper - lower) / (2 * NORMAL_POINT),
        span * _share_noise((target - low) / span, count),
        lambda mean: 0.0 if mean < low else at_least(hits, count, (mean - low) / span),
        lambda mean: 0.0 if mean > high else at_least(count - hits, count, (high - mean) / span),
        span * SHARE_RESOLUTION,
        obstacle,
    )


def _all_equal(count: int, value: float, span: float) -> Evidence:
    """A bounded value that never varied. Another, up to `span` away, may be too rare to be seen."""

    def chance(shift: float) -> float:
        return (1 - min(max(shift / span, 0), 1)) ** count

    margin = span * _share_noise(0.0, count)
    return Evidence(
        value,
        "binomial",
        (value - margin, value + margin),
        margin / NORMAL_POINT,
        margin,
        lambda mean: chance(value - mean),
        lambda mean: chance(mean - value),
        span * SHARE_RESOLUTION,
    )


def _skewed_t(count: int, found: Moments, least: float, greatest: float) -> Evidence:
    """Student's test, with the variance that the claimed mean would imply.

    If the true mean lies a shift above the sample's, the sample has missed part of the upper
    tail, and with it a variance of about the shift times the tail's reach. The reach is judged
    from how many sd the values extend each way, and more generously in a small sample. The degrees
    of freedom are Satterthwaite's. The two constants were chosen by simulation; the published
    corrections for skewness exceed small levels many times over (benchmarks/calibration.py).
    """
    mean, _, sd, sd_error = map(float, found[:4])
    freedom = min(count - 1.0, (sd / sd_error) ** 2 / 2) if sd_error else count - 1.0
    down, up = (mean - least) / sd, (greatest - mean) / sd
    reaches = {
        side: max(1.5 * towards - away, 0) + towards * (15 / count) ** 2
        for side, towards, away in ((1, up, down), (-1, down, up))
    }
    point = float(special.stdtrit(freedom, (1 + CONFIDENCE) / 2))

    def statistic(claimed: float) -> float:
        shift = min(max((claimed - mean) / sd, -1e100), 1e100)
        return shift * math.sqrt(count / (1 + abs(shift) * reaches[1 if shift > 0 else -1]))

    def end(side: int) -> float:
        half = point**2 * reaches[side] / (2 * count)
        return mean + side * sd * (half + math.sqrt(half**2 + point**2 / count))

    return Evidence(
        mean,
        SKEWED,
        (end(-1), end(1)),
        (end(1) - end(-1)) / (2 * NORMAL_POINT),
        point * sd / math.sqrt(count),
        lambda claimed: float(special.stdtr(freedom, statistic(claimed))),
        lambda claimed: float(special.stdtr(freedom, -statistic(claimed))),
        SPREAD_RESOLUTION * sd,
    )


def at_least(hits: int, count: int, chance: float) -> float:
    """The binomial chance of this many hits or more."""
    return float(special.betainc(hits, count - hits + 1, min(max(chance, 0), 1))) if hits else 1.0
