"""What the estimators maximise, as functions of the order of y's rows.

Each takes data in the coordinates of their span, so that no evaluation works in d dimensions.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hdlss_sim.methods.discrimination import ClassWeight, solve_dwd
from hdlss_sim.methods.factorization import top_eigen
from hdlss_sim.methods.inputs import Array
from hdlss_sim.methods.span import TIE, Span

# Above this rank, Lanczos' iteration costs less than forming the product of two blocks.
MOST_DENSE = 250


class Criterion(NamedTuple):
    """`of(order)` is larger the more closely y[order] is related to x."""

    name: str
    of: Callable[[np.ndarray], float]


def largest_product(name: str, x: Array, y: Array) -> Criterion:
    """The largest singular value of x'y."""
    x_size, y_size = np.abs(x).max(), np.abs(y).max()
    x, y = x / x_size, y / y_size

    def dense(order: np.ndarray) -> float:
        return float(x_size * y_size * np.sqrt(top_eigen(x.T @ y[order], vector=False)[0]))

    def iterative(order: np.ndarray) -> float:
        from scipy.sparse.linalg import aslinearoperator, svds

        product = aslinearoperator(x.T) @ aslinearoperator(y[order])
        value = svds(product, 1, tol=1e-6, return_singular_vectors=False, rng=0)[0]
        return float(x_size * y_size * value)

    return Criterion(name, dense if min(x.shape[1], y.shape[1]) <= MOST_DENSE else iterative)


def continuum_criterion(x: Span, y: Span, alpha: float) -> Criterion:
    """Corr (Var Var)^(g / 2) of the first pair, for g = alpha / (1 - alpha).

    Each variance is a share of the largest in its block, so at alpha = 1 this is the correlation of
    the first principal components. At alpha = 0 a correlation of 1 says nothing, and the limit of
    the test as alpha tends to 0 is taken: the root of the product of the variances is added to it.
    """
    from hdlss_sim.kernels.continuum import best_direction
    from hdlss_sim.methods.canonical_step import HEIGHT_ONLY, best_pair

    sx, sy = x.singular / x.singular[0], y.singular / y.singular[0]
    if alpha == 0.5:
        return largest_product("continuum criterion", x.left * sx, y.left * sy)

    def of(order: np.ndarray) -> float:
        cosines = x.left.T @ y.left[order]
        if y.rank == 1:
            u, v = best_direction(sx, cosines.ravel(), alpha), sy
        else:
            u, v = best_pair(sx, sy, cosines, alpha, HEIGHT_ONLY)
        spread = min(float(np.linalg.norm(u * sx) * np.linalg.norm(v * sy)), 1)
        correlation = abs(float((u * sx) @ cosines @ (v * sy))) / spread
        if alpha < TIE and correlation > 1 - TIE:
            return 1 + spread
        return correlation * (spread ** (alpha / (1 - alpha)) if alpha < 1 else 1)

    return Criterion("continuum criterion", of)


def mean_distance(x: Span, sides: Array) -> Criterion:
    """The distance between the means of the classes -1 and +1."""
    weights = np.where(sides > 0, 1 / (sides > 0).sum(), -1 / (sides < 0).sum())
    return largest_product("distance between the means", x.scores, weights[:, None])


def dwd_margin(x: Span, sides: Array, penalty: float | None, weights: ClassWeight) -> Criterion:
    """1 over DWD's mean loss: without slack, the harmonic mean distance from the boundary."""
    apart = mean_distance(x, sides).of

    def of(order: np.ndarray) -> float:
        if apart(order) < 1e-12 * x.singular[0]:  # in discrete data; no direction separates them
            return 0.0
        return solve_dwd(x, sides[order], penalty, weights)[2]

    return Criterion("harmonic mean distance from the boundary", of)
