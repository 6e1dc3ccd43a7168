"""The largest-root test of the general linear hypothesis."""

import numpy as np
from numpy.typing import ArrayLike

from hdlss_sim.errors import InputError
from hdlss_sim.methods.factorization import normalized
from hdlss_sim.methods.hypotheses.largest_root import check_width, root_test
from hdlss_sim.methods.hypotheses.root_results import LargestRootTest
from hdlss_sim.methods.inputs import Array, as_matrix, matrices
from hdlss_sim.methods.span import Span, coarseness, span_of


def linear_hypothesis_test(
    y: ArrayLike,
    design: ArrayLike,
    contrast: ArrayLike,
    *,
    transform: ArrayLike | None = None,
    value: ArrayLike | None = None,
) -> LargestRootTest:
    """Test contrast @ B @ transform = value, in the model y = design @ B + error.

    Parameters
    ----------
    y : the responses (n, p).
    design : (n, m), used as given: include a column of ones for an intercept. It may lack full
        rank if the contrast is estimable.
    contrast : (g, m), or a single row (m,).
    transform : (p, r) combinations of the responses; by default the responses themselves.
    value : (g, r); by default zero.

    The statistic is the largest eigenvalue of (H + E)^-1 H.
    """
    responses, model = matrices(y=y, design=design)
    rows = _rows(contrast, "contrast")
    _check_size("contrast", rows.shape[1], "columns", model.shape[1], "column of design")
    magnitude = np.abs(responses).max(axis=0) + coarseness(y, responses)
    if transform is not None:
        matrix = as_matrix(transform, "transform")
        _check_size("transform", len(matrix), "rows", responses.shape[1], "column of y")
        responses, magnitude = responses @ matrix, magnitude @ np.abs(matrix)
    check_width(responses)
    shape = len(rows), responses.shape[1]
    target = np.zeros(shape) if value is None else _rows(value, "value")
    if target.shape != shape:
        raise InputError(f"value must have shape {shape}, not {target.shape}.")

    units = np.abs(model).max(axis=0)
    units[units == 0] = 1
    span = span_of(model / units, center=False)
    effects = span.left.T @ responses
    residuals = responses - span.left @ effects
    # A second pass removes what the first leaves of a large mean.
    residuals -= span.left @ (span.left.T @ residuals)
    departures = _departures(span, rows / units, effects, target)
    basis = span_of(np.vstack([departures, residuals]), center=False, magnitude=magnitude).left
    q = len(departures)
    return root_test(LargestRootTest, basis[:q], len(responses) - span.rank + q)


def _departures(design: Span, rows: Array, effects: Array, target: Array) -> Array:
    """Rows that are independent draws of the error, if the hypothesis holds."""
    if not rows.any():
        raise InputError("contrast is zero, so there is nothing to test.")
    inside = design.project(rows)
    unit_rows = normalized(rows)
    if np.abs(unit_rows - design.expand(design.project(unit_rows).T).T).max() > 1e-8:
        raise InputError(
            "contrast is not estimable: each row must be a combination of the rows of design."
        )
    weights = inside / design.singular
    lengths = np.linalg.norm(weights, axis=1, keepdims=True)
    lengths[lengths == 0] = 1
    hypothesis, target = span_of(weights / lengths, center=False), target / lengths
    stated = hypothesis.left.T @ target
    if (np.abs(target - hypothesis.left @ stated) > 1e-8 * np.abs(target).max(axis=0)).any():
        raise InputError("value contradicts itself: the rows of contrast are linearly dependent.")
    return hypothesis.project(effects.T).T - stated / hypothesis.singular[:, None]


def _rows(values: ArrayLike, name: str) -> Array:
    return as_matrix(values, name).T if np.ndim(values) == 1 else as_matrix(values, name)


def _check_size(name: str, found: int, what: str, wanted: int, each: str) -> None:
    if found != wanted:
        raise InputError(f"{name} has {found} {what}, but needs one for each {each}: {wanted}.")
