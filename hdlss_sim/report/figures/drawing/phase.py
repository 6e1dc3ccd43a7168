"""Maps of a number over two parameters, with boundary curves."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from hdlss_sim.errors import InputError
from hdlss_sim.report.figures.drawing.curves import padded
from hdlss_sim.report.figures.drawing.lettering import wrapped
from hdlss_sim.report.figures.drawing.plot import Panel, Plot, in_legend, on_one_axes
from hdlss_sim.report.figures.drawing.style import DASHES
from hdlss_sim.report.figures.drawing.ticks import fit_ticks

Boundary = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class MapAxis:
    """The increasing values along one axis. With `names`, they are row numbers of categories."""

    values: np.ndarray
    scale: str = "linear"
    names: Sequence[str] = ()

    def spaced(self, ends: np.ndarray, count: int) -> np.ndarray:
        return (np.geomspace if self.scale == "log" else np.linspace)(ends[0], ends[-1], count)

    @property
    def edges(self) -> np.ndarray:
        """Midway between neighbours, on the axis's own scale."""
        at = np.log(self.values) if self.scale == "log" else self.values
        steps = np.diff(at) if len(at) > 1 else np.ones(1)
        edges = np.append(at[0] - steps[0] / 2, at + np.append(steps, steps[-1])[: len(at)] / 2)
        return np.exp(edges) if self.scale == "log" else edges


@dataclass(frozen=True)
class Map:
    """`z[i, j]` lies at (x[j], y[i]). `marks` are (marker, which cells) by label."""

    x: MapAxis
    y: MapAxis
    z: np.ndarray
    boundaries: Mapping[str, np.ndarray] = field(default_factory=dict)
    marks: Mapping[str, tuple[str, np.ndarray]] = field(default_factory=dict)


@np.errstate(all="ignore")
def zero_curve(function: Boundary, x: MapAxis, y: MapAxis) -> np.ndarray:
    """Points where `function` crosses zero, with a row of NaN between separate branches."""
    across, up = np.meshgrid(x.spaced(x.edges, 301), y.spaced(y.edges, 301))
    heights = np.ma.masked_invalid(np.broadcast_to(function(across, up), across.shape))
    branches = contour_generator(across, up, heights, line_type="Separate").lines(0.0)
    parts: list[Any] = [part for branch in branches for part in (branch, np.full((1, 2), np.nan))]
    if not parts:
        return np.empty((0, 2))
    points = np.concatenate(parts)
    # The sign also changes across a pole, where the function is far from zero.
    miss = np.abs(function(points[:, 0], points[:, 1]))
    points[miss > np.median(np.abs(heights.compressed()))] = np.nan
    return points


def colour_scale(values: np.ndarray, limits: Sequence[float] | None = None) -> ScalarMappable:
    finite = values[np.isfinite(values)]
    if limits is None:
        spread = finite.size and np.ptp(finite) > 1e-11 * np.abs(finite).max()
        limits = (finite.min(), finite.max()) if spread else padded(finite)
        limits = limits if finite.any() else (0, 1)  # distances and shares are never below 0
    return ScalarMappable(Normalize(limits[0], limits[1]))


def draw_map(ax: Axes, cells: Map, colours: ScalarMappable) -> None:
    ax.set(xscale=cells.x.scale, yscale=cells.y.scale)
    fit_ticks(ax)
    ax.grid(False)
    low, high = colours.get_clim()
    ax.pcolormesh(
        cells.x.edges, cells.y.edges, np.ma.masked_invalid(cells.z), vmin=low, vmax=high,
        edgecolors="face", linewidth=0.15,
        rasterized=cells.z.size > 5000,
    )  # fmt: skip
    if np.isnan(cells.z).any():
        ax.fill([], [], facecolor="white", edgecolor="0.4", lw=0.5, label="no value")
    for index, (label, points) in enumerate(cells.boundaries.items()):
        ax.plot(
            *points.T, color="black", linestyle=DASHES[index % len(DASHES)], linewidth=1.2,
            path_effects=[withStroke(linewidth=2.6, foreground="white")], label=in_legend(label),
        )  # fmt: skip
    for label, (marker, which) in cells.marks.items():
        if which.any():
            rows, columns = np.nonzero(which)
            size = np.clip(60 / max(cells.z.shape), 1.5, 4.5) * (1.6 if marker == "X" else 1)
            ax.plot(
                cells.x.values[columns], cells.y.values[rows], ls="none", marker=marker,
                ms=size, mfc="white", mec="black", mew=0.4,
                label=label, zorder=1.9,
            )  # fmt: skip
    if cells.y.names:
        ax.set_yticks(cells.y.values, [wrapped(it, "ytick.labelsize", 130) for it in cells.y.names])
    ax.set(xlim=cells.x.edges[[0, -1]], ylim=cells.y.edges[[0, -1]])


def phase_map(
    x: ArrayLike,
    y: ArrayLike,
    z: ArrayLike,
    ax: Axes | None = None,
    *,
    boundaries: Mapping[str, Boundary] | None = None,
    xscale: str = "linear",
    yscale: str = "linear",
    zlim: Sequence[float] | None = None,
    label: str = "",
    xlabel: str = "",
    ylabel: str = "",
    title: str = "",
) -> Axes:
    """Colour the cell at (x[j], y[i]) by z[i, j], leaving NaN blank.

    Args:
        x, y: the values along the two axes, in any order.
        z: a row for each y, and a column for each x.
        ax: where to draw, in your own style; by default a new figure one column wide.
        boundaries: by label, functions of arrays x and y. The curve where each is zero is drawn.
        xscale, yscale: "linear" or "log".
        zlim: the ends of the colour scale.
        label: that of the colour bar.
        xlabel, ylabel, title: text, with mathematics between dollar signs.

    Returns:
        The axes.

    >>> ax = phase_map([1, 2], [1, 2], [[1, 2], [2, 4]], boundaries={"b": lambda x, y: x - y})
    >>> ax.lines[0].get_label()
    'b'
    """
    x, y, z = (np.asarray(values, dtype=float) for values in (x, y, z))
    if x.ndim != 1 or y.ndim != 1 or z.shape != (y.size, x.size) or not z.size:
        raise InputError(
            f"z needs a row for each y and a column for each x; its shape is {z.shape}"
        )
    across, up = MapAxis(np.sort(x), xscale), MapAxis(np.sort(y), yscale)
    curves = {name: zero_curve(it, across, up) for name, it in (boundaries or {}).items()}
    colours = colour_scale(z, zlim)
    cells = Map(across, up, z[np.ix_(np.argsort(y), np.argsort(x))], curves)
    panel = Panel(partial(draw_map, cells=cells, colours=colours))
    plot = Plot([panel], xlabel, ylabel, title, colours=colours, colour_label=label, aspect=0.85)
    return on_one_axes(plot, ax)
