"""Held-out predictions of continuum regression, from one reduction of the data."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hdlss_sim.methods.inputs import Array
from hdlss_sim.methods.span import EPSILON, Span, centered, span_of

# The PLS shortcut holds this many numbers at most.
MOST_ENTRIES = 2**24


class Fold(NamedTuple):
    """The span of some training rows, and the held-out rows in its coordinates."""

    train: np.ndarray
    test: np.ndarray
    left: Array
    singular: Array
    held_out: Array


class HeldOut(NamedTuple):
    """Predictions (m, alphas, count) of the `rows` (m,) of y, in folds that begin at `starts`."""

    rows: np.ndarray
    starts: np.ndarray
    predictions: Array

    def errors(self, y: Array) -> tuple[Array, Array]:
        """The root mean squared errors, and how far they rise with one standard error of the mean.

        That standard error comes from the spread of the folds' mean squared errors.
        """
        unit = np.ptp(y)
        squares = ((self.predictions - y[self.rows, None, None]) / unit) ** 2
        mean, sizes = squares.mean(axis=0), np.diff(self.starts, append=len(squares))
        by_fold = np.add.reduceat(squares, self.starts) / sizes[:, None, None]
        variance = np.tensordot(sizes / sizes.sum(), (by_fold - mean) ** 2, 1)
        error = np.sqrt(variance / (len(sizes) - 1)) if len(sizes) > 1 else np.nan
        return unit * np.sqrt(mean), unit * (np.sqrt(mean + error) - np.sqrt(mean))

    def by_row(self, n: int) -> Array:
        """Each row's mean prediction (n, alphas, count); NaN if it was never held out."""
        totals = np.zeros((n, *self.predictions.shape[1:]))
        np.add.at(totals, self.rows, self.predictions)
        times = np.bincount(self.rows, minlength=n)
        return totals / np.where(times, times, np.nan)[:, None, None]


def fold_of(span: Span, train: np.ndarray, test: np.ndarray) -> Fold:
    """The fold, from the data's coordinates in their span, whose rounding errors it inherits."""
    scores, n = span.scores, len(span.left)
    magnitude = span.noise * span.singular / (16 * EPSILON * np.sqrt(n * (n + span.rank)))
    part = span_of(scores[train], center=True, magnitude=magnitude)
    return Fold(train, test, part.left, part.singular, part.project(scores[test] - part.mean))


def held_out_predictions(
    span: Span, folds: Iterable[Fold] | None, y: Array, alphas: Array, count: int
) -> HeldOut:
    """Predictions with 1 to `count` components. Without `folds`, each row is left out in turn."""
    if folds is None:
        rows = np.arange(len(y))
        return HeldOut(rows, rows, leave_one_out_predictions(span, y, alphas, count))
    tests, found = zip(*((f.test, _predictions(f, y, alphas, count)) for f in folds), strict=True)
    starts = np.cumsum([0, *map(len, tests[:-1])])
    return HeldOut(np.concatenate(tests), starts, np.concatenate(found))


def _predictions(fold: Fold, y: Array, alphas: Array, count: int) -> Array:
    from hdlss_sim.kernels.continuum import components

    deviations, mean = centered(y[fold.train])
    steps, unit = np.zeros((len(fold.test), len(alphas), count)), np.abs(deviations).max()
    if unit and len(fold.singular):
        response = deviations @ fold.left / unit
        for index, alpha in enumerate(alphas):
            scores, slopes = components(fold.singular, response, fold.held_out, alpha, count)
            steps[:, index, : len(slopes)] = scores * slopes
    return mean + unit * steps.cumsum(axis=2)


def leave_one_out_predictions(span: Span, y: Array, alphas: Array, count: int) -> Array:
    """Predictions (n, alphas, count) of each y from the others, with 1 to `count` components.

    Each fold is centred afresh. A fold with fewer directions than asked for uses all that it has.
    """
    deviations = centered(y)[0]
    unit = np.abs(deviations).max()
    errors = np.empty((len(y), len(alphas), count))
    general = alphas != 0.5
    if not general.all() and (quick := _pls_errors(span, deviations / unit, count)) is not None:
        errors[:, ~general] = quick[:, None]
    else:
        general[:] = True
    if general.any():
        errors[:, general] = _continuum_errors(span, deviations / unit, alphas[general], count)
    return y[:, None, None] + unit * errors


def _continuum_errors(span: Span, y: Array, alphas: Array, count: int) -> Array:
    """To drop a row and centre the rest is to project the row's centred indicator out of the data.

    That indicator has a part in the span of the scores and, unless its leverage is 1, one outside.
    """
    from hdlss_sim.kernels.continuum import fold_predictions

    n = len(y)
    stretch = np.sqrt(n / (n - 1))
    left = centered(span.left)[0]
    inside, response = stretch * left, y @ left
    residual = y - left @ response
    outside = np.sqrt(np.maximum(1 - np.vecdot(inside, inside), 0.1))
    beyond = stretch * residual / outside
    # At high leverage that subtraction cancels, so the part outside is formed in full.
    high = np.flatnonzero(outside < 0.5)
    parts = stretch * ((high[:, None] == np.arange(n)) - 1 / n)
    for _ in range(2):
        parts -= parts @ left @ left.T
    lengths = np.linalg.norm(parts, axis=1)
    real = (lengths > np.linalg.norm(inside[high] * span.noise, axis=1)) & (span.rank < n - 1)
    outside[high], beyond[high] = lengths * real, parts @ residual / np.where(real, lengths, np.inf)
    rows = np.column_stack([inside, outside])
    responses = np.column_stack([np.tile(response, (n, 1)), beyond])
    fitted = fold_predictions(span.singular, rows.copy(), responses.copy(), alphas, count)
    return stretch * (fitted - stretch * y[:, None, None])


def _pls_errors(span: Span, y: Array, count: int) -> Array | None:
    """PLS errors (n, count) without factorising the folds; None if that loses digits or time.

    Each score is K times the residual, for the Gram matrix K, made orthogonal to the constant and
    the earlier scores. The held-out row is carried along with weight zero in the inner products.
    """
    n = len(y)
    costly = n > span.rank**2 or n * n * count > MOST_ENTRIES
    if costly or count >= span.rank or span.singular[-1] < 1e-6 * span.singular[0]:
        return None
    scores = span.scores / span.singular[0]
    weights = 1 - np.eye(n)
    basis = np.empty((n, count + 1, n))
    basis[:, 0] = (n - 1) ** -0.5
    residual = y + y[:, None] / (n - 1)
    errors = np.empty((n, count))
    for step in range(1, count + 1):
        score = (weights * residual) @ scores @ scores.T
        before = np.sqrt(np.vecdot(score, score))
        for _ in range(2):
            score -= (((weights * score)[:, None] @ basis[:, :step].mT) @ basis[:, :step])[:, 0]
        length = np.sqrt(np.vecdot(weights * score, score))
        if (length <= 1e-4 * before).any() or (step == 1 and length.min() < 1e-10):
            return None
        basis[:, step] = score = score / length[:, None]
        residual -= np.vecdot(weights * score, residual)[:, None] * score
        errors[:, step - 1] = -residual.diagonal()
    return errors
