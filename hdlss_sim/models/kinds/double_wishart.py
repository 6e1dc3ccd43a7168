"""The setting of canonical correlations."""

import numpy as np

from hdlss_sim.errors import InputError
from hdlss_sim.models.kinds.cross_covariance import paired
from hdlss_sim.models.model import Numbers
from hdlss_sim.models.population import Population, Rows, require_few_signals


def double_wishart(rows: Rows, p: int, q: int, correlations: Numbers = ()) -> Population:
    """X (n x p) and Y (n x q), each white, with the given canonical correlations between them."""
    require_few_signals(len(correlations))
    if len(correlations) > min(p, q):
        raise InputError(f"there are {len(correlations)} correlations; give at most min(p, q)")
    rho = np.array(correlations)
    if (np.abs(rho) >= 1).any():
        raise InputError("correlations must lie strictly between -1 and 1")
    total = np.sqrt(1 + rho) + np.sqrt(1 - rho)
    own, shared = np.diag(total / 2), np.diag(rho / total)
    root = np.block([[own, shared], [shared, own]])
    return Population(rows, *paired(p, q, root, len(rho)), canonical=True)
