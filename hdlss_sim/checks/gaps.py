"""How far a sample still is from a claim, by measures that do not stop at 1 as a distance does."""

import math
from typing import NamedTuple

import numpy as np

from hdlss_sim.checks.estimates import NORMAL_POINT, moments, quantile_slack, quantiles
from hdlss_sim.checks.measurement import ROUNDING, Measurement
from hdlss_sim.checks.spectra import PooledSpectrum, nonzero_part
from hdlss_sim.checks.tails import largest
from hdlss_sim.formulas.distributions.protocol import Distribution

_PROBABILITIES = np.linspace(0.05, 0.95, 46)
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
    """The mean absolute difference of the quantiles from 5% to 95%, over the law's range there."""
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
    found, errors = quantiles(ordered, _PROBABILITIES)
    # The errors that the law itself implies matter where it jumps near one of the quantiles.
    spread = np.sqrt(_PROBABILITIES * (1 - _PROBABILITIES) / count)
    at = np.clip(_PROBABILITIES + np.outer([-NORMAL_POINT, 0, NORMAL_POINT], spread), 0.01, 0.99)
    around = np.reshape(law.ppf(at.ravel()), at.shape)
    claimed, implied = around[1], spread * (around[2] - around[0]) / (at[2] - at[0])
    noise, own = (math.sqrt(it @ _CORRELATION @ it) / len(it) for it in (errors, implied))
    of_law = own * math.sqrt(count / law.simulated) if law.simulated else 0.0
    error = math.hypot(dependence * np.fmax(noise, own), of_law)
    size = float(np.abs(found - claimed).mean())
    error += _LOST * size + ROUNDING * float(np.abs(claimed).max())
    unit = float(claimed[-1] - claimed[0] or abs(claimed[0])) or 1.0
    return Gap(size, error, _side(found - claimed), 2 * dependence * own).over(unit)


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
    (size,), (down,), (up,) = quantile_slack(ordered, np.clip([chance], 0.02, 0.98))
    error = (max(down, up) if len(ordered) > 1 else 0.0) + _LOST * abs(size)
    return Gap(abs(float(size)), float(error), math.copysign(1, size), 2 * float(error))


def _side(differences: np.ndarray) -> float:
    return float((differences > 0).all()) - float((differences < 0).all())
