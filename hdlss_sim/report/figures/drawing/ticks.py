"""Ticks whose labels never collide, overhang or need an offset in the corner."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, Locator, NullLocator

from hdlss_sim.report.figures.drawing.lettering import points
from hdlss_sim.report.text.markup import for_plain
from hdlss_sim.report.text.numerals import decade_numerals, tick_numerals


class FittedTicks(Locator):
    """The densest round ticks whose labels fit the axis at its present length."""

    axis: Axis

    def __init__(self, name: str, *, whole: bool = False) -> None:
        self.name, self.whole = name, whole
        self.size = points(f"{name}tick.labelsize")
        self.labels: dict[float, str] = {}
        self._view: tuple[float, ...] = ()

    def __call__(self) -> Sequence[float]:
        axes = self.axis.axes
        pixels = axes.bbox.width if self.name == "x" else axes.bbox.height
        low, high = sorted(self.axis.get_view_interval())
        view = (low, high, round(pixels * 72 / axes.figure.dpi), self.axis.get_scale() == "log")
        if view != self._view:
            self._view, self.labels = view, self._choose(*view)
        return list(self.labels)

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        if self.axis.get_scale() != "log":
            return super().nonsingular(v0, v1)
        if not 0 < v0 <= v1 < math.inf:
            return (v1 / 100, v1) if 0 < v1 < math.inf else (1.0, 10.0)
        return (v0, v1) if v1 > v0 * (1 + 1e-9) else (v0 / 2, v1 * 2)

    def _choose(self, low: float, high: float, length: float, log: bool) -> dict[float, str]:
        scaled = math.log if log else float
        stretch = length / (scaled(high) - scaled(low))
        fallback: dict[float, str] = {}
        for ticks, labels in _candidates(low, high, log, self.whole):
            at = np.array([(scaled(tick) - scaled(low)) * stretch for tick in ticks])
            half = np.array([self._extent(label) / 2 for label in labels])
            inside = (at - half > -self.size) & (at + half < length + 0.7 * self.size)
            inside |= self.name == "y"
            chosen = {
                t: label for t, label, keep in zip(ticks, labels, inside, strict=True) if keep
            }
            at, half = at[inside], half[inside]
            if np.all(np.diff(at) >= half[1:] + half[:-1] + 0.9 * self.size) and len(chosen) <= 8:
                return chosen if len(chosen) > 1 or not fallback else fallback
            # Two ticks that only just clear each other say more than one tick alone.
            ends = list(chosen.items())[:: len(chosen) - 1]
            if at[-1] - at[0] >= half[0] + half[-1] + 0.4 * self.size:
                fallback = dict(ends)
        return fallback

    def _extent(self, label: str) -> float:
        if self.name == "y":
            return 1.15 * self.size
        return 0.5 * self.size * len(for_plain(label).translate(dict.fromkeys(map(ord, "^() "))))


class _Labels(Formatter):
    def __init__(self, ticks: FittedTicks) -> None:
        self.ticks = ticks

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.ticks.labels.get(x, f"{x:g}")


def _candidates(
    low: float, high: float, log: bool, whole: bool
) -> Iterator[tuple[list[float], list[str]]]:
    """Sets of round values between `low` and `high`, from dense to sparse."""
    if log and high > 8 * low:
        decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        sets = [[m * 10.0**k for k in decades for m in each] for each in ((1, 2, 5), (1, 3))]
        strides = (1, 2, 3, 4, 5, 6, 10, 20, 50, 100)
        powers = [[10.0**k for k in decades if k % stride == 0] for stride in strides]
        for ticks in (sets if high < 300 * low else []) + powers:
            ticks = [tick for tick in ticks if low <= tick <= high]
            yield ticks, decade_numerals(ticks)
        return
    finest = math.floor(math.log10(high - low)) - 1
    for unit, multiple in itertools.product(range(finest, finest + 3), (1, 2, 5)):
        step = multiple * 10.0**unit
        first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
        if last - first < 10 and (unit >= 0 or not whole):
            ticks = [k * step for k in range(first, last + 1)]
            yield ticks, tick_numerals(ticks, unit)


def fit_ticks(ax: Axes, names: str = "xy", *, whole: bool = False) -> None:
    """Give the named axes fitted ticks. Call it after setting their scales."""
    for name in names:
        axis, ticks = getattr(ax, f"{name}axis"), FittedTicks(name, whole=whole)
        axis.set_major_locator(ticks)
        axis.set_major_formatter(_Labels(ticks))
        axis.set_minor_locator(NullLocator())
