"""The probability that every root of an ensemble lies below a point.

Let f_j be the weight times a polynomial of degree j. For complex data the probability is a ratio
of determinants of the integrals of f_j f_k (Andreief's identity). For real data it is a ratio of
Pfaffians of the matrices T[j, k], the double integral of sign(x' - x) f_j(x) f_k(x') (de Bruijn's
identity); for an odd number of roots the integrals of the f_j border T. The choice of polynomials
only rescales either, and orthonormal ones make it well conditioned.
"""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hdlss_sim.laws.law import Array
from hdlss_sim.laws.numerics.ensemble import AngleGrid, Ensemble
from hdlss_sim.laws.numerics.quadrature import gauss_legendre

_TAIL_NODES = 80
_LINEAR_BELOW = -60.0  # where the log of the tail's size is below this, sf is a power of that size


class Recurrence:
    """Weighted polynomials at nodes. Each node has a log scale, since the weight can underflow."""

    def __init__(self, points: Array, log_weights: Array) -> None:
        self.points, self.log_scale = points, log_weights.copy()
        self.previous, self.current = np.zeros_like(points), np.ones_like(points)

    def advance(self, diagonal: float, norm: float) -> None:
        """Divide the current function by its `norm`, and form the next."""
        unit = self.current / norm
        following = (self.points - diagonal) * unit - norm * self.previous
        scale = np.abs(following) + np.abs(unit)
        self.previous, self.current = unit / scale, following / scale
        self.log_scale += np.log(scale)


class Basis(NamedTuple):
    """The orthonormal functions of a panel: their recurrence, and their values as rows."""

    panel: AngleGrid
    diagonals: Array
    norms: Array
    values: Array


def _sign_kernel(count: int) -> Array:
    """The superdiagonal of sign(x' - x) in the orthonormal Legendre basis, where it is banded."""
    degrees = np.arange(count - 1)
    return 2 / np.sqrt((2 * degrees + 1) * (2 * degrees + 3))


def _basis(ensemble: Ensemble, anchor: float, below: float, above: float) -> Basis:
    """Stieltjes's procedure, for polynomials in the offset of x from the anchor."""
    size, count = ensemble.size, 16 * math.ceil(ensemble.padded_size / 8 + 1)
    panel, transform = ensemble.panel(anchor, below, above, count), gauss_legendre(count)[1]
    points = ensemble.mode.moved(anchor).offset(panel.steps)
    recurrence = Recurrence(points, panel.log_shape + np.log(transform[:, 0]))
    values, diagonals, norms = np.empty((size, count)), np.empty(size), np.empty(size)
    for j in range(size):
        row = recurrence.current * np.exp(np.maximum(recurrence.log_scale, -300))
        norms[j] = math.sqrt(row @ row)
        values[j] = row / norms[j]
        diagonals[j] = (points * values[j]) @ values[j]
        recurrence.advance(diagonals[j], norms[j])
    return Basis(panel, diagonals, norms, values)


def _skew_matrix(basis: Basis) -> tuple[Array, Array]:
    """The integrals of the functions, and the bordered matrix T."""
    size, count = basis.values.shape
    legendre = np.pad(basis.values @ gauss_legendre(count)[1], ((0, size % 2), (0, 0)))
    integrals = math.sqrt(2) * legendre[:, 0]
    half = (legendre[:, :-1] * _sign_kernel(count)) @ legendre[:, 1:].T
    if size % 2:
        half[:, -1] = integrals
        integrals[-1] = -1  # with this entry the border follows the same update as the rest
    return integrals, half - half.T


def _log_determinant_near_identity(matrix: Array) -> float:
    """log det(I - matrix), with small relative error when the matrix is small."""
    if np.linalg.norm(matrix) > 0.01:
        return float(np.linalg.slogdet(np.eye(len(matrix)) - matrix)[1])
    powers = [matrix]
    for _ in range(3):
        powers.append(powers[-1] @ matrix)
    traces = [np.trace(power) for power in powers]
    traces += [np.vdot(powers[-1].T, power) for power in powers]
    return -sum(trace / order for order, trace in enumerate(traces, 1))


