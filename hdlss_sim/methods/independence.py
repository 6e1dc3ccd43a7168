"""Bach and Jordan's kernel generalised variance, and the rotation that minimises it.

The contrast is -log det(R) / 2, where R holds the penalised correlations between all the sources'
features. For two sources it is -sum(log(1 - rho^2)) / 2 over their kernel canonical correlations.
"""

from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, expm, expm_frechet
from scipy.optimize import minimize

from hdlss_sim.methods.inputs import Array

# A Gaussian kernel is the integral of a product of two Gaussian bumps. With bumps this many widths
# apart, and this many on either side of a point, the sum is within 1e-5 of that integral.
SPACING, REACH = 0.6, 5
ANGLES, MOST_SWEEPS, MOST_SCANNED_ROWS = 12, 6, 1000


class Contrast(NamedTuple):
    """The contrast for the kernel exp(-(s - t)^2 / (2 width^2)), with a ridge on covariances."""

    width: float
    ridge: float

    def value(self, sources: Array) -> float:
        features = [self._bumps(source)[0] for source in sources.T]
        return _log_ratio(*self._covariances(features)[1:])

    def with_gradient(self, sources: Array) -> tuple[float, Array]:
        """The value, and its derivative in each entry of `sources` (n, k)."""
        features, distances = zip(*map(self._bumps, sources.T), strict=True)
        centered, whole, blocks = self._covariances(list(features))
        pull = centered @ (block_diag(*map(np.linalg.inv, blocks)) - np.linalg.inv(whole))
        pull *= np.hstack(features) * np.hstack(distances)
        starts = np.cumsum([0, *map(len, blocks[:-1])])
        gradient = np.add.reduceat(pull, starts, axis=1) * 2 / (self.width * (len(sources) - 1))
        return _log_ratio(whole, blocks), gradient

    def _bumps(self, source: Array) -> tuple[Array, Array]:
        """The features of one source, and each bump's distance from each point in widths."""
        near = np.unique(np.rint(source / (self.width * SPACING)))
        centers = SPACING * np.unique(near[:, None] + np.arange(-REACH, REACH + 1))
        distances = centers - source[:, None] / self.width
        # The cap keeps far bumps from becoming subnormal numbers, whose arithmetic is slow.
        bumps = np.exp(-np.minimum(distances * distances, 200))
        return bumps * np.sqrt(SPACING * np.sqrt(2 / np.pi)), distances

    def _covariances(self, features: list[Array]) -> tuple[Array, Array, list[Array]]:
        """The centred features side by side, their penalised covariance, and its own blocks."""
        centered = np.hstack(features)
        centered -= centered.mean(axis=0)
        whole = centered.T @ centered / (len(centered) - 1) + self.ridge * np.eye(centered.shape[1])
        ends = np.cumsum([0, *(part.shape[1] for part in features)])
        return centered, whole, [whole[a:b, a:b] for a, b in pairwise(ends)]


class Unmixing(NamedTuple):
    """`white @ rotation` are the sources. `converged` is false if `iterations` hit their limit."""

    rotation: Array
    contrast: float
    iterations: int
    converged: bool


def least_dependent_rotation(white: Array, contrast: Contrast, max_iter: int) -> Unmixing:
    """The rotation of uncorrelated columns of variance 1 that makes them most nearly independent.

    The contrast has local minima, so a scan of every pair's angle comes before the descent.
    """
    size = white.shape[1]
    if size == 1:
        return Unmixing(np.eye(1), 0.0, 1, True)
    # Sorted, so that the rows that are scanned do not depend on the order in which they came.
    scanned = white[np.argsort(np.vecdot(white, white))[:: -(-len(white) // MOST_SCANNED_ROWS)]]
    start, upper = _scan_pairs(scanned, contrast), np.triu_indices(size, 1)
    turned = white @ start

    def generator(angles: Array) -> Array:
        matrix = np.zeros((size, size))
        matrix[upper] = angles
        return matrix - matrix.T

    def objective(angles: Array) -> tuple[float, Array]:
        matrix = generator(angles)
        value, gradient = contrast.with_gradient(turned @ expm(matrix))
        slope = expm_frechet(matrix.T, turned.T @ gradient, compute_expm=False)
        return value, (slope - slope.T)[upper]

    options = {"maxiter": max_iter, "gtol": 1e-5}
    found = minimize(objective, np.zeros(len(upper[0])), jac=True, method="BFGS", options=options)
    rotation = start @ expm(generator(found.x))
    return Unmixing(rotation, float(found.fun), max(found.nit, 1), found.status != 1)


def _scan_pairs(white: Array, contrast: Contrast) -> Array:
    """Turn each pair of columns to the best of a few angles, until none is far from its best."""
    angles = np.pi / 2 * (np.arange(ANGLES) / ANGLES - 0.5)
    turns = [expm(angle * np.array([[0, 1], [-1, 0]])) for angle in angles]
    rotation = np.eye(white.shape[1])
    for _ in range(MOST_SWEEPS):
        largest = 0
        for pair in map(list, combinations(range(white.shape[1]), 2)):
            columns = white @ rotation[:, pair]
            best = int(np.argmin([contrast.value(columns @ turn) for turn in turns]))
            rotation[:, pair] = rotation[:, pair] @ turns[best]
            largest = max(largest, abs(best - ANGLES // 2))
        if largest <= 1 or white.shape[1] == 2:
            break
    return rotation


def _log_ratio(whole: Array, blocks: list[Array]) -> float:
    return float(sum(np.linalg.slogdet(b)[1] for b in blocks) - np.linalg.slogdet(whole)[1]) / 2
