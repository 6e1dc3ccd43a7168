"""Histograms and spectra against a density, with point masses drawn apart from the bars."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from numpy.typing import ArrayLike

from hdlss_sim.errors import InputError
from hdlss_sim.report.figures.drawing.curves import padded
from hdlss_sim.report.figures.drawing.plot import Panel, Plot, failure_note, in_legend, on_one_axes
from hdlss_sim.report.figures.drawing.qq import require_frozen
from hdlss_sim.report.figures.drawing.samples import Look
from hdlss_sim.report.figures.drawing.style import BUNDLE, SAMPLE
from hdlss_sim.report.figures.drawing.ticks import fit_ticks
from hdlss_sim.report.text.numerals import numeral


@dataclass(frozen=True)
class Bars:
    """Bars and densities are on one scale: their area and the atoms' masses add up to 1.

    `atoms` maps a location to the sample's mass there and then each law's. `beyond` counts the
    values that lie off the axis. `marked` says that some places on it are of special interest.
    """

    edges: np.ndarray
    heights: np.ndarray
    densities: list[tuple[np.ndarray, np.ndarray]]
    atoms: dict[float, list[float]]
    beyond: int
    marked: bool = False
    limits: Sequence[float] | None = None

    @property
    def note(self) -> str:
        notes = [
            f"mass at {numeral(at, 4)}: {own:.3f}" + "".join(f" (law {it:.3f})" for it in laws[:1])
            for at, (own, *laws) in self.atoms.items()
        ]
        return "; ".join(notes + [f"{self.beyond:,} off the axis"] * bool(self.beyond))


def bars(
    values: np.ndarray,
    laws: Sequence[Any],
    *,
    restored: np.ndarray,
    weight: float,
    bins: int | None = None,
    limits: Sequence[float] | None = None,
    marks: Sequence[float] = (),
) -> Bars:
    """Bin finite `values`. Each of `restored` stands for `weight` more: the zero eigenvalues.

    Values near `marks` are never left off the axis as far outliers.
    """
    total = values.size + weight * restored.size
    masses = [dict(getattr(law, "atoms", ())) for law in laws]
    places = {float(at) for mass in masses for at in mass}
    if weight and np.ptp(restored) == 0:
        places.add(float(restored[0]))
    typical, largest = np.quantile(np.abs(values), [0.5, 1])
    if np.ptp(values) <= 1e-12 * largest:
        places.add(float(values[0]))
    atoms: dict[float, list[float]] = {}
    for at in sorted(places):
        # Only rounding error joins an atom: beside a huge spike, the bulk is still not zero.
        tolerance = max(1e-9 * abs(at), 1e-9 * typical, 1e-14 * largest)
        here, there = (np.abs(it - at) <= tolerance for it in (values, restored))
        if here.any() or there.any() or not any(abs(at - it) <= tolerance for it in atoms):
            own = (here.sum() + weight * there.sum()) / total
            atoms[at] = [float(own), *(mass.get(at, 0.0) for mass in masses)]
        values, restored = values[~here], restored[~there]
    restored = restored if weight else restored[:0]

    edges = _edges(
        np.concatenate([values, restored]) if restored.size else values, bins, limits, marks
    )
    if not values.size:
        edges = np.linspace(*padded(np.array([*atoms])), 2)
    counts = np.histogram(values, len(edges) - 1, (edges[0], edges[-1]))[0]
    extra = np.histogram(restored, edges)[0]
    beyond = values.size - counts.sum() + weight * (restored.size - extra.sum())
    heights = (counts + weight * extra) / total / np.diff(edges)
    densities = [_density(law, edges, limits) for law in laws]
    return Bars(edges, heights, densities, atoms, int(beyond), bool(marks), limits)


def _edges(
    values: np.ndarray, bins: int | None, limits: Sequence[float] | None, marks: Sequence[float]
) -> np.ndarray:
    """Freedman and Diaconis's width. A few far outliers do not squeeze the rest into one bar."""
    if not values.size:
        return np.array([0.0, 1.0])
    low, tail, lower, upper, head, high = np.quantile(values, [0, 0.01, 0.25, 0.75, 0.99, 1])
    if head > tail:
        first, last = np.nanmin([tail, *marks]), np.nanmax([head, *marks])
        low, high = max(low, first - 2 * (last - first)), min(high, last + 2 * (last - first))
    low, high = limits or ((low, high) if high - low > 1e-11 * abs(high) else padded(values))
    width = 2 * (upper - lower) / math.cbrt(values.size) or math.inf
    most = np.clip(40 * (high - low) / (head - tail or math.inf), 60, 200) if marks else 60
    return np.linspace(low, high, 1 + (bins or int(np.clip((high - low) / width, 10, most))))


