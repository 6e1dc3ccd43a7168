"""Eigenvalues and canonical roots of data matrices, and what any draw offers in their place."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from hdlss_sim.models.decompositions.batches import adjoint, lazy, unit
from hdlss_sim.models.decompositions.singular import Decomposition


class Ranked(Protocol):
    """Descending values, counted from 1. `value(k)` is quicker than `values` for small k."""

    @property
    def values(self) -> np.ndarray:
        """All that are not zero by the shape alone: (replications, rank)."""

    def value(self, k: int) -> np.ndarray: ...

    def smallest(self) -> np.ndarray:
        return self.values[:, -1]


class WithTotal(Ranked, Protocol):
    def total(self, skip: int = 0) -> np.ndarray:
        """The sum of the values after the first `skip`, without cancellation."""


class WithVectors(Ranked, Protocol):
    def vectors(self, k: int) -> tuple[np.ndarray, ...]:
        """Unit vectors for X, then for Y: the signal coordinates, then the noise in any basis."""


@dataclass(eq=False)
class Eigenvalues:
    """Of X'X / n."""

    svd: Decomposition
    n: int

    @lazy
    def values(self) -> np.ndarray:
        return self.svd.values**2 / self.n

    def value(self, k: int) -> np.ndarray:
        return self.svd.value(k) ** 2 / self.n

    def smallest(self) -> np.ndarray:
        """The smallest that is not 0, since signs can give a singular sample."""
        return np.where(self.values == 0, np.inf, self.values).min(axis=1)

    def total(self, skip: int = 0) -> np.ndarray:
        return self.svd.energy(skip) / self.n


@dataclass(eq=False)
class Roots(WithVectors):
    """Squared canonical correlations: the squared cosines between the spans of X and of Y."""

    x: np.ndarray
    y: np.ndarray
    well_conditioned: bool

    @lazy
    def values(self) -> np.ndarray:
        roots = np.minimum(self._cosines[0].values ** 2, 1)
        roots[:, : max(self.x.shape[2] + self.y.shape[2] - self.x.shape[1], 0)] = 1
        return roots

    def value(self, k: int) -> np.ndarray:
        return np.minimum(self._cosines[0].value(k) ** 2, 1)

    def vectors(self, k: int) -> tuple[np.ndarray, ...]:
        """The canonical weights."""
        cosines, *triangles = self._cosines
        pairs = zip(triangles, cosines.vectors(k), strict=True)
        return tuple(unit(np.linalg.solve(r, v[:, :, None])[:, :, 0]) for r, v in pairs)

    @lazy
    def _cosines(self) -> tuple[Decomposition, np.ndarray, np.ndarray]:
        """The inner products of the two Q, and each R, for X = Q R and likewise Y."""
        x, y = self.x, self.y
        if self.well_conditioned:
            left, right = (np.linalg.cholesky(adjoint(side) @ side) for side in (x, y))
            cosines = np.linalg.solve(left, adjoint(np.linalg.solve(right, adjoint(y) @ x)))
            left, right = adjoint(left), adjoint(right)
        else:
            (x, left), (y, right) = _factored(x), _factored(y)
            cosines = adjoint(x) @ y
        return Decomposition(cosines, min(cosines.shape[1:])), left, right


def _factored(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    basis, triangle = np.linalg.qr(columns)
    pivots = np.abs(np.diagonal(triangle, axis1=1, axis2=2))
    if (pivots <= 1e-11 * np.abs(triangle).max(axis=1)).any():
        raise ValueError("the columns of X or Y are collinear, so the roots are not defined")
    return basis, triangle
