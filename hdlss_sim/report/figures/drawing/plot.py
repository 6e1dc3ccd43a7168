"""What a figure holds, and drawing it on Matplotlib axes."""

import io
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from PIL import Image

from hdlss_sim.report.figures.drawing.style import Settings, guide_style, styled
from hdlss_sim.report.figures.drawing.ticks import fit_ticks
from hdlss_sim.report.text.markup import for_figure

WIDTHS = {"single": 3.35, "medium": 5.0, "double": 6.85}  # inches: 85, 127 and 174 mm


class Mark(NamedTuple):
    """A line across a panel, `at` a value of the `axis`. `style` and `colour` number its look."""

    label: str
    at: float
    axis: str
    style: int = 0
    colour: int | None = None


@dataclass(frozen=True)
class Panel:
    """`note` is a line about this panel alone, such as its failures or its fitted rate."""

    draw: Callable[[Axes], None]
    row: int = 0
    column: int = 0
    title: str = ""
    note: str = ""
    marks: Sequence[Mark] = ()


@dataclass(frozen=True)
class Plot:
    """Panels and their labels. `aspect` is a panel's height over its width."""

    panels: list[Panel]
    xlabel: str = ""
    ylabel: str = ""
    title: str = ""
    footnote: str = ""
    row_titles: list[str] = field(default_factory=list)
    column_titles: list[str] = field(default_factory=list)
    colours: ScalarMappable | None = None
    colour_label: str = ""
    aspect: float = 0.75
    least_lines: float = 0  # of tick labels that a panel must be tall enough for
    xlim: Sequence[float] | None = None
    ylim: Sequence[float] | None = None

    def draw_panel(self, panel: Panel, ax: Axes) -> None:
        panel.draw(ax)
        for mark in panel.marks:
            _draw_mark(ax, mark)
        for name, limits in (("x", self.xlim), ("y", self.ylim)):
            if limits and limits[0] <= 0 and getattr(ax, f"get_{name}scale")() == "log":
                ax.set(**{f"{name}scale": "linear"})  # the limits overrule a scale chosen unasked
                fit_ticks(ax, name)
            if limits:
                ax.set(**{f"{name}lim": limits})


def _draw_mark(ax: Axes, mark: Mark) -> None:
    """The axis grows to hold it."""
    axis = getattr(ax, f"{mark.axis}axis")
    if mark.at <= 0 and axis.get_scale() == "log":
        return
    scale = axis.get_transform()
    low, high, at = scale.transform(np.array([*axis.get_view_interval(), mark.at]))
    margin = 0.04 * (max(high, at) - min(low, at))
    ends = scale.inverted().transform(np.array([min(low, at - margin), max(high, at + margin)]))
    dashes = mark.style + 1  # the first dashes are those of a curve of theory
    ax.plot([], [], label=in_legend(mark.label), **guide_style(dashes))
    (ax.axvline if mark.axis == "x" else ax.axhline)(mark.at, **guide_style(dashes, mark.colour))
    ax.set(**{f"{mark.axis}lim": ends})


class Sheet(Figure):
    """A figure that keeps its style and embedded fonts whenever it is saved or shown."""

    settings: Settings = {}

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with styled(self.settings):
            super().savefig(*args, **kwargs)

    def as_file(self, ending: str) -> bytes:
        """A PDF, SVG or PNG with no date in it, so that the same numbers give the same bytes."""
        file = io.BytesIO()
        if ending == "png" and not self.settings:
            # Without its alpha channel the image is smaller, and is written in half the time.
            with styled(self.settings):
                pixels, size = self.canvas.print_to_buffer()  # type: ignore[attr-defined]
            image = Image.frombuffer("RGBX", size, pixels, "raw", "RGBX", 0, 1).convert("RGB")
            image.save(file, "png", dpi=(self.dpi, self.dpi), compress_level=3)
        else:
            dates = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
            self.savefig(file, format=ending, metadata=dates.get(ending))
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=150)
        return image.getvalue()


def legend_entries(axes: Sequence[Axes]) -> dict[str, Artist]:
    """One artist for each label. Labels of artists are ready for Matplotlib."""
    entries: dict[str, Artist] = {}
    for ax in axes:
        for artist in (*ax.patches, *ax.lines, *ax.collections):
            label = str(artist.get_label())
            if label and not label.startswith("_"):
                entries.setdefault(label, artist)
    return dict(sorted(entries.items(), key=lambda entry: -entry[1].get_zorder()))


def in_legend(label: str) -> str:
    """A label for an artist. Matplotlib would hide one that starts with an underscore."""
    return for_figure(f" {label}" if label.startswith("_") else label)


def on_axes(plot: Plot, axes: Sequence[Axes]) -> None:
    """Draw each panel on the caller's own axes, in the caller's own style."""
    for panel, ax in zip(plot.panels, axes, strict=True):
        plot.draw_panel(panel, ax)
        headings = [
            plot.title if len(axes) == 1 else "",
            *plot.row_titles[panel.row : panel.row + 1],
            *plot.column_titles[panel.column : panel.column + 1],
            panel.title,
            panel.note,
            plot.footnote if ax is axes[0] else "",
        ]
        if any(headings):
            ax.set_title("\n".join(for_figure(heading) for heading in headings if heading))
        ax.set(xlabel=for_figure(plot.xlabel), ylabel=for_figure(plot.ylabel))
    if entries := legend_entries(axes):
        axes[0].legend(list(entries.values()), list(entries), frameon=plot.colours is not None)
    if plot.colours is not None:
        add_colour_bar(plot, axes[0].figure, ax=list(axes)).set_ylabel(
            for_figure(plot.colour_label)
        )


def add_colour_bar(plot: Plot, figure: Any, **place: Any) -> Axes:
    bar = figure.colorbar(plot.colours, **place)
    bar.solids.set(rasterized=False, edgecolor="face")
    bar.outline.set_linewidth(mpl.rcParams["axes.linewidth"])
    fit_ticks(bar.ax, "y")
    return bar.ax


def on_one_axes(plot: Plot, ax: Axes | None) -> Axes:
    """Draw a plot of one panel on `ax`, or else on a new figure one column wide."""
    if ax is None:
        with styled({}):
            width = WIDTHS["single"]
            ax = Sheet((width, width * plot.aspect), layout="constrained").subplots()
    with styled(ax.figure.settings) if isinstance(ax.figure, Sheet) else nullcontext():
        on_axes(plot, [ax])
    return ax


def failure_note(failed: int, good: int, *, after: str = "") -> str:
    return "; ".join(
        filter(None, [after, f"{failed:,} of {failed + good:,} failed" * bool(failed)])
    )


def draw_nothing(ax: Axes) -> None:
    """The panel of a cell in which every replication failed."""
    ax.set(xticks=[], yticks=[])
    ax.text(0.5, 0.5, "no values", ha="center", va="center", transform=ax.transAxes)
