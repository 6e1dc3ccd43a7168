"""A law that is known only through draws."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hdlss_sim.formulas.distributions.protocol import Atoms
from hdlss_sim.formulas.distributions.steps import snap

_CHUNK = 2**16
_STREAM = 0x6C6177  # keeps these draws apart from any others made from the same seed


def reference_size(replications: int) -> int:
    """Draws enough that their own noise adds 1% to a sample's, or 5% where that would be slow."""
    return max(10**4, min(50 * replications, 10**6), min(10 * replications, 10**7))


@dataclass(frozen=True)
class Simulated:
    """The law of `simulated` draws of `draw(rng, shape)`, made from `seed` when first needed."""

    draw: Callable[[np.random.Generator, Any], np.ndarray]
    simulated: int
    seed: int

    @cached_property
    def ordered(self) -> np.ndarray:
        rng = np.random.Generator(np.random.SFC64([_STREAM, self.seed]))
        draws = np.empty(self.simulated)
        for start in range(0, self.simulated, _CHUNK):
            part = draws[start : start + _CHUNK]
            part[:] = self.draw(rng, len(part))
        draws.sort()
        snap(draws, _heavy(draws))  # rounding can split one atom into several
        return draws

    @cached_property
    def atoms(self) -> Atoms:
        return _heavy(self.ordered)

    def support(self) -> tuple[float, float]:
        return float(self.ordered[0]), float(self.ordered[-1])

    def cdf(self, x: Any) -> Any:
        if not np.size(x):  # a formula is tried on no replications before a run
            return x
        share = self.ordered.searchsorted(x, "right") / self.simulated
        return np.where(np.isnan(x), np.nan, share)[()]

    def sf(self, x: Any) -> Any:
        return 1 - self.cdf(x)

    def ppf(self, q: Any) -> Any:
        valid = np.greater_equal(q, 0) & np.less_equal(q, 1)
        rank = np.ceil(np.where(valid, q, 0) * self.simulated)
        return np.where(valid, self._draw(rank), np.nan)[()]

    def isf(self, q: Any) -> Any:
        return self.ppf(np.subtract(1, q))

    def below(self, q: Any) -> Any:
        """The last draw with a share of at most q up to it; -inf if there is none."""
        rank = np.floor(q * self.simulated)
        return np.where(rank < 1, -np.inf, self._draw(rank))

    def above(self, q: Any) -> Any:
        """The first draw with a share of at least q under it; inf if there is none."""
        rank = np.ceil(q * self.simulated) + 1
        return np.where(rank > self.simulated, np.inf, self._draw(rank))

    def pdf(self, x: Any) -> Any:
        """The share of the draws, atoms apart, in a window about x, over the window's width."""
        low, high = self.support()
        reach = (
            float(np.diff(self.ppf([0.05, 0.95]))[0] or high - low or 1) * self.simulated**-0.2 / 3
        )
        x = np.asarray(x, dtype=np.float64)
        left, right = np.clip(x - reach, low, high), np.clip(x + reach, low, high)
        share = self.cdf(right) - self.cdf(left)
        for place, mass in self.atoms:
            share = share - mass * ((left < place) & (place <= right))
        width = np.where(right > left, right - left, np.inf)
        return np.where((x < low) | (x > high), 0.0, np.maximum(share, 0) / width)[()]

    def rvs(self, size: Any = None, random_state: Any = None) -> Any:
        """Fresh draws of the formula."""
        return self.draw(np.random.default_rng(random_state), () if size is None else size)[()]

    def _draw(self, rank: Any) -> Any:
        return self.ordered[np.clip(rank, 1, self.simulated).astype(np.intp) - 1]


def _heavy(ordered: np.ndarray) -> Atoms:
    """The values that hold at least a thousandth of the draws."""
    run = len(ordered) // 1000
    places = np.unique(ordered[:: run // 2])
    counts = ordered.searchsorted(places, "right") - ordered.searchsorted(places)
    pairs = zip(places.tolist(), counts.tolist(), strict=True)
    return tuple((place, count / len(ordered)) for place, count in pairs if count >= run)
