"""Tests of a mean, a share or a median that keep their level far into the tail."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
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
    Measurement,
    rounded_up,
    too_noisy,
)
from hdlss_sim.checks.tails import caps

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


class _Evidence(NamedTuple):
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


def measure_mean(
    values: np.ndarray,
    kind: str,
    target: float,
    tolerance: float,
    resolution: float | None = None,
    outcomes: Sequence[float] = (),
) -> Measurement:
    """`kind` is "mean", "at_most" or "at_least". `outcomes` are all possible values, if known."""
    found = _of_a_mean(values, target, tolerance, outcomes)
    return _measured(found, len(values), kind, target, tolerance, resolution)


def measure_median(
    ordered: np.ndarray, target: float, tolerance: float, resolution: float | None = None
) -> Measurement:
    """The sign test on sorted values, which is exact for every law."""
    count, middle = len(ordered), _median(ordered)
    rank = math.floor(special.bdtrik((1 - CONFIDENCE) / 2, count, 0.5)) if count > 5 else -1
    low, high = map(float, ordered[[rank, -1 - rank]]) if rank >= 0 else (-math.inf, math.inf)
    found = _Evidence(
        middle,
        "sign",
        (low, high),
        max(high - middle, middle - low) / NORMAL_POINT,
        (high - low) / 2,
        lambda m: at_least(count - int(ordered.searchsorted(m, "right")), count, 0.5),
        lambda m: at_least(int(ordered.searchsorted(m)), count, 0.5),
        SPREAD_RESOLUTION * float(ordered[-1 - count // 4] - ordered[count // 4]),
    )
    return _measured(found, count, "median", target, tolerance, resolution)


def measure_limit(
    ordered: np.ndarray,
    limit: float,
    within: float,
    tolerance: float,
    resolution: float | None = None,
) -> Measurement:
    """The share of sorted values that are further than `within` from `limit`."""
    count, reach = len(ordered), within + 4 * math.ulp(max(abs(limit), within))
    near = ordered.searchsorted(limit + reach, "right") - ordered.searchsorted(limit - reach)
    share = _binomial(count - int(near), count, 0.0, tolerance, 0.0, 1.0)
    found = _measured(share, count, "at_most", 0.0, tolerance, resolution)
    return replace(found, estimate=_median(ordered), target=limit)


def at_least(hits: int, count: int, chance: float) -> float:
    """The binomial chance of this many hits or more."""
    return float(special.betainc(hits, count - hits + 1, min(max(chance, 0), 1))) if hits else 1.0


def _median(ordered: np.ndarray) -> float:
    return float(ordered[(len(ordered) - 1) // 2] / 2 + ordered[len(ordered) // 2] / 2)


def _measured(
    found: _Evidence,
    count: int,
    kind: str,
    target: float,
    tolerance: float,
    resolution: float | None,
) -> Measurement:
    most, least = kind != "at_least", kind != "at_most"

    def distance(mean: float) -> float:
        return max(mean - target if most else 0.0, target - mean if least else 0.0, 0.0)

    slack = tolerance + ROUNDING * abs(target)
    p_values = [found.above(target + slack)] * most + [found.below(target - slack)] * least
    low, high = found.interval
    upper = max(distance(low), distance(high))
    obstacle = found.obstacle or too_noisy(count, found.noise, resolution or found.resolution)
    return Measurement(
        replications=count,
        tolerance=tolerance,
        distance=distance(found.estimate),
        error=found.error,
        lower=distance(min(max(target, low), high)),
        upper=upper,
        noise_floor=found.noise,
        p_value=min(1.0, len(p_values) * min(p_values)),
        estimate=found.estimate,
        target=target,
        method=found.method,
        obstacle="" if upper <= slack else obstacle,  # the whole interval is as claimed
    )


def _of_a_mean(
    values: np.ndarray, target: float, tolerance: float, outcomes: Sequence[float]
) -> _Evidence:
    count = len(values)
    if len(outcomes) == 2:
        hits = _tally(values, lambda x: x > sum(outcomes) / 2)
        return _binomial(hits, count, target, tolerance, *outcomes)
    found = moments(values)
    least, greatest = float(found.least), float(found.greatest)
    if least == greatest:
        if len(outcomes) > 2:
            return _all_equal(count, least, outcomes[-1] - outcomes[0])
        return _Evidence(least, "none", obstacle=_CONSTANT.format(least))
    if outcomes:
        return _skewed_t(count, found, outcomes[0], outcomes[-1])
    if np.all((values[:64] == least) | (values[:64] == greatest)):
        # A value that is seen only once may be the first of many different ones.
        hits = _tally(values, lambda x: x == greatest)
        if 1 < hits == count - _tally(values, lambda x: x == least) < count - 1:
            return _binomial(hits, count, target, tolerance, least, greatest)
    return _allowing_for_tails(values, _skewed_t(count, found, least, greatest), least, greatest)


def _allowing_for_tails(
    values: np.ndarray, plain: _Evidence, least: float, greatest: float
) -> _Evidence:
    """A heavy tail leaves no bound on its side. The mean of the capped values bounds the other."""
    low, high = caps(values, least, greatest)
    if (low, high) == (-math.inf, math.inf):
        return plain
    unbounded = _Evidence(plain.estimate, "t, with a heavy tail", error=plain.error)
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


def _binomial(
    hits: int, count: int, target: float, tolerance: float, low: float, high: float
) -> _Evidence:
    span = high - low
    lower, upper = share_interval(hits, count)
    rarer = (min(target - low, high - target) + tolerance) / span
    obstacle = ""
    if ROUNDING < rarer < min(_EVENTS / count * (1 - ROUNDING), 0.5):
        obstacle = (
            f"A chance of {rarer:.2g} gives {rarer * count:.2g} expected events, and {_EVENTS} are "
            f"needed; about {rounded_up(_EVENTS / rarer)} replications would decide it."
        )
    return _Evidence(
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


def _all_equal(count: int, value: float, span: float) -> _Evidence:
    """A bounded value that never varied. Another, up to `span` away, may be too rare to be seen."""

    def chance(shift: float) -> float:
        return (1 - min(max(shift / span, 0), 1)) ** count

    margin = span * _share_noise(0.0, count)
    return _Evidence(
        value,
        "binomial",
        (value - margin, value + margin),
        margin / NORMAL_POINT,
        margin,
        lambda mean: chance(value - mean),
        lambda mean: chance(mean - value),
        span * SHARE_RESOLUTION,
    )


def _skewed_t(count: int, found: Moments, least: float, greatest: float) -> _Evidence:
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

    return _Evidence(
        mean,
        "t, allowing for skewness",
        (end(-1), end(1)),
        (end(1) - end(-1)) / (2 * NORMAL_POINT),
        point * sd / math.sqrt(count),
        lambda claimed: float(special.stdtr(freedom, statistic(claimed))),
        lambda claimed: float(special.stdtr(freedom, -statistic(claimed))),
        SPREAD_RESOLUTION * sd,
    )
