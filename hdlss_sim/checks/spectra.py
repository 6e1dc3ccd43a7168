"""The average empirical spectrum against a law. The replication is the independent unit."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from hdlss_sim.checks.estimates import CHUNK, CONFIDENCE
from hdlss_sim.checks.kolmogorov import largest_gap, with_interval
from hdlss_sim.checks.results import Measurement
from hdlss_sim.errors import InputError
from hdlss_sim.formulas.distributions.steps import atoms_of, snap

_PROBES = np.linspace(0, 1, 17)[1:-1]
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Spectrum:
    """The stored entries of all replications, and what their `zeros` each became, both sorted.

    `scatter` is the largest standard deviation, over replications, of the number of eigenvalues
    below a point. It is never taken to be under 1/2.
    """

    entries: np.ndarray
    zero_values: np.ndarray
    zeros: float
    replications: int
    scatter: float

    @property
    def stored(self) -> float:
        """Entries in a replication."""
        return len(self.entries) / self.replications


def pooled(rows: np.ndarray, zeros: float, zero_values: np.ndarray) -> Spectrum:
    """From a NaN-padded row for each replication. The rows are overwritten."""
    scatter = _scatter(rows, zeros, zero_values)
    entries = rows.reshape(-1)
    entries.sort()
    at_zero = np.sort(zero_values) if zeros else np.empty(0)
    return Spectrum(entries[: entries.searchsorted(np.nan)], at_zero, zeros, len(rows), scatter)


def measure_spectrum(spectrum: Spectrum, law: Any, tolerance: float) -> Measurement:
    """Kolmogorov's distance of the pooled spectrum, under two tests at half the level each.

    One takes the scatter between replications, at as many points as there are eigenvalues, and so
    resolves the law to the weight of one eigenvalue. The other holds under any dependence: it
    counts each replication as one draw, and wins when there are many of few eigenvalues.
    """
    count, zeros, simulated = spectrum.replications, spectrum.zeros, getattr(law, "simulated", 0)
    if zeros * _ROUNDING > 1:
        raise InputError(
            f"beside {zeros:.3g} zeros, an eigenvalue's weight is lost in rounding; leave out "
            f"cells with d above {1 / _ROUNDING:g}, with 'where'"
        )
    sides = [(spectrum.entries, spectrum.zero_values, (1.0, zeros))]
    if zeros:
        sides.append((spectrum.zero_values, spectrum.entries, (zeros, 1.0)))
    for points, _, _ in sides:
        snap(points, atoms_of(law))
    distance = max(largest_gap(points, law, others, weights) for points, others, weights in sides)

    step = 1 / (spectrum.stored + zeros)
    of_law = 1 / (4 * simulated) if simulated else 0.0
    error = math.sqrt((spectrum.scatter * step) ** 2 / count + of_law)
    tails = 4 * (spectrum.stored + 2)
    effective = max(1, round(1 / (1 / count + 4 * of_law)))
    excess = distance - tolerance - _ROUNDING
    # An average of cdfs has at most e times the tail bound of one draw from each (convex order).
    p_value = 2 * math.e * min(2 * math.exp(-2 * effective * max(excess, 0) ** 2), 1.0)
    floor = math.sqrt(math.log(4 * math.e / (1 - CONFIDENCE)) / (2 * effective))
    if count > 1:
        p_value = min(p_value, tails * special.stdtr(count - 1, (step - excess) / error))
        floor = min(floor, step - error * special.stdtrit(count - 1, (1 - CONFIDENCE) / tails))
    return Measurement(
        replications=count,
        tolerance=tolerance,
        p_value=min(float(p_value), 1.0),
        method="Kolmogorov, of a spectrum",
        simulated=simulated,
        **with_interval(distance, min(float(floor) + _ROUNDING, 1.0)),
    )


def _scatter(rows: np.ndarray, zeros: float, zero_values: np.ndarray) -> float:
    count, length = rows.shape
    few = rows[:: max(1, rows.size // CHUNK)]
    probes = np.quantile(few[~np.isnan(few)], _PROBES).tolist()
    if zeros:
        probes += [float(np.median(zero_values))]
    points = np.array([*probes, np.inf])
    sums, products = np.zeros(len(points)), np.zeros((len(points), len(points)))
    start_from = None
    for start in range(0, count, step := max(1, CHUNK // length)):
        part = slice(start, start + step)
        below = np.count_nonzero(rows[part] <= points[:, None, None], axis=2).astype(np.float64)
        below += zeros * (zero_values[part] <= points[:, None])
        start_from = below[:, :1].copy() if start_from is None else start_from
        below -= start_from  # so that a trillion zeros do not swamp the sums of squares
        sums += below.sum(axis=1)
        products += below @ below.T
    assert start_from is not None
    covariance = (products - np.outer(sums, sums) / count) / max(count - 1, 1)
    means = start_from[:, 0] + sums / count
    share = means / means[-1]  # rows may differ in length, so each share is a ratio of two counts
    variance = covariance.diagonal() - 2 * share * covariance[-1] + share**2 * covariance[-1, -1]
    return math.sqrt(max(variance.max(), 0.25))