def _density(
    law: Any, edges: np.ndarray, limits: Sequence[float] | None
) -> tuple[np.ndarray, np.ndarray]:
    """Differences of the cdf, which every law has, and which stay finite at a pole."""
    low, high = law.ppf(np.array([0.005, 0.995]))
    low, high = limits or padded(np.array([low, high, edges[0], edges[-1]]))
    start, stop = law.ppf(np.array([1e-6, 1 - 1e-6])).clip(low, high)
    if stop - start < 1e-9 * (high - low):
        return np.array([low, high]), np.zeros(2)
    grid = np.linspace(start, stop, 301)
    below = law.cdf(grid) - sum(mass * (grid >= at) for at, mass in getattr(law, "atoms", ()))
    x, density = (grid[1:] + grid[:-1]) / 2, np.diff(below).clip(min=0) / np.diff(grid)
    if getattr(law, "simulated", 0):
        from scipy.ndimage import gaussian_filter1d

        density = gaussian_filter1d(density, 4)  # it reflects at the ends, which keeps the area
    before, after = [low, start] * int(start > low), [stop, high] * int(stop < high)
    return np.concatenate([before, x, after]), np.pad(density, (len(before), len(after)))


def draw_bars(ax: Axes, found: Bars, look: Look) -> None:
    """An atom's stem is on its own scale: the panel's full height is probability 1."""
    fit_ticks(ax)
    x, y = np.repeat(found.edges, 2), np.pad(np.repeat(found.heights, 2), 1)
    fill = BUNDLE if look.style is None else to_rgba(look.colour, 0.25)
    ax.fill(
        x, y, facecolor=fill, edgecolor=look.colour, lw=0.4, zorder=2, label=in_legend(look.label)
    )
    look.draw_laws(ax, found.densities)
    top = found.heights.max()
    for _, density in found.densities:
        top = max(top, min(density.max(), 2 * found.heights.max() or math.inf))
    upright: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False}
    # An outlier among hundreds of eigenvalues makes a bar too low to see.
    faint = (found.heights > 0) & (found.heights < 0.01 * top)
    if found.marked and faint.any():
        at = (found.edges[1:] + found.edges[:-1])[faint] / 2
        label = "bars too low to see"
        ax.plot(
            at,
            0 * at,
            ls="none",
            marker=2,
            ms=4,
            mew=0.5,
            color=look.colour,
            label=label,
            **upright,
        )
    for place, (own, *laws) in found.atoms.items():
        if found.limits and not found.limits[0] <= place <= found.limits[1]:
            continue
        label = "point mass (full height is 1)"
        ax.plot(
            [place] * 2,
            [0, own],
            color=look.colour,
            marker="o",
            markevery=[1],
            label=label,
            **upright,
        )
        for mass, colour in zip(laws, (SAMPLE, "black"), strict=False):
            ax.plot(place, mass, "o", ms=7, mfc="none", color=colour, **upright)
    everything = np.concatenate([found.edges, [*found.atoms], *(at for at, _ in found.densities)])
    low, high = everything.min(), everything.max()
    ax.set(xlim=(low - 0.02 * (high - low), high + 0.02 * (high - low)), ylim=(0, 1.06 * top or 1))


def histogram(
    values: ArrayLike,
    law: Any = None,
    ax: Axes | None = None,
    *,
    zeros: float = 0,
    bins: int | None = None,
    law_label: str = "the law",
    xlabel: str = "Value",
    ylabel: str = "Density",
    title: str = "",
) -> Axes:
    """A histogram against the density of a frozen law, and against its `atoms` if it has any.

    Args:
        values: one sample or spectrum, or a spectrum in each row.
        law: a frozen law with `cdf` and `ppf`, or None.
        ax: where to draw, in your own style; by default a new figure one column wide.
        zeros: the number of zero eigenvalues that each spectrum leaves out.
        bins: how many bars; by default Freedman and Diaconis's rule, between 10 and 60.
        law_label: what the legend calls the law.
        xlabel, ylabel, title: text, with mathematics between dollar signs.

    Returns:
        The axes.

    >>> histogram([1.0, 2.0, 4.0], zeros=1).get_title()
    'mass at 0: 0.250'
    """
    rows = np.atleast_2d(np.asarray(values, dtype=np.float64))
    good = np.isfinite(rows)
    if rows.ndim != 2 or not good.any():
        raise InputError("give a sample with some finite values, or a spectrum in each row")
    laws = [] if law is None else [law]
    for given in laws:
        require_frozen(given)
    whole = np.ravel(good.any(axis=1) if len(rows) > 1 else good)
    restored = np.zeros(good.any(axis=1).sum())
    found = bars(rows[good], laws, restored=restored, weight=zeros, bins=bins)
    note = failure_note(int((~whole).sum()), int(whole.sum()), after=found.note)
    panel = Panel(partial(draw_bars, found=found, look=Look(laws=[law_label])), note=note)
    return on_one_axes(Plot([panel], xlabel, ylabel, title), ax)
