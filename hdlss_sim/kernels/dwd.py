"""Newton's method for distance-weighted discrimination.

With the slacks eliminated and the data multiplied by sqrt(C), the loss of a margin u is 1 / u above
1 and 2 - u below. That is convex and smooth, so no cone solver is needed: the bound |w| <= 1 is met
by searching for its Lagrange multiplier, which acts as a ridge.

A point is (w, b), and the margins are `design @ point`. Each row's loss has a weight.
"""

import math

import numpy as np
from numpy import ndarray

from hdlss_sim.kernels.compiler import kernel

TOLERANCE = 1e-11


@kernel
def minimize_dwd_loss(design: ndarray, weights: ndarray, point: ndarray) -> ndarray:
    """The optimal point, from one with |w| = 1. `point` is overwritten."""
    pull = _slopes(design @ point, weights) @ design
    # The pull on w, which the ridge must balance, can cancel exactly in discrete data.
    ridge = math.sqrt(_normal_product(pull, pull)) + 1e5 * _negligible_ridge(design, weights, point)
    log_ridge, low, high, accuracy = math.log(ridge), -math.inf, math.inf, 1e-2
    for _ in range(300):
        drift = _solve_ridge(design, weights, point, math.exp(log_ridge), accuracy)
        square = _normal_product(point, point)
        excess = math.log(square) / 2
        inside = excess < 0 and math.exp(log_ridge) < _negligible_ridge(design, weights, point)
        if inside or abs(excess) < TOLERANCE or high - low < TOLERANCE:
            if accuracy == TOLERANCE:
                return point
            accuracy, low, high = TOLERANCE, -math.inf, math.inf
            continue
        # A rough solution is enough while it is clear on which side of the bound it lies.
        if abs(excess) > 10 * accuracy or accuracy == TOLERANCE:
            low, high = (log_ridge, high) if excess > 0 else (low, log_ridge)
        accuracy = max(TOLERANCE, min(accuracy, 1e-2 * excess**2))
        slope = min(_normal_product(point, drift) / square, -1e-200)
        step = min(max(-excess / slope, -3.0), 3.0)
        if not low < log_ridge + step < high:
            step = (low + high) / 2 - log_ridge
        log_ridge += step
        _move(point, drift, min(max(step, -1.0), 0.5))
    raise np.linalg.LinAlgError("Distance-weighted discrimination did not converge.")


@kernel
def _solve_ridge(
    design: ndarray, weights: ndarray, point: ndarray, ridge: float, accuracy: float
) -> ndarray:
    """Move `point` to the minimum of loss + ridge |w|^2 / 2; return its derivative in log ridge."""
    n, size = design.shape
    weighted = np.empty((n, size))
    for iteration in range(500):
        margins = design @ point
        slopes = _slopes(margins, weights)
        for i in range(n):
            curvature = 2 * slopes[i] / margins[i] if margins[i] > 1 else 0.0
            for j in range(size):
                weighted[i, j] = curvature * design[i, j]
        hessian, descent, sides = weighted.T @ design, slopes @ design, np.zeros((size, 2))
        for j in range(size):
            if j < size - 1:
                hessian[j, j] += ridge
                sides[j, 1] = -ridge * point[j]
            sides[j, 0] = descent[j] = descent[j] + sides[j, 1]
            # Rounding must not make it singular; and while no margin exceeds 1, b has no curvature.
            hessian[j, j] = hessian[j, j] * (1 + 1e-14) if hessian[j, j] else 1.0
        solution = np.linalg.solve(hessian, sides)
        step, drift = solution[:, 0].copy(), solution[:, 1].copy()
        square = _normal_product(point, point)
        if step @ step < accuracy**2 * square:
            _move(point, step, 1.0)
            return drift
        change, gain = design @ step, step @ descent
        linear = ridge * _normal_product(step, point)
        quadratic = ridge * _normal_product(step, step)
        value = _loss(margins, weights, change, 0.0)[0] + ridge * square / 2
        reached = (
            _loss(margins, weights, change, 1.0)[0] + (ridge * square + quadratic) / 2 + linear
        )
        enough = reached <= value * (1 + 1e-14) - 0.1 * gain
        stride = 1.0 if enough else _best_stride(margins, weights, change, linear, quadratic)
        _move(point, step, stride)
        # In a direction where the loss is flat, rounding errors keep the steps from shrinking.
        if gain < (1e-25 if iteration < 20 else 1e-15) * value:
            return drift
    raise np.linalg.LinAlgError("Distance-weighted discrimination did not converge.")


@kernel
def _best_stride(
    margins: ndarray, weights: ndarray, change: ndarray, linear: float, quadratic: float
) -> float:
    """The exact minimum along a step. Halving can zigzag between points where margins pass 1."""
    low, high = 1e-44, 1.0
    for _ in range(50):
        stride = math.sqrt(low * high)
        rising = _loss(margins, weights, change, stride)[1] + linear + stride * quadratic > 0
        low, high = (low, stride) if rising else (stride, high)
    return high


@kernel
def _loss(
    margins: ndarray, weights: ndarray, change: ndarray, stride: float
) -> tuple[float, float]:
    """The loss at margins + stride * change, and its slope in the stride."""
    value = slope = 0.0
    for i in range(len(margins)):
        margin = margins[i] + stride * change[i]
        inverse = 1 / max(margin, 1.0)
        value += weights[i] * (inverse + max(1 - margin, 0.0))
        slope -= weights[i] * inverse * inverse * change[i]
    return value, slope


@kernel
def _slopes(margins: ndarray, weights: ndarray) -> ndarray:
    """How fast the loss falls with each margin."""
    slopes = np.empty(len(margins))
    for i in range(len(margins)):
        slopes[i] = weights[i] / max(margins[i], 1.0) ** 2
    return slopes


@kernel
def _negligible_ridge(design: ndarray, weights: ndarray, point: ndarray) -> float:
    """Below this a ridge only picks the shortest of tied solutions, which rounding would undo."""
    slopes, least = _slopes(design @ point, weights), math.inf
    for j in range(len(point) - 1):
        total = 0.0
        for i in range(len(slopes)):
            total += slopes[i] * abs(design[i, j])
        least = min(least, total)
    return 1e-8 * least


@kernel
def _move(point: ndarray, direction: ndarray, stride: float) -> None:
    for j in range(len(point)):
        point[j] += stride * direction[j]


@kernel
def _normal_product(first: ndarray, second: ndarray) -> float:
    """The inner product of the w parts."""
    total = 0.0
    for j in range(len(first) - 1):
        total += first[j] * second[j]
    return total
