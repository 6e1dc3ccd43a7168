"""The probability that every root of a real ensemble lies below a point.

By de Bruijn's identity it is a ratio of Pfaffians of the matrices T[j, k], the double integral of
sign(x' - x) f_j(x) f_k(x'), where f_j is the weight times a polynomial of degree j. For an odd
number of roots the integrals of the f_j border T. The choice of polynomials only rescales the
Pfaffian, and orthonormal ones make it well conditioned.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hdlss_sim.laws.ensemble import AngleGrid, Ensemble
from hdlss_sim.laws.law import Array
from hdlss_sim.laws.quadrature import gauss_legendre

_TAIL_NODES = 80
_LINEAR_BELOW = -60.0  # where the log of the tail's size is below this, sf is proportional to it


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
    """The orthonormal functions of a panel: their recurrence, integrals and bordered matrix T."""

    panel: AngleGrid
    diagonals: Array
    norms: Array
    integrals: Array
    matrix: Array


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
    values, diagonals, norms = np.zeros((size + size % 2, count)), np.empty(size), np.empty(size)
    for j in range(size):
        row = recurrence.current * np.exp(np.maximum(recurrence.log_scale, -300))
        norms[j] = math.sqrt(row @ row)
        values[j] = row / norms[j]
        diagonals[j] = (points * values[j]) @ values[j]
        recurrence.advance(diagonals[j], norms[j])
    legendre = values @ transform
    integrals = math.sqrt(2) * legendre[:, 0]
    half = (legendre[:, :-1] * _sign_kernel(count)) @ legendre[:, 1:].T
    if size % 2:
        half[:, -1] = integrals
        integrals[-1] = -1  # with this entry the border follows the same update as the rest
    return Basis(panel, diagonals, norms, integrals, half - half.T)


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


class Pfaffian:
    """The log odds of the largest root, at coordinates y of the ensemble."""

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble, zero = ensemble, np.zeros(1)
        below, above = ensemble.mirrored.reach_above(zero), ensemble.reach_above(zero)
        self._whole = _basis(ensemble, 0.0, below.item(), above.item())
        self._inverse = np.linalg.inv(self._whole.matrix)
        self._log_determinant = np.linalg.slogdet(self._whole.matrix)[1]
        kernel = np.diag([math.sqrt(2), *_sign_kernel(_TAIL_NODES)], 1)
        self._kernel = kernel - kernel.T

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
        leading[0] += part.panel.log_unit_over(whole.panel)
        log_cdf = (np.linalg.slogdet(part.matrix)[1] - self._log_determinant) / 2
        log_cdf += np.arange(size, 0, -1) @ leading
        return log_cdf - math.log1p(-math.exp(log_cdf))

    def _upper(self, y: float, reach: float) -> float:
        """Take the part above y from the whole matrix: an update of low rank."""
        legendre, log_size = self._tail_functions(y, reach)
        shown = max(log_size, _LINEAR_BELOW)
        factors = np.column_stack([self._whole.integrals, legendre * math.exp(shown)])
        inner = factors.T @ self._inverse @ factors
        log_cdf = _log_determinant_near_identity(self._kernel @ (inner - inner.T) / 2) / 2
        return log_cdf - math.log(-math.expm1(log_cdf)) - (log_size - shown)

    def _tail_functions(self, y: float, reach: float) -> tuple[Array, float]:
        """The Legendre coefficients of the whole basis above y, and the log of a common factor."""
        whole, transform = self._whole, gauss_legendre(_TAIL_NODES)[1]
        panel = self.ensemble.panel(y, 0.0, reach, _TAIL_NODES)
        points = self.ensemble.mode.offset(y + panel.steps)
        recurrence = Recurrence(points, panel.log_shape + np.log(transform[:, 0]))
        values = np.zeros((len(whole.matrix), _TAIL_NODES))
        log_scales = np.full_like(values, -np.inf)
        for j, (diagonal, norm) in enumerate(zip(whole.diagonals, whole.norms, strict=True)):
            values[j], log_scales[j] = recurrence.current / norm, recurrence.log_scale
            recurrence.advance(diagonal, norm)
        top = log_scales.max()
        values *= np.exp(np.maximum(log_scales - top, -120))
        largest = np.abs(values).max()
        log_size = top + math.log(largest) + panel.log_unit_over(whole.panel)
        return values / largest @ transform, log_size
