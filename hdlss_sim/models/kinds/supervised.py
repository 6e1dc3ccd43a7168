"""Models with a response or class labels, and a true direction for a method to estimate."""

import numpy as np

from hdlss_sim.errors import InputError
from hdlss_sim.models.kinds.covariance import spike_factor
from hdlss_sim.models.model import Numbers
from hdlss_sim.models.noise import Levels
from hdlss_sim.models.population import Population, Rows, Side

MAX_LABELS = 10**7


def regression(
    rows: Rows, d: int, coefficients: Numbers, spikes: Numbers = (), error_sd: float = 1
) -> Population:
    """Spiked X, and y = X b + error, where b has the given leading coefficients and then zeros."""
    if error_sd < 0:
        raise InputError(f"error_sd must not be negative, not {error_sd:g}")
    if not coefficients:
        raise InputError("coefficients is empty; give at least one, which may be 0")
    signals = max(len(spikes), len(coefficients))
    factor = spike_factor(spikes + (1.0,) * (signals - len(spikes)), d)
    b = np.pad(coefficients, (0, signals - len(coefficients)))
    x = Side(np.pad(factor, ((0, 0), (0, 1))), Levels.flat(d - signals))
    y = Side(np.append(b @ factor, error_sd)[None], Levels.flat(0))
    return Population(rows, x, y, target=b)


def two_class(
    rows: Rows, d: int, separation: float, positives: int | None = None, spikes: Numbers = ()
) -> Population:
    """Two classes whose means lie `separation` apart along the first coordinate; y is +1 or -1."""
    positives = positives or rows.n // 2
    if not 0 < positives < rows.n <= MAX_LABELS:
        raise InputError(f"each class needs an observation, and n at most {MAX_LABELS:,}")
    if not 0 <= separation < 1e70:
        raise InputError(f"separation must be between 0 and 1e70, not {separation:g}")
    factor = spike_factor(spikes or (1.0,), d)
    labels = np.where(np.arange(rows.n) < positives, 1.0, -1.0)
    x = Side(factor, Levels.flat(d - len(factor)))
    return Population(rows, x, target=np.eye(len(factor))[0], labels=labels, shift=separation / 2)
