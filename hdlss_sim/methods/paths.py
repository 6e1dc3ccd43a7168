"""Continuum directions along a grid of alpha, as tables for the tracking plots."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hdlss_sim.errors import InputError
from hdlss_sim.methods.canonical import continuum_pairs
from hdlss_sim.methods.continuum import centered_response, fit_continuum
from hdlss_sim.methods.inputs import ALPHAS, Array, check_alphas, check_components, matrices
from hdlss_sim.methods.span import coarseness, span_of


class CanonicalPath(NamedTuple):
    """Each block's loadings (variables by alpha), and the correlation of the scores by alpha."""

    x_directions: pd.DataFrame
    y_directions: pd.DataFrame
    correlations: pd.Series


def continuum_path(
    x: ArrayLike, y: ArrayLike, *, alphas: Sequence[float] = ALPHAS, component: int = 1
) -> pd.DataFrame:
    """One continuum regression direction for each alpha: a row per variable, a column per alpha.

    `component` counts from 1. Scores correlate positively with y.
    """
    grid = check_alphas(alphas)
    predictors, response = matrices(x=x, y=y)
    if response.shape[1] != 1:
        raise InputError(f"y has {response.shape[1]} columns. Give one, or use canonical_path.")
    span = span_of(predictors, center=True, magnitude=coarseness(x, predictors))
    deviations, _ = centered_response(response[:, 0])
    if check_components(component, span.rank, "component") > 1 and (grid == 0).any():
        raise InputError(
            "alpha = 0 (least squares) has only one direction. Leave it out of alphas."
        )
    fits = [fit_continuum(span, deviations, alpha, component) for alpha in grid]
    return _table([fit.directions[:, -1] for fit in fits], x, grid)


def canonical_path(
    x: ArrayLike, y: ArrayLike, *, alphas: Sequence[float] = ALPHAS, component: int = 1
) -> CanonicalPath:
    """One pair of continuum canonical directions for each alpha.

    `component` counts from 1. Each pair takes the sign that keeps its scores nearest to those of
    the pair before it, so that loadings can be followed along the path.
    """
    grid = check_alphas(alphas)
    first, second = matrices(x=x, y=y)
    x_span = span_of(first, center=True, magnitude=coarseness(x, first))
    y_span = span_of(second, center=True, magnitude=coarseness(y, second))
    check_components(component, min(x_span.rank, y_span.rank), "component")
    us, vs, correlations = [], [], []
    previous = np.zeros(len(first))
    for alpha in grid:
        pairs = continuum_pairs(x_span, y_span, alpha, component)
        scores = pairs.x_scores[:, -1] / x_span.singular[0]
        sign = -1 if scores @ previous < 0 else 1
        previous = sign * scores
        us.append(sign * pairs.x_directions[:, -1])
        vs.append(sign * pairs.y_directions[:, -1])
        correlations.append(pairs.correlations[-1])
    series = pd.Series(correlations, index=pd.Index(grid, name="alpha"), name="correlation")
    return CanonicalPath(_table(us, x, grid), _table(vs, y, grid), series)


def _table(directions: list[Array], data: ArrayLike, alphas: Array) -> pd.DataFrame:
    names = data.columns if isinstance(data, pd.DataFrame) else None
    return pd.DataFrame(np.array(directions).T, index=names, columns=pd.Index(alphas, name="alpha"))
