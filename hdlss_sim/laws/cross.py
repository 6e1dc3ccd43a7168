"""The singular values of X'Y / n for white, independent X and Y: their bulk and its upper edge.

With p = d_x / n and q = d_y / n, everything follows from x(z) = (1 + z)(z + p)(z + q) / z, which
inverts the moment function of the squared singular values. docs/cross-covariance.md derives it.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hdlss_sim.laws.law import Array, expit
from hdlss_sim.laws.numerics.quadrature import integrated_log_odds
from hdlss_sim.laws.parameters import above, correction, positive
from hdlss_sim.laws.tabulated import BetweenEdges


class Sizes(NamedTuple):
    """1, p and q in increasing order, since x(z) is symmetric in them."""

    a: float
    b: float
    c: float

    @classmethod
    def of(cls, *sizes: float) -> "Sizes":
        return cls(*sorted(sizes))

    def x(self, z: float) -> float:
        return (z + self.a) / z * (z + self.b) * (z + self.c)

    def log_slope(self, z: float) -> float:
        """x'(z) / x(z)."""
        return 1 / (z + self.b) + 1 / (z + self.c) - self.a / (z * (z + self.a))

    @property
    def turn(self) -> float:
        """The z > 0 at which x is least: the root of 2 z^3 + (a + b + c) z^2 = a b c."""
        total, product = sum(self), math.prod(self)
        z = min(math.sqrt(product / total), math.cbrt(product / 2))
        for _ in range(8):  # Newton's method, from above and within a factor of sqrt(2)
            z -= (2 * z + total - product / z / z) * z / (6 * z + 2 * total)
        return z

    def squared_value(self, eta: float) -> float:
        """x(z) at z = -(c + eta). Inside the bulk, this z is the real root of the cubic."""
        return eta / (eta + self.c) * (eta + (self.c - self.a)) * (eta + (self.c - self.b))

    @property
    def roots(self) -> tuple[float, float, float]:
        """The eta at which the other two roots meet: one is at most 0, then the two edges."""
        a, b, c = self
        last = 2 * self.turn + a + b
        product = c * (b - a) ** 2 / last
        half_sum = ((a + b) * ((c - a) + (c - b)) - product) / last / 2
        depth = half_sum + math.sqrt(half_sum**2 + product)
        return -depth, product / depth if product else 0.0, last


@dataclass(frozen=True, repr=False)
class CrossSpectrum(BetweenEdges):
    """The density is explicit in the eta of `Sizes`, which increases with the singular value."""

    ratio_x: float
    ratio_y: float

    def __repr__(self) -> str:
        return f"cross_spectrum(ratio_x={self.ratio_x:.15g}, ratio_y={self.ratio_y:.15g})"

    @property
    def edges(self) -> tuple[float, float]:
        return self.support()

    @cached_property
    def _sizes(self) -> Sizes:
        return Sizes.of(1.0, self.ratio_x, self.ratio_y)

    def _density_at(self, side: int) -> float:
        (a, _, c), (outside, _, last) = self._sizes, self._sizes.roots
        if side > 0 or self.lower:
            return 0.0
        return math.sqrt(-outside * last) / (math.pi * a * (c - a)) if c > a else math.inf

    def exact_log_odds(self, y: Array) -> Array:
        (a, b, c), (outside, first, last) = self._sizes, self._sizes.roots

        def density(left: Array, right: Array) -> Array:
            eta = first + (last - first) * left
            slope = 1 / eta + 1 / (eta + (c - b)) + a / (eta + (c - a)) / (eta + c)
            return np.sqrt(left * right * (eta - outside) / (eta + c)) * slope

        def rise(eta: Array, step: Array) -> Array:
            """How much the log of the singular value grows from eta to eta + step."""
            logs = [np.log1p(step / (eta + shift)) for shift in (0, c - b, c - a, c)]
            return (logs[0] + logs[1] + (logs[2] - logs[3])) / 2

        # Bisect for the logit of eta's position at which the singular value's is y.
        low, step = np.full_like(y, -512.0), 512.0
        with np.errstate(divide="ignore"):
            for _ in range(62):
                below, rest = ((last - first) * expit(side * (low + step)) for side in (1, -1))
                odds = -np.expm1(-rise(np.full_like(y, first), below))
                low += step * (odds < np.exp(y) * np.expm1(rise(first + below, rest)))
                step /= 2
        return integrated_log_odds(density, low)


def cross_spectrum(ratio_x: float, ratio_y: float) -> CrossSpectrum:
    """Limit law of the non-zero singular values of X'Y / n, for white and independent X and Y.

    Their squares t have the density |Im z| / (pi t min(1, p, q)), where z is a complex root of
    (1 + z)(z + p)(z + q) = t z. It is derived in docs/cross-covariance.md.

    Parameters
    ----------
    ratio_x, ratio_y : p = d_x / n and q = d_y / n.

    Returns
    -------
    A frozen law, with `edges`.

    >>> [round(edge**2, 6) for edge in cross_spectrum(1, 1).edges]
    [0.0, 6.75]
    """
    p, q = positive("ratio_x", ratio_x), positive("ratio_y", ratio_y)
    sizes = Sizes.of(1.0, p, q)
    lower, upper = (math.sqrt(sizes.squared_value(eta)) for eta in sizes.roots[1:])
    law = CrossSpectrum(lower, upper, p, q)
    law.require_width(repr(law))
    return law


def _soft_edge(n: float, d_x: float, d_y: float, beta: float) -> tuple[float, float]:
    named = {"n": n, "d_x": d_x, "d_y": d_y}
    sizes = Sizes.of(*(above(name, size, correction(beta)) / n for name, size in named.items()))
    (a, b, c), z = sizes, sizes.turn
    bend = a * (2 * z + a) / (z * (z + a)) ** 2 - (z + b) ** -2 - (z + c) ** -2
    return sizes.x(z), sizes.x(z) * math.cbrt(bend / 2 / n / n)


def cross_center(n: float, d_x: float, d_y: float, beta: float = 1) -> float:
    """Centring of the square of the largest singular value of X'Y / n, for independent X and Y.

    It is derived in docs/cross-covariance.md.

    Parameters
    ----------
    n : the number of rows. For centred data pass n - 1, and divide X'Y by that too.
    d_x, d_y : the numbers of columns, which are white.
    beta : 1 for real data; 2 for complex, with E|z|^2 = 1.

    Returns
    -------
    The squared upper edge of `cross_spectrum`, after taking 1/2 from each size for real data.
    The squared value less this, over `cross_scale`, is near `tracy_widom(beta)`.

    >>> round(cross_center(100, 100, 100, beta=2), 6)
    6.75
    """
    return _soft_edge(n, d_x, d_y, beta)[0]


def cross_scale(n: float, d_x: float, d_y: float, beta: float = 1) -> float:
    """Scaling of the square of the largest singular value of X'Y / n, for independent X and Y.

    `cross_center`, with its parameters, times (L / 2)^(1/3) n^(-2/3). L is the second derivative
    of log x(z) where x is least.

    >>> round(cross_scale(100, 100, 100, beta=2), 4)
    0.3448
    """
    return _soft_edge(n, d_x, d_y, beta)[1]
