"""A plot at its printed size, placed once by Matplotlib's constrained layout and then frozen."""

import math
from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from hdlss_sim.report.figures.drawing.lettering import em, points, wrapped
from hdlss_sim.report.figures.drawing.plot import (
    WIDTHS,
    Plot,
    Sheet,
    add_colour_bar,
    draw_nothing,
    legend_entries,
)
from hdlss_sim.report.figures.drawing.style import Settings, styled
from hdlss_sim.report.text.markup import printed_width

_PAD = 3.0  # points, like every length here
_LINE = 1.3  # in font sizes
Grid = dict[tuple[int, int], Axes]


def on_sheet(
    plot: Plot,
    settings: Settings,
    *,
    width: str | float | None = None,
    inches_high: float | None = None,
) -> Sheet:
    """A new figure `width` wide, by default the narrowest column width that suits its panels."""
    rows, columns = 1 + np.max([(panel.row, panel.column) for panel in plot.panels], axis=0)
    if width is None:
        width = (
            "double" if columns > 2 else "medium" if columns > 1 or plot.least_lines else "single"
        )
    across = 72 * (WIDTHS[width] if isinstance(width, str) else width)
    with styled(settings):
        sheet = Sheet((across / 72, 1), dpi=300)
        sheet.settings = settings
        FigureCanvasAgg(sheet)  # so that the layout and the PNG share their measurements of text
        wide = (across - 30 - 45 * bool(plot.colours) - 14 * bool(plot.row_titles)) / columns - 14
        tall = max(plot.aspect * wide, plot.least_lines * _LINE * points("ytick.labelsize"), 42)
        if columns == 1 < rows and not plot.least_lines:
            tall = min(tall, max(480 / rows, 60))
        axes = _panels(plot, sheet, rows, columns, wide, tall)
        upright = tall * rows + 10 * (rows - 1)
        ylabel = wrapped(plot.ylabel, "axes.labelsize", upright)
        side = sheet.supylabel(ylabel, size=points("axes.labelsize"), ma="center")
        if title := wrapped(plot.title, "figure.titlesize", across - 2 * _PAD):
            sheet.suptitle(title)
        if plot.colours is not None:
            bar = add_colour_bar(plot, sheet, ax=[*axes.values()], aspect=upright / 8, pad=0.03)
            bar.set_ylabel(wrapped(plot.colour_label, "axes.labelsize", upright))
        xlabel = wrapped(plot.xlabel, "axes.labelsize", wide * columns)
        foot, lines = _foot(plot, sheet, axes, xlabel)
        above = [[ax.get_title() for at, ax in axes.items() if at[0] == k] for k in range(rows)]
        lines += sum(
            max((len(it.splitlines()) for it in row), default=0) for row in [[title], *above]
        )
        needed = rows * (tall + 10) + 18 + lines * _LINE * points("axes.titlesize")
        sheet.set_figheight(inches_high or needed / 72)
        _place(sheet, foot)
        # Matplotlib centres shared labels on the figure, and not on the panels.
        panels = Bbox.union([ax.get_position() for ax in axes.values()])
        side.set_y(panels.y0 + panels.height / 2)
        if xlabel and isinstance(label := foot[-1], Text):
            spare = 0.995 - label.get_window_extent().width / sheet.bbox.width / 2
            label.set_x(min(panels.x0 + panels.width / 2, spare))
    return sheet


def _place(sheet: Sheet, foot: list[Text | Legend]) -> None:
    """Stack the foot from the bottom up, and lay the panels out above it."""
    pad, top = _PAD / 72 / sheet.get_figheight(), 0.0
    for artist in foot:
        if isinstance(artist, Legend):
            artist.set_bbox_to_anchor((0.5, top + pad))
        else:
            artist.set_y(top + pad)
        top += artist.get_window_extent().height / sheet.bbox.height + pad
    gaps = {"h_pad": _PAD / 72, "w_pad": _PAD / 72, "hspace": 0, "wspace": 0.01}
    # An axis without labels takes no room, but Matplotlib measures any that is visible.
    bare = [it for ax in sheet.axes for it in (ax.xaxis, ax.yaxis) if not it.get_in_layout()]
    for axis in bare:
        axis.set_visible(False)
    ConstrainedLayoutEngine(**gaps, rect=(0, top, 1, 1 - top)).execute(sheet)  # type: ignore[arg-type]
    for axis in bare:
        axis.set_visible(True)


