"""The pair of directions that maximises the continuum canonical criterion.

Each block is given by its singular values, and `cosines` is Ux'Uy. With g = alpha / (1 - alpha),
unit vectors u and v maximise T = Corr(Xu, Yv)^2 (Var(Xu) Var(Yv))^g. T has local maxima, so every
search here has several starts.
"""

import warnings
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from hdlss_sim.kernels.continuum import NEGLIGIBLE, SCAN_STEP, best_direction
from hdlss_sim.methods.factorization import normalized, top_eigen
from hdlss_sim.methods.inputs import Array
from hdlss_sim.methods.span import TIE


class PairSearch(NamedTuple):
    """The fewest points along a grid, the starts of each kind, and the step that ends a climb."""

    points: int
    starts: int
    tolerance: float


THOROUGH = PairSearch(5, 4, 1e-11)
# Enough for the height of T, whose error is of the order of the square of the last step.
HEIGHT_ONLY = PairSearch(3, 1, 1e-4)

# Takes states (b, m); returns better states, their log T, and their directions u and v.
Step = Callable[[Array], tuple[Array, Array, Array, Array]]


def best_pair(
    x_singular: Array,
    y_singular: Array,
    cosines: Array,
    alpha: float,
    search: PairSearch = THOROUGH,
) -> tuple[Array, Array]:
    """Unit maximisers u and v. Uncorrelated blocks get their first principal directions."""
    sx, sy = x_singular / x_singular[0], y_singular / y_singular[0]
    if alpha == 1:  # of tied principal directions, the limit is the most correlated pair
        cosines = cosines * np.outer(sx > 1 - TIE, sy > 1 - TIE)
    if np.abs(cosines).max() < NEGLIGIBLE:
        return np.eye(len(sx))[0], np.eye(len(sy))[0]
    if alpha < TIE:
        return _most_correlated(sx, sy, cosines)
    if alpha < 0.5:
        return _below_half(sx, sy, cosines, alpha, search)
    left, _, right = np.linalg.svd(sx[:, None] * cosines * sy, full_matrices=False)
    if alpha in (0.5, 1):
        return left[:, 0], right[0]
    count = search.starts
    answers = normalized(cosines[:count] * sy)
    starts = np.vstack([right[:count], np.eye(min(count, len(sy)), len(sy)), answers])
    return _climb(_alternation(sx, sy, cosines, alpha), starts, search.tolerance)


def _most_correlated(sx: Array, sy: Array, cosines: Array) -> tuple[Array, Array]:
    """The first canonical pair. Among tied pairs, the limit of the maximum as alpha tends to 0.

    That is the pair with the largest product of variances: unit z minimises |Pz| |Qz|, which is
    half the minimum over w of w |Pz|^2 + |Qz|^2 / w.
    """
    from scipy.optimize import brentq

    left, correlations, right = np.linalg.svd(cosines, full_matrices=False)
    tied = correlations > correlations[0] * (1 - TIE)
    p, q = left[:, tied] / sx[:, None], right[tied].T / sy[:, None]

    @cache
    def smallest(log_w: float) -> Array:
        return np.linalg.svd(np.vstack([p * np.exp(log_w), q]), full_matrices=False)[2][-1]

    def balance(log_w: float) -> float:
        z = smallest(log_w)
        return float(np.log(np.linalg.norm(q @ z) / np.linalg.norm(p @ z)) - log_w)

    z = np.ones(1)
    if tied.sum() > 1:
        # The best w is |Qz| / |Pz|, and no better z can have a factor above the product here.
        z = smallest(0)
        reach = np.log(np.linalg.norm(p @ z) * np.linalg.norm(q @ z)) + SCAN_STEP
        # |Qz| / |Pz| rises with w, so no solution lies between the two.
        low, high = -reach, reach
        while (gap := balance(low)) > SCAN_STEP:
            low += gap - SCAN_STEP / 4
        while (gap := balance(high)) < -SCAN_STEP:
            high += gap + SCAN_STEP / 4
        grid = np.linspace(low, high, 2 + int(2 * (high - low) / SCAN_STEP))
        rising = np.array([balance(log_w) > 0 for log_w in grid])
        crossings = np.flatnonzero(rising[:-1] & ~rising[1:])
        found = [smallest(brentq(balance, grid[i], grid[i + 1], xtol=1e-13)) for i in crossings]
        z = min(found, key=lambda z: float(np.linalg.norm(p @ z) * np.linalg.norm(q @ z)))
    return normalized(p @ z), normalized(q @ z)


