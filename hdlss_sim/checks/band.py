"""The simultaneous band of a Q-Q plot, by equal local levels.

The i-th of R ordered probabilities is Beta(i, R + 1 - i). Each gets its central interval at the
local level eta, which is solved so that all R stay inside with the chance `coverage`.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from hdlss_sim.errors import InputError
from hdlss_sim.formulas.distributions.protocol import as_distribution

EXACT_UP_TO = 10_000
_ANCHORS = (625, 2500, EXACT_UP_TO)
_JUMPS = np.arange(20)  # between two bounds under 2 points are expected, so more never arrive


def band(
    law: Any, count: int, ranks: ArrayLike | None = None, *, coverage: float = 0.95
) -> tuple[np.ndarray, np.ndarray]:
    """Lower and upper limits of the ordered values of `count` draws from a frozen law.

    Args:
        law: a frozen law, SciPy's or from `hdlss_sim.laws`.
        count: the size of the sample.
        ranks: which ordered values to give limits for, counting from 1; by default all.
        coverage: the chance that the whole sample stays inside.

    Returns:
        The lower and the upper limits. The band of a simulated law allows for the simulation, and
        is infinite at a rank that the simulated draws are too few to bound.

    Reference: Weine, McPeek and Abney (2023), Journal of Statistical Software 106(10).

    >>> from scipy import stats
    >>> lower, upper = band(stats.norm(), 1)
    >>> lower.round(2), upper.round(2)
    (array([-1.96]), array([1.96]))
    """
    simulated = as_distribution(law).simulated
    lower, upper = probability_band(count, ranks, coverage=coverage, simulated=simulated)
    if simulated:
        return law.below(lower), law.above(upper)
    return law.ppf(lower), law.ppf(upper)


def probability_band(
    count: int, ranks: ArrayLike | None = None, *, coverage: float = 0.95, simulated: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """The band of a uniform sample; `simulated` is the number of draws that stand for the law."""
    level = local_level(count, coverage)
    rank = np.arange(1.0, count + 1) if ranks is None else np.asarray(ranks, dtype=np.float64)
    if not np.all((rank >= 1) & (rank <= count)):
        raise InputError(f"ranks must lie between 1 and {count}")
    # The share of simulated draws below an ordered value is beta-binomial; match its variance.
    shrink = simulated / (simulated + count + 1) if simulated else 1.0
    below, above = shrink * rank, shrink * (count + 1 - rank)
    lower = special.betaincinv(below, above, level / 2)
    return lower, 1 - (
        lower[::-1] if ranks is None else special.betaincinv(above, below, level / 2)
    )


@lru_cache(maxsize=256)
def local_level(count: int, coverage: float = 0.95) -> float:
    """eta: exact up to 10,000 values, and continued from exact values beyond."""
    if count < 1 or not 0 < coverage < 1:
        raise InputError("a band needs at least one value, and a coverage between 0 and 1")
    hazard = _continued_hazard if count > EXACT_UP_TO else exact_hazard
    wanted = -math.log(coverage)

    def excess(log_level: float) -> float:
        # Solving for the local hazard keeps every step inside (0, 1).
        return math.log(hazard(count, -math.expm1(-math.exp(log_level))) / wanted)

    guess = math.log(wanted / (1 + 1.25 * math.log(count) ** 1.85))
    return -math.expm1(-math.exp(_secant(excess, guess, slope=0.9)))


def exact_hazard(count: int, level: float) -> float:
    """Minus the log of the chance that every ordered value stays inside its interval.

    The sample is a Poisson process given its total. Carry the chances of each running count, from
    bound to bound, up to 1/2; the other half is its mirror image.
    """
    rank = np.arange(1.0, count + 1)
    lower = special.betaincinv(rank, count + 1 - rank, level / 2)
    bounds = np.concatenate([lower, 1 - lower[::-1]])
    order = np.argsort(bounds)[:count]  # by symmetry, these are the bounds below 1/2
    means = count * np.diff(bounds[order], prepend=0.0, append=0.5)[:, None]
    jumps = np.exp(special.xlogy(_JUMPS, means) - means - special.gammaln(_JUMPS + 1))
    chances, least, room = np.ones(1), 0, 1  # of the counts least, ..., least + room - 1
    for kernel, is_upper in zip(jumps, (order >= count).tolist(), strict=False):
        chances = np.convolve(chances, kernel)[is_upper:room]
        least, room = least + is_upper, room + 1 - 2 * is_upper
    chances = np.convolve(chances, jumps[-1])[:room]
    total = math.exp(count * math.log(count) - count - math.lgamma(count + 1))
    return -math.log(chances @ chances[::-1] / total)


def _continued_hazard(count: int, level: float) -> float:
    """In logit time the standardised order statistics tend to an Ornstein-Uhlenbeck process.

    It runs for the time log R and leaves (-z, z) at the rate of Kummer's first zero. What is left
    is a series in R ** -1/2, whose first three terms come from three exact values.
    """
    half_square = special.ndtri(level / 2) ** 2 / 2
    rate = _secant(
        lambda x: special.hyp1f1(-x / 2, 0.5, half_square),
        0.0,
        slope=-1 / (2 * half_square * level),
    )
    rest = [exact_hazard(size, level) - rate * math.log(size) for size in _ANCHORS]
    series = np.polyfit(np.power(_ANCHORS, -0.5), rest, len(_ANCHORS) - 1)
    return rate * math.log(count) + float(np.polyval(series, count**-0.5))


def _secant(function: Callable[[float], float], start: float, *, slope: float) -> float:
    """The zero of a nearly straight function, without the cost of importing scipy.optimize."""
    x, value = start, function(start)
    for _ in range(30):
        step = -value / slope
        x += step
        if abs(step) <= 1e-6 * abs(x):
            break
        value, before = function(x), value
        slope = (value - before) / step
    return x
