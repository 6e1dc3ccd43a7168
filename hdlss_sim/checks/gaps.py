"""How far a sample still is from a claim, by measures that do not stop at 1 as a distance does."""

import math
from typing import NamedTuple

import numpy as np

from hdlss_sim.checks.estimates import NORMAL_POINT, moments, quantile_slack
from hdlss_sim.checks.measurement import ROUNDING, Measurement
from hdlss_sim.checks.spectra import PooledSpectrum, nonzero_part
from hdlss_sim.checks.tails import largest
from hdlss_sim.formulas.distributions.protocol import Distribution

_PROBABILITIES = np.arange(0.05, 1, 0.1)
_ODDS = np.sqrt(_PROBABILITIES / (1 - _PROBABILITIES))
_CORRELATION = np.minimum.outer(_ODDS, _ODDS) / np.maximum.outer(_ODDS, _ODDS)  # of the quantiles
_LOST = 1e-9  # a relative gap that rounding in a statistic can explain


class Gap(NamedTuple):
    """`side` is 1 when the sample lies wholly above the claim, -1 when below, and otherwise 0.

    `goal` is about the size at which the cell would agree.
    """

    size: float
    error: float
    side: float
    goal: float

    def over(self, unit: float) -> "Gap":
        return Gap(self.size / unit, self.error / unit, self.side, self.goal / unit)


def distance_gap(found: Measurement, side: float, unseen: float = 0.0) -> Gap:
    """The distance beyond the tolerance, and beyond what the test leaves `unseen`."""
    size = found.distance - found.tolerance - found.allowance - unseen
    rounding = ROUNDING * (found.distance + (1 if math.isnan(found.target) else abs(found.target)))
    return Gap(max(size, 0.0), found.error + rounding, side, 2 * found.error)


def law_gap(ordered: np.ndarray, law: Distribution) -> Gap:
    """The mean absolute difference of ten quantiles from 5% to 95%, over the law's range there."""
    return _between_quantiles(ordered, law, len(ordered), 1.0)


def spectrum_gap(spectrum: PooledSpectrum, law: Distribution) -> Gap:
    """The same for the non-zero part, whose entries are not independent."""
    dependence = 2 * spectrum.scatter / math.sqrt(spectrum.stored)
    part, _ = nonzero_part(spectrum, law)
    gap = _between_quantiles(spectrum.entries, part, len(spectrum.entries), dependence)
    return gap._replace(goal=gap.goal + 1 / spectrum.stored)


def _between_quantiles(
    ordered: np.ndarray, law: Distribution, count: int, dependence: float
) -> Gap:
    found, errors = _quantiles(ordered, _PROBABILITIES)
    # The errors that the law itself implies matter where it jumps near one of the quantiles.
    spread = np.sqrt(_PROBABILITIES * (1 - _PROBABILITIES) / count)
    at = np.clip(_PROBABILITIES + np.outer([-NORMAL_POINT, 0, NORMAL_POINT], spread), 0.01, 0.99)
    around = np.reshape(law.ppf(at.ravel()), at.shape)
    claimed, implied = around[1], np.diff(around, axis=0).max(axis=0) / NORMAL_POINT
    errors = dependence * np.fmax(errors, implied)
    if simulated := law.simulated:
        errors = np.hypot(errors, implied * math.sqrt(count / simulated))

    def of_the_mean(each: np.ndarray) -> float:
        return math.sqrt(each @ _CORRELATION @ each) / len(each)

    unit = float(claimed[-1] - claimed[0] or abs(claimed[0])) or 1.0
    differences = (found - claimed) / unit
    size = float(np.abs(differences).mean())
    error = of_the_mean(errors / unit) + _LOST * size + ROUNDING * abs(claimed).max() / unit
    return Gap(size, float(error), _side(differences), 2 * dependence * of_the_mean(implied / unit))


def limit_gap(ordered: np.ndarray, limit: float, within: float) -> Gap:
    """The mean absolute deviation from the limit, capped at its 99% point; 0 if it is rounding."""
    count = len(ordered)
    side = _side(ordered[[count // 4, -1 - count // 4]] - limit)
    beyond = min(max(count // 100, 3), (count - 1) // 2)  # a small sample caps more than 1%
    doubt = min(math.isqrt(beyond), count - 1 - beyond)
    outer = largest(ordered, beyond + 1 + doubt, lambda x: np.abs(x - limit))
    cap = float(outer[doubt])
    found = moments(ordered, lambda x: np.minimum(np.abs(x - limit), cap))
    size, lost = float(found.mean), _LOST * max(abs(limit), within)
    if size <= lost:
        return Gap(0.0, lost, 0.0, 0.0)
    of_cap = beyond / count * float(outer[2 * doubt] - outer[0]) / 2
    error = float(found.mean_error) + of_cap if count > 1 else math.inf
    return Gap(size, error + _LOST * size, side, size * within / cap)


def margin_gap(ordered: np.ndarray, chance: float) -> Gap:
    """For a comparison that holds when its margin is negative, claimed to do so with `chance`."""
    (size,), (error,) = _quantiles(ordered, np.clip([chance], 0.02, 0.98))
    error = (error if len(ordered) > 1 else 0.0) + _LOST * abs(size)
    return Gap(abs(float(size)), float(error), math.copysign(1, size), 2 * float(error))


def _quantiles(ordered: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With the larger of the two errors, since a quantile may stand beside a hole in the sample."""
    found, down, up = quantile_slack(ordered, probabilities)
    return found, np.maximum(down, up)


def _side(differences: np.ndarray) -> float:
    return float((differences > 0).all()) - float((differences < 0).all())