def _below_half(
    sx: Array, sy: Array, cosines: Array, alpha: float, search: PairSearch
) -> tuple[Array, Array]:
    """The maximum is a ridge CCA pair, each ridge being c times its own score's sum of squares.

    Up to a constant, max T is the maximum over both ridges of (top penalised correlation)^2 times
    (their product)^g, so a grid of ridges shows where to start.
    """
    log_c = np.log(alpha / (1 - 2 * alpha))
    low = log_c + 2 * np.log([sx[-1], sy[-1]])

    def penalized(log_ridges: Array) -> tuple[Array, Array, Array]:
        ridges = np.exp(np.clip(log_ridges, low, log_c))
        wx, wy = (sx**2 + ridges[:, :1]) ** -0.5, (sy**2 + ridges[:, 1:]) ** -0.5
        return wx, wy, (wx * sx)[:, :, None] * cosines * (wy * sy)[:, None, :]

    def step(log_ridges: Array) -> tuple[Array, Array, Array, Array]:
        wx, wy, matrix = penalized(log_ridges)
        left, right = _leading_vectors(matrix)
        u, v = normalized(wx * left), normalized(wy * right)
        variances = np.column_stack([u**2 @ sx**2, v**2 @ sy**2])
        return log_c + np.log(variances), _log_criterion(u * sx, v * sy, cosines, alpha), u, v

    axes = [np.linspace(end, log_c, search.points + int((log_c - end) / 3)) for end in low]
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=2)
    height = np.array([[top_eigen(m, vector=False)[0] for m in penalized(row)[2]] for row in grid])
    height = np.log(height) + alpha / (1 - alpha) * grid.sum(axis=2)
    around = np.pad(height, 1, constant_values=-np.inf)
    neighbors = [around[2:, 1:-1], around[:-2, 1:-1], around[1:-1, 2:], around[1:-1, :-2]]
    chosen = (height > np.max(neighbors, axis=0)).ravel()
    chosen[np.argsort(-height, axis=None)[: search.starts]] = True
    return _climb(step, grid.reshape(-1, 2)[chosen], search.tolerance + 1e-14 / alpha)


def _leading_vectors(matrices: Array) -> tuple[Array, Array]:
    """The first singular vectors of each matrix, in any length; small entries stay accurate."""
    if matrices.shape[1] < matrices.shape[2]:
        return _leading_vectors(matrices.mT)[::-1]
    left = matrices @ np.array([top_eigen(matrix, vector=True)[1] for matrix in matrices])
    return left[:, :, 0], (left.mT @ matrices)[:, 0]


def _alternation(sx: Array, sy: Array, cosines: Array, alpha: float) -> Step:
    """The dissertation's alternation: each half step is a continuum regression."""

    def step(v: Array) -> tuple[Array, Array, Array, Array]:
        u = np.array([best_direction(sx, row, alpha) for row in (v * sy) @ cosines.T])
        v = np.array([best_direction(sy, row, alpha) for row in (u * sx) @ cosines])
        return v, _log_criterion(u * sx, v * sy, cosines, alpha), u, v

    return step


def _log_criterion(x_scores: Array, y_scores: Array, cosines: Array, alpha: float) -> Array:
    log_variances = np.log(np.vecdot(x_scores, x_scores) * np.vecdot(y_scores, y_scores))
    with np.errstate(divide="ignore"):
        log_covariance = np.log(np.abs(np.vecdot(x_scores @ cosines, y_scores)))
    return 2 * log_covariance + (2 * alpha - 1) / (1 - alpha) * log_variances


def _climb(step: Step, states: Array, tolerance: float) -> tuple[Array, Array]:
    """Iterate an ascent step from each start, and return the directions that end highest.

    Plain iteration can creep, so each two steps are extrapolated, when that does not go downhill.
    """
    states, height, u, v = step(states)
    states = states.copy()  # a step may return its state as v
    active, reach = np.arange(len(states)), np.full(len(states), 4.0)
    for _ in range(500):
        first, height[active], u[active], v[active] = step(states[active])
        change = first - states[active]
        moving = np.abs(change).max(axis=1) > tolerance
        active, first, change = active[moving], first[moving], change[moving]
        if len(active) == 0:
            break
        second, reached, _, _ = step(first)
        bend = second - first - change
        ratio = np.linalg.norm(change, axis=1) / (np.linalg.norm(bend, axis=1) + 1e-100)
        stride = np.clip(ratio, 1, reach[active])[:, None]
        leap, leap_height, _, _ = step(states[active] + 2 * stride * change + stride**2 * bend)
        better = leap_height >= reached - 1e-14 * (1 + np.abs(reached))
        states[active] = np.where(better[:, None], leap, second)
        reach[active] = stride[:, 0] * np.where(better, 4, 0.5) + 1
    best = height.argmax()
    if best in active:
        warnings.warn(
            "The criterion is nearly flat at its maximum, so the directions are poorly determined.",
            stacklevel=2,
        )
    return u[best], v[best]
