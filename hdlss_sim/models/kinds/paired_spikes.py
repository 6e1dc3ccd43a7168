"""Two sides whose k-th columns are correlated: the settings of PLS and of canonical correlation."""

from dataclasses import replace

import numpy as np

from hdlss_sim.errors import InputError, located
from hdlss_sim.models.kinds.covariance import covariance, widened
from hdlss_sim.models.model import Numbers
from hdlss_sim.models.noise import OfIndex
from hdlss_sim.models.population import Population, Rows


def paired_spikes(
    rows: Rows,
    d_x: int,
    d_y: int,
    spikes_x: Numbers = (),
    spikes_y: Numbers = (),
    correlations: Numbers = (),
    spectrum_x: float | OfIndex = 1.0,
    spectrum_y: float | OfIndex = 1.0,
) -> Population:
    """Spiked X and Y, in which the k-th column of X is correlated with the k-th of Y alone."""
    rho, pairs = np.array(correlations), len(correlations)
    if pairs > min(d_x, d_y):
        raise InputError(f"there are {pairs} correlations; give at most the smaller dimension")
    if (np.abs(rho) > 1).any():
        raise InputError("correlations must lie between -1 and 1")
    with located("X"):
        x = widened(covariance(rows, d_x, spikes_x, spectrum=spectrum_x).x, pairs)
    with located("Y"):
        y = widened(covariance(rows, d_y, spikes_y, spectrum=spectrum_y).x, pairs)
    # The symmetric root of the signal columns' correlation matrix.
    root, total = np.eye(x.signals + y.signals), np.sqrt(1 + rho) + np.sqrt(1 - rho)
    first, second = np.arange(pairs), x.signals + np.arange(pairs)
    root[first, first] = root[second, second] = total / 2
    root[first, second] = root[second, first] = rho / total
    of_x, of_y = x.factor @ root[: x.signals], y.factor @ root[x.signals :]
    return Population(rows, replace(x, factor=of_x), replace(y, factor=of_y))


def double_wishart(rows: Rows, p: int, q: int, correlations: Numbers = ()) -> Population:
    """X (n x p) and Y (n x q), each white, with the given canonical correlations between them."""
    if (np.abs(correlations) >= 1).any():
        raise InputError("correlations must lie strictly between -1 and 1")
    return replace(paired_spikes(rows, p, q, correlations=correlations), canonical=True)
