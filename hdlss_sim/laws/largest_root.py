"""The exact laws of the largest root of a real Wishart and of a double Wishart matrix."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hdlss_sim.errors import InputError
from hdlss_sim.laws.ensemble import Ensemble
from hdlss_sim.laws.law import Array
from hdlss_sim.laws.parameters import whole
from hdlss_sim.laws.pfaffian import Pfaffian
from hdlss_sim.laws.table import OddsTable
from hdlss_sim.laws.tabulated import TabulatedLaw, log_ratio, times_exp

MOST_ROOTS = 1000

# Scaled double Wishart roots tend to Wishart eigenvalues as b grows, with an error of order 1 / b.
_WISHART_B = 1e100


@lru_cache(maxsize=32)
def _table(ensemble: Ensemble) -> OddsTable:
    wishart = ensemble.b == _WISHART_B
    tilt = 0.0 if wishart else math.log(ensemble.b / ensemble.a)
    with np.errstate(all="ignore"):
        pfaffian = Pfaffian(ensemble)
        return OddsTable(
            pfaffian.log_odds,
            center=pfaffian.switch,
            width=3 * ensemble.edge_scale,
            reach=(min(tilt, 0) - 80, max(tilt, 0) + 50),
            exponential=wishart,
            noise=2e-16 * ensemble.size**2,  # the determinant has about size^2 / 2 factors of x
        )


def _density_at_end(table: OddsTable, side: int, power: float, unit: float) -> float:
    """At an end whose tail is proportional to distance^power, with distance = unit exp(-|y|)."""
    if power != 1:
        return math.inf if power < 1 else 0.0
    far = 100.0
    return math.exp(far - abs(table.log_odds(np.array([side * far])).item())) / unit


@dataclass(frozen=True, repr=False)
class WishartLargestRoot(TabulatedLaw):
    n: int
    p: int

    def __repr__(self) -> str:
        return f"wishart_largest_root(n={self.n}, p={self.p})"

    def support(self) -> tuple[float, float]:
        return 0.0, math.inf

    @property
    def _mode(self) -> float:
        return abs(self.n - self.p) + 1.0

    @property
    def _table(self) -> OddsTable:
        return _table(Ensemble(min(self.n, self.p), self._mode / 2, _WISHART_B))

    def _coordinate(self, x: Array) -> Array:
        return log_ratio(x, self._mode)

    def _position(self, y: Array) -> Array:
        return times_exp(self._mode, y)

    def _log_jacobian(self, x: Array) -> Array:
        return -np.log(x)

    def _density_at(self, side: int) -> float:
        if side > 0:
            return 0.0
        return _density_at_end(self._table, side, self.n * self.p / 2, self._mode)


@dataclass(frozen=True, repr=False)
class JacobiLargestRoot(TabulatedLaw):
    p: int
    q: int
    n: int

    def __repr__(self) -> str:
        return f"jacobi_largest_root(p={self.p}, q={self.q}, n={self.n})"

    def support(self) -> tuple[float, float]:
        return 0.0, 1.0

    @property
    def _ensemble(self) -> Ensemble:
        p, q, n = self.p, self.q, self.n
        return Ensemble(min(p, q), (abs(q - p) + 1) / 2, (n - p - q + 1) / 2)

    @property
    def _odds(self) -> float:
        return self._ensemble.a / self._ensemble.b

    @property
    def _table(self) -> OddsTable:
        return _table(self._ensemble)

    def _coordinate(self, x: Array) -> Array:
        return log_ratio(x / (1 - x), self._odds)

    def _position(self, y: Array) -> Array:
        odds = times_exp(self._odds, y)
        return np.where(odds < 1, odds / (1 + odds), 1 - 1 / (1 + odds))

    def _log_jacobian(self, x: Array) -> Array:
        return -np.log(x) - np.log1p(-x)

    def _density_at(self, side: int) -> float:
        power = self._ensemble.b if side > 0 else self.p * self.q / 2
        return _density_at_end(self._table, side, power, self._odds**-side)


def _check_count(names: str, count: int) -> None:
    if count > MOST_ROOTS:
        raise InputError(
            f"the exact law needs min({names}) to be at most {MOST_ROOTS}, not {count}. "
            "Use tracy_widom(1) with the centring and scaling constants."
        )


def wishart_largest_root(n: float, p: float) -> WishartLargestRoot:
    """Exact law of the largest eigenvalue of W_p(n, I), n times the sample covariance's.

    p may be above or below n. The smaller may be up to 1,000 and the larger up to 1e15.
    """
    n, p = whole("n", n), whole("p", p)
    _check_count("n, p", min(n, p))
    return WishartLargestRoot(n, p)


def jacobi_largest_root(p: float, q: float, n: float) -> JacobiLargestRoot:
    """Exact law of the largest root of det(A - u (A + B)), A ~ W_p(q) and B ~ W_p(n - q).

    That is the largest squared canonical correlation of independent n x p and n x q normal data;
    pass n - 1 for centred data. p may be above or below q. The smaller may be up to 1,000, and
    p + q <= n <= 1e15.
    """
    p, q, n = whole("p", p), whole("q", q), whole("n", n)
    if p + q > n:
        raise InputError(
            f"p + q = {p + q} is above n = {n}, so the largest root is exactly 1. "
            "The law needs p + q <= n."
        )
    _check_count("p, q", min(p, q))
    return JacobiLargestRoot(p, q, n)
