"""The course of a gap along a series: whether it has fallen or stalled, and at what rate."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hdlss_sim.checks.estimates import NORMAL_POINT
from hdlss_sim.checks.gaps import Gap
from hdlss_sim.checks.measurement import Measurement

WIDE = 100  # a range of x over which a gap is expected to have passed any hump
SATURATED = 0.9  # a distance this near to 1 no longer shows an approach


@dataclass(frozen=True)
class Rate:
    """The fitted line `distance = coefficient * x ** exponent`, from `points` cells."""

    exponent: float
    error: float
    coefficient: float
    points: int


def default_slowest(x: float) -> float:
    """1 / sqrt(log(x)), which is taken to be 1 below x = e."""
    return 1 / math.sqrt(math.log(max(x, math.e)))


@dataclass(frozen=True)
class Course:
    """The gaps at the rising values `x`. Every comparison is of an earlier cell with the last.

    `slowest` is the slowest rate of convergence allowed for, at each x, and a difference is
    significant at `z` standard errors. With `humps`, a short stretch is given more room.
    """

    x: Sequence[float]
    gaps: Sequence[Gap]
    slowest: Sequence[float]
    z: float
    humps: bool = False

    @cached_property
    def time(self) -> list[float]:
        return [math.log(x) for x in self.x] if self.x[0] > 0 else list(self.x)

    @property
    def middle(self) -> int:
        """The cell at which the later half of the sweep starts."""
        half = self.time[0] + 0.501 * (self.time[-1] - self.time[0])
        return max(cell for cell, time in enumerate(self.time) if time <= half)

    def allowed(self, cell: int) -> float:
        """The part of this cell's gap that the slowest rate leaves at the last."""
        part = self.slowest[-1] / self.slowest[cell]
        if self.humps and self.x[cell] > 0:
            part *= math.sqrt(max(WIDE * self.x[cell] / self.x[-1], 1))
        return part

    def excess(self, cell: int, part: float) -> float:
        """The standard errors by which the last gap exceeds `part` of this cell's."""
        gap, last = self.gaps[cell], self.gaps[-1]
        error = math.hypot(last.error, part * gap.error)
        return (last.size - part * gap.size) / error if error else 0.0

    def fallen_from(self, first: int = 0) -> int | None:
        """The latest cell, from `first` on, since which the gap has fallen significantly."""
        cells = range(first, len(self.x) - 1)
        return max((cell for cell in cells if self.excess(cell, 1) < -self.z), default=None)

    def outpaced_from(self, first: int) -> int:
        """The latest cell since which the gap has fallen significantly faster than `slowest`."""
        parts = ((cell, self.slowest[-1] / self.slowest[cell]) for cell in range(len(self.x) - 1))
        return max([first, *(cell for cell, part in parts if self.excess(cell, part) < -self.z)])

    def lag(self, first: int) -> tuple[float, int]:
        """The most standard errors by which the gap is slower than allowed, and from which cell."""
        cells = range(first, len(self.x) - 1)
        return max((self.excess(cell, self.allowed(cell)), cell) for cell in cells)

    def stalled_from(self, first: int) -> int | None:
        """That cell, if the lag is significant."""
        lag, cell = self.lag(first)
        return cell if lag > self.z else None

    def slope(self, start: int, stop: int) -> tuple[float, float]:
        """How fast log(gap) falls against log(log(x)) between two cells, and the error of that."""
        one, other, early, late = (
            self.gaps[start],
            self.gaps[stop],
            self.time[start],
            self.time[stop],
        )
        span = math.log(late / early) if self.x[0] > 1 else late - early
        if not (one.size > 0 and other.size > 0):
            return 0.0, math.inf
        error = math.hypot(one.error / one.size, other.error / other.size)
        return math.log(one.size / other.size) / span, error / span

    def dies_away(self, first: int, fallen: int) -> bool:
        """Whether the slope from `fallen` or later to the end is under half of an earlier one.

        A gap that falls as a power of x or of log(x) keeps its slope, or gains. One that tends to
        more than 0 loses it.
        """
        last = len(self.x) - 1
        # A few of the cells are enough, and keep a dense sweep from being searched for luck.
        early = sorted({*np.linspace(first, last - 1, 8).round().astype(int).tolist(), fallen + 1})
        for start, stop in itertools.combinations(early, 2):
            steep, steep_error = self.slope(start, stop)
            for cell in (cell for cell in early if max(stop, fallen) <= cell < last):
                late, error = self.slope(cell, last)
                doubt = NORMAL_POINT * math.hypot(steep_error / 2, error)
                if steep > 0 and late + doubt < steep / 2:
                    return True
        return False


def fitted_rate(x: Sequence[float], cells: Sequence[Measurement], *, bounded: bool) -> Rate | None:
    """Least squares on log axes, through three or more distances above twice their noise floor.

    A `bounded` distance near 1 says nothing of the rate, and is left out. The error is the larger
    of those from the Monte Carlo noise and from the scatter about the line.
    """
    kept = [
        (math.log(at), math.log(cell.distance), cell.noise_floor / NORMAL_POINT / cell.distance)
        for at, cell in zip(x, cells, strict=True)
        if at > 0 and cell.distance > 2 * cell.noise_floor
        if not (bounded and cell.distance > SATURATED)
    ]
    if len(kept) < 3:
        return None
    time, height, noise = np.array(kept).T
    centred = time - time.mean()
    weights = centred / (centred @ centred)
    exponent = float(weights @ height)
    residuals = height - height.mean() - exponent * centred
    variance = max(
        weights**2 @ noise**2, residuals @ residuals / (len(kept) - 2) * (weights @ weights)
    )
    with np.errstate(over="ignore"):
        coefficient = float(np.exp(height.mean() - exponent * time.mean()))
    return Rate(exponent, math.sqrt(variance), coefficient, len(kept))