def _panels(plot: Plot, sheet: Sheet, rows: int, columns: int, wide: float, tall: float) -> Grid:
    grid, axes = sheet.add_gridspec(rows, columns), {}
    for panel in plot.panels:
        ax = axes[panel.row, panel.column] = sheet.add_subplot(grid[panel.row, panel.column])
        plot.draw_panel(panel, ax)
        above = plot.column_titles[panel.column :][:1] if panel.row == 0 else []
        titles = [
            wrapped(it, "axes.titlesize", wide + 6) for it in (*above, panel.title, panel.note)
        ]
        ax.set_title("\n".join(filter(None, titles)), pad=3, va="bottom")
        # Matplotlib would measure the ticks again for each spine, and to place each axis's label.
        ax.spines[:].set_in_layout(False)
        ax.xaxis.set_label_coords(0, 0)
        ax.yaxis.set_label_coords(0, 0)
    filled = [(it.row, it.column) for it in plot.panels if it.draw is not draw_nothing]
    for name in "xy":
        _share_limits({place: axes[place] for place in filled}, name)
    for row, title in enumerate(plot.row_titles):
        if (row, columns - 1) not in axes:
            axes[row, columns - 1] = sheet.add_subplot(
                grid[row, -1], frame_on=False, xticks=[], yticks=[]
            )
        axes[row, columns - 1].annotate(
            wrapped(title, "axes.titlesize", tall + 6), (1, 0.5), (5, 0), xycoords="axes fraction",
            textcoords="offset points", rotation=-90, va="center", ma="center",
            size=points("axes.titlesize"),
        )  # fmt: skip
    return axes


def _foot(plot: Plot, sheet: Sheet, axes: Grid, xlabel: str) -> tuple[list[Text | Legend], int]:
    """The footnote, the legend and a shared x label, and how many lines they take."""
    room, small = sheet.get_figwidth() * 72 - 2 * _PAD, points("legend.fontsize")
    footnote = wrapped(plot.footnote, "legend.fontsize", room)
    foot: list[Text | Legend] = [
        sheet.text(0.5, 0, text, size=size, ha="center", va="bottom")
        for text, size in ((footnote, small), (xlabel, points("axes.labelsize")))
        if text
    ]
    lines = len(footnote.splitlines() + xlabel.splitlines())
    if entries := legend_entries([*axes.values()]):
        labels = [wrapped(it, "legend.fontsize", room - 3 * small) for it in entries]
        widths = np.array([max(map(printed_width, it.split("\n"))) for it in labels])
        widths = widths * em("legend.fontsize") + 3.7 * small
        counts = range(len(labels), 1, -1)
        fitting = (k for k in counts if sum(map(max, np.array_split(widths, k))) <= room + small)
        deep = math.ceil(len(labels) / next(fitting, 1))
        legend = sheet.legend(
            [*entries.values()], labels, loc="lower center", ncols=math.ceil(len(labels) / deep),
            handlelength=2.2, handletextpad=0.5, columnspacing=1, labelspacing=0.3, borderpad=0,
            borderaxespad=0, frameon=False,
        )  # fmt: skip
        foot.insert(bool(footnote), legend)
        lines += deep + "".join(labels).count("\n")
    return foot, lines


def _share_limits(axes: Grid, name: str) -> None:
    """Give panels the same limits where none is squeezed by it, and drop repeated tick labels."""
    along = 1 if name == "x" else 0
    everywhere = _share(axes.values(), name)
    for line in {place[along] for place in axes}:
        places = sorted((place for place in axes if place[along] == line), reverse=name == "x")
        if everywhere or _share([axes[place] for place in places], name):
            for place, outer in zip(places[1:], places, strict=False):
                if abs(place[1 - along] - outer[1 - along]) == 1:
                    getattr(axes[place], f"{name}axis").set_in_layout(False)
                    axes[place].tick_params(name, labelbottom=False, labelleft=False)  # type: ignore[arg-type]


def _share(axes: Iterable[Axes], name: str) -> bool:
    group = [getattr(ax, f"{name}axis") for ax in axes]
    limits = np.array([getattr(axis.axes, f"get_{name}lim")() for axis in group])
    if len({axis.get_scale() for axis in group}) != 1:
        return False
    if np.all(limits == limits[0]):
        return True
    scaled = group[0].get_transform().transform(limits.ravel()).reshape(-1, 2)
    if np.diff(scaled).min() < 0.5 * np.ptp(scaled):
        return False
    for axis in group:
        getattr(axis.axes, f"set_{name}lim")(limits.min(), limits.max())
    return True
