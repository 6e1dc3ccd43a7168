"""A continuous law whose log odds is interpolated in a coordinate that spans the whole line."""

from abc import abstractmethod

import numpy as np

from hdlss_sim.laws.law import Array, Law, log_logistic_density
from hdlss_sim.laws.table import OddsTable


class TabulatedLaw(Law):
    """A subclass gives the table and the increasing map from its support to the coordinate y."""

    @property
    @abstractmethod
    def _table(self) -> OddsTable: ...

    @abstractmethod
    def _coordinate(self, x: Array) -> Array:
        """y at a point of the support."""

    @abstractmethod
    def _position(self, y: Array) -> Array:
        """The inverse of `_coordinate`."""

    @abstractmethod
    def _log_jacobian(self, x: Array) -> Array:
        """log(dy / dx)."""

    @abstractmethod
    def _density_at(self, side: int) -> float:
        """The limit of the density at the lower (-1) or upper (1) end of the support."""

    def _log_odds(self, x: Array) -> Array:
        return self._table.log_odds(self._coordinate(np.clip(x, *self.support())))

    def _quantile(self, log_odds: Array) -> Array:
        return np.clip(self._position(self._table.coordinate(log_odds)), *self.support())

    def _logpdf(self, x: Array) -> Array:
        lower, upper = self.support()
        y = self._coordinate(np.clip(x, lower, upper))
        density = log_logistic_density(self._table.log_odds(y)) + self._table.log_slope(y)
        density += self._log_jacobian(x)
        density[(x < lower) | (x > upper)] = -np.inf
        for side, end in ((-1, lower), (1, upper)):
            if (there := x == end).any():
                density[there] = np.log(self._density_at(side))
        return density


def log_ratio(x: Array, reference: float) -> Array:
    """log(x / reference), with small relative error near `reference` and no overflow far away."""
    near = (x > reference / 2) & (x < reference * 2)
    return np.where(near, np.log1p((x - reference) / reference), np.log(x) - np.log(reference))


def times_exp(reference: float, y: Array) -> Array:
    """The inverse of `log_ratio`."""
    return np.where(np.abs(y) < 0.5, reference + reference * np.expm1(y), reference * np.exp(y))