class LargestRoot(ABC):
    """The log odds of the largest root, at coordinates y of the ensemble."""

    beta: int

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble, zero = ensemble, np.zeros(1)
        below, above = ensemble.mirrored.reach_above(zero), ensemble.reach_above(zero)
        self._whole = _basis(ensemble, 0.0, below.item(), above.item())

    @abstractmethod
    def _log_ratio(self, part: Basis) -> float:
        """The log cdf, were the polynomials of `part` scaled like those of the whole support."""

    @abstractmethod
    def _log_cdf_without(self, tail: Array) -> float:
        """The log cdf, from the Legendre coefficients of the whole basis above the point."""

    @cached_property
    def switch(self) -> float:
        """A point of the left flank. Each side of it has the method that is accurate there."""
        y = np.array([self.ensemble.edge - self.ensemble.edge_scale])
        while self._upper(y.item(), self.ensemble.reach_above(y).item()) > -2.5:
            y -= self.ensemble.edge_scale / 2
        return y.item()

    def log_odds(self, y: Array) -> Array:
        result, left = np.empty_like(y), y < self.switch
        for side, method, reach in (
            (left, self._lower, self.ensemble.reach_below),
            (~left, self._upper, self.ensemble.reach_above),
        ):
            if side.any():
                result[side] = list(map(method, y[side], reach(y[side])))
        return result

    def _lower(self, y: float, reach: float) -> float:
        """With polynomials that are orthonormal below y, so that a tiny cdf loses no digits."""
        part, whole, size = _basis(self.ensemble, y, reach, 0.0), self._whole, self.ensemble.size
        ratios, mode = part.norms / whole.norms, self.ensemble.mode
        ratios[1:] *= math.prod(mode.moved(y)) / math.prod(mode)  # the two units of the offset
        leading = np.log(ratios)
        leading[0] += part.panel.log_unit_over(whole.panel, self.beta)
        log_cdf = self._log_ratio(part) + self.beta * float(np.arange(size, 0, -1) @ leading)
        return log_cdf - math.log1p(-math.exp(log_cdf))

    def _upper(self, y: float, reach: float) -> float:
        """Take the part above y from the whole matrix: an update of low rank."""
        legendre, log_size = self._tail_functions(y, reach)
        shown = max(log_size, _LINEAR_BELOW)
        log_cdf = self._log_cdf_without(legendre * math.exp(shown))
        return log_cdf - math.log(-math.expm1(log_cdf)) - self.beta * (log_size - shown)

    def _tail_functions(self, y: float, reach: float) -> tuple[Array, float]:
        """The Legendre coefficients of the whole basis above y, and the log of a common factor."""
        whole, transform = self._whole, gauss_legendre(_TAIL_NODES)[1]
        panel = self.ensemble.panel(y, 0.0, reach, _TAIL_NODES)
        points = self.ensemble.mode.offset(y + panel.steps)
        recurrence = Recurrence(points, panel.log_shape + np.log(transform[:, 0]))
        values = np.empty((self.ensemble.size, _TAIL_NODES))
        log_scales = np.empty_like(values)
        for j, (diagonal, norm) in enumerate(zip(whole.diagonals, whole.norms, strict=True)):
            values[j], log_scales[j] = recurrence.current / norm, recurrence.log_scale
            recurrence.advance(diagonal, norm)
        top = log_scales.max()
        values *= np.exp(np.maximum(log_scales - top, -120))
        largest = np.abs(values).max()
        log_size = top + math.log(largest) + panel.log_unit_over(whole.panel, self.beta)
        return values / largest @ transform, log_size


class RealRoot(LargestRoot):
    beta = 1

    def __init__(self, ensemble: Ensemble) -> None:
        super().__init__(ensemble)
        self._integrals, matrix = _skew_matrix(self._whole)
        self._inverse, self._log_determinant = np.linalg.inv(matrix), np.linalg.slogdet(matrix)[1]
        kernel = np.diag([math.sqrt(2), *_sign_kernel(_TAIL_NODES)], 1)
        self._kernel = kernel - kernel.T

    def _log_ratio(self, part: Basis) -> float:
        return (np.linalg.slogdet(_skew_matrix(part)[1])[1] - self._log_determinant) / 2

    def _log_cdf_without(self, tail: Array) -> float:
        factors = np.column_stack([self._integrals, np.pad(tail, ((0, len(tail) % 2), (0, 0)))])
        inner = factors.T @ self._inverse @ factors
        return _log_determinant_near_identity(self._kernel @ (inner - inner.T) / 2) / 2


class ComplexRoot(LargestRoot):
    beta = 2

    def _log_ratio(self, part: Basis) -> float:
        return 0.0  # both matrices are the identity

    def _log_cdf_without(self, tail: Array) -> float:
        return _log_determinant_near_identity(tail.T @ tail)
