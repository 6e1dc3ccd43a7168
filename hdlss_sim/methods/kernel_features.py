"""A kernel's feature space, in the few coordinates that the data need."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgError, cholesky, eigh, solve_triangular
from scipy.linalg.lapack import dpstrf

from hdlss_sim.errors import InputError
from hdlss_sim.methods.factorization import normalized
from hdlss_sim.methods.inputs import Array
from hdlss_sim.methods.span import Span

Kernel = Callable[[Array, Array], Array]

# What is left of the kernel's diagonal is dropped below this share of its mean.
NEGLIGIBLE = 1e-10
CANDIDATES = 256


class Factor(NamedTuple):
    """The kernel matrix is `features @ features.T`, but for `left_out` of its trace.

    Any point's features are `kernel(point, landmarks) @ inv(triangle).T`.
    """

    features: Array
    landmarks: Array
    triangle: Array
    left_out: float

    def dual(self, directions: Array) -> Array:
        """The weights on the landmarks' kernel values that give the scores of `directions`."""
        return solve_triangular(self.triangle, directions, lower=True, trans="T")


def linear_factor(span: Span) -> Factor:
    """The linear kernel's factor, in which a column of small unit is not taken for rounding."""
    axes = np.eye(span.rank)
    return Factor(span.scores, span.expand(axes).T, axes, 0.0)


def incomplete_cholesky(x: Array, kernel: Kernel, max_rank: int) -> Factor:
    """A factor of the kernel matrix of x's n rows, of rank r <= max_rank, in O(n r^2) time.

    Pivots are chosen greedily from blocks of candidates. With more than `max_rank` rows, these are
    drawn, with a fixed seed, in proportion to what is left of the diagonal.
    """
    n, rng = len(x), np.random.default_rng(0)
    if n <= max_rank:
        matrix = kernel(x, x)
        diagonal = matrix.diagonal()
        lower, pivots, rank = _pivoted(matrix, NEGLIGIBLE * diagonal.mean())
        features = lower[np.argsort(pivots)]
        return _factor(
            x, features, pivots[:rank], diagonal - np.vecdot(features, features), diagonal
        )
    blocks = np.array_split(x, 1 + n // CANDIDATES)
    diagonal = np.concatenate([kernel(block, block).diagonal() for block in blocks])
    rest, least = diagonal.copy(), NEGLIGIBLE * diagonal.mean()
    features, pivots = np.empty((n, max_rank), order="F"), np.empty(0, dtype=int)
    while len(pivots) < max_rank and rest.max() > least:
        drawn = rng.choice(n, CANDIDATES, p=(chances := rest.clip(0)) / chances.sum())
        rows, known = np.union1d(drawn, [rest.argmax()]), features[:, : len(pivots)]
        # A pivot far below the largest that is left would magnify the rounding in other rows.
        block = kernel(x[rows], x[rows]) - known[rows] @ known[rows].T
        triangle, order, rank = _pivoted(block, max(least / 2, 1e-3 * rest.max()))
        if rank == 0:
            break
        chosen = rows[order[: min(rank, max_rank - len(pivots))]]
        columns = kernel(x, x[chosen]) - known @ known[chosen].T
        new = solve_triangular(triangle[: len(chosen), : len(chosen)], columns.T, lower=True).T
        features[:, len(pivots) : len(pivots) + len(chosen)] = new
        pivots, rest = np.append(pivots, chosen), rest - np.vecdot(new, new)
    return _factor(x, features[:, : len(pivots)], pivots, rest, diagonal)


def _pivoted(matrix: Array, least: float) -> tuple[Array, np.ndarray, int]:
    """The pivoted Cholesky factor down to pivots of `least`, its order of rows, and its rank."""
    if not np.isfinite(matrix).all():
        raise InputError("The kernel's values are not finite. Rescale the data, or lower gamma.")
    lower, order, rank, _ = dpstrf(matrix, tol=least, lower=True)
    return np.tril(lower[:, :rank]), order - 1, rank


def _factor(x: Array, features: Array, pivots: np.ndarray, rest: Array, diagonal: Array) -> Factor:
    if rest.min() < -1e-6 * np.abs(diagonal).max():
        raise InputError("The kernel is not positive semi-definite on these data. Choose another.")
    return Factor(features, x[pivots], features[pivots], float(rest.clip(0).sum()))


def ridge_root(features: Array, ridge: float) -> Array:
    """Lower triangular L, for which L L' is F'F + ridge (n - 1) I."""
    gram = features.T @ features
    gram[np.diag_indices_from(gram)] += ridge * (len(features) - 1)
    try:
        return cholesky(gram, lower=True, check_finite=False)
    except LinAlgError:
        raise InputError("The ridge is too small for this kernel. Raise it.") from None


def divided(matrix: Array, root: Array) -> Array:
    """matrix @ inv(root)'."""
    return solve_triangular(root, matrix.T, lower=True, check_finite=False).T


def ridge_directions(
    x: Array, y: Array, ridges: tuple[float, float], count: int
) -> tuple[Array, Array, Array]:
    """Ridge CCA of centred features: unit directions in each, and the penalised correlations.

    The ridges bound the condition numbers, so Cholesky's factors serve where raw data need an SVD.
    One more correlation than `count` is returned if there is one, to show a tie.
    """
    if x.shape[1] > y.shape[1]:
        v, u, values = ridge_directions(y, x, ridges[::-1], count)
        return u, v, values
    x_root, y_root = ridge_root(x, ridges[0]), ridge_root(y, ridges[1])
    product = divided(divided(y.T @ x, x_root).T, y_root)
    size = len(product)
    leading = eigh(product @ product.T, subset_by_index=(max(size - count - 1, 0), size - 1))[1]
    turn, values, right = np.linalg.svd(leading.T @ product, full_matrices=False)
    u = solve_triangular(x_root, leading @ turn[:, :count], lower=True, trans="T")
    v = solve_triangular(y_root, right[:count].T, lower=True, trans="T")
    return normalized(u, 0), normalized(v, 0), values
