"""The interface of a frozen law, derived from the log odds of its distribution function.

The log odds, log(cdf / sf), is one smooth increasing function from which both tails follow with
small *relative* error, and from which no probability outside [0, 1] can come.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdlss_sim.errors import InputError

Array: TypeAlias = NDArray[np.float64]
Values: TypeAlias = Any  # an array for an array, a NumPy float for a number

_CHUNK = 2**14  # intermediate arrays of this length stay in the processor's cache


def elementwise(function: Callable[[Array], Array], values: ArrayLike) -> Values:
    """Apply `function` to flat chunks of `values`. Infinities and NaN arise without warnings."""
    values = np.asarray(values, dtype=float)
    flat = values.ravel()
    result = np.empty(flat.size)
    with np.errstate(all="ignore"):
        for start in range(0, flat.size, _CHUNK):
            result[start : start + _CHUNK] = function(flat[start : start + _CHUNK])
    return result.reshape(values.shape)[()]


def expit(log_odds: Array) -> Array:
    return 1 / (1 + np.exp(-log_odds))


def log_expit(log_odds: Array) -> Array:
    return np.minimum(log_odds, 0) - np.log1p(np.exp(-np.abs(log_odds)))


def log_logistic_density(log_odds: Array) -> Array:
    """log(cdf sf), which times the slope of the log odds is the pdf."""
    size = np.abs(log_odds)
    return -size - 2 * np.log1p(np.exp(-size))


def logit(probability: Array) -> Array:
    """The log odds; NaN outside [0, 1]."""
    return np.log(probability / (1 - probability))


class Law(ABC):
    """A frozen distribution with the methods of SciPy's.

    `atoms` lists the (location, mass) of each point mass. The cdf includes them and is
    right-continuous; the pdf is the density of the rest.
    """

    simulated = 0  # the number of draws behind a law that is not exact

    @abstractmethod
    def support(self) -> tuple[float, float]:
        """The ends of the smallest interval that holds all of the probability."""

    @abstractmethod
    def _log_odds(self, x: Array) -> Array:
        """log(cdf / sf) for any x, NaN and infinities included."""

    @abstractmethod
    def _logpdf(self, x: Array) -> Array:
        """The log density for any x."""

    @abstractmethod
    def _quantile(self, log_odds: Array) -> Array:
        """The inverse of `_log_odds`, which takes -inf and inf to the ends of the support."""

    @property
    def atoms(self) -> tuple[tuple[float, float], ...]:
        return ()

    def pdf(self, x: ArrayLike) -> Values:
        return elementwise(lambda x: np.exp(self._logpdf(x)), x)

    def logpdf(self, x: ArrayLike) -> Values:
        return elementwise(self._logpdf, x)

    def cdf(self, x: ArrayLike) -> Values:
        """P(X <= x)."""
        return elementwise(lambda x: expit(self._log_odds(x)), x)

    def sf(self, x: ArrayLike) -> Values:
        """P(X > x), accurate where 1 - cdf is not."""
        return elementwise(lambda x: expit(-self._log_odds(x)), x)

    def logcdf(self, x: ArrayLike) -> Values:
        return elementwise(lambda x: log_expit(self._log_odds(x)), x)

    def logsf(self, x: ArrayLike) -> Values:
        return elementwise(lambda x: log_expit(-self._log_odds(x)), x)

    def ppf(self, q: ArrayLike) -> Values:
        """The smallest x with cdf(x) >= q; NaN for a q outside [0, 1]."""
        return elementwise(lambda q: self._quantile(logit(q)), q)

    def isf(self, q: ArrayLike) -> Values:
        """The smallest x with sf(x) <= q; NaN for a q outside [0, 1]."""
        return elementwise(lambda q: self._quantile(-logit(q)), q)

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Values:
        """Draws by inversion. `random_state` is a seed, a Generator or a RandomState."""
        if not isinstance(random_state, np.random.RandomState):
            random_state = np.random.default_rng(random_state)
        return elementwise(self._quantile, random_state.logistic(size=size))

    def median(self) -> float:
        return float(self.ppf(0.5))

    def interval(self, confidence: ArrayLike) -> tuple[Values, Values]:
        """The interval with probability `confidence` that leaves equal tails."""
        tail = (1 - np.asarray(confidence, dtype=float)) / 2
        if np.any((tail < 0) | (tail > 0.5)):
            raise InputError(f"confidence must be from 0 to 1, not {confidence!r}.")
        return self.ppf(tail), self.isf(tail)

    def mean(self) -> float:
        median = self.median()
        return median + self._moment_about(median, 1)

    def var(self) -> float:
        return self._moment_about(self.mean(), 2)

    def std(self) -> float:
        return float(np.sqrt(self.var()))

    def _moment_about(self, point: float, order: int) -> float:
        """The trapezoidal rule in the log odds, in which it converges geometrically."""
        log_odds = np.arange(-48, 48, 0.25)
        weights = np.exp(log_logistic_density(log_odds))
        powers = (elementwise(self._quantile, log_odds) - point) ** order
        return float(np.average(powers, weights=weights))
