"""One picture of a sweep that has too many cells for a panel or a line each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from hdlss_sim.experiment.report_schema import Figure
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.report.arrangement import groups, is_numeric, natural_scale, separating
from hdlss_sim.report.estimation import Study, failures, numbers
from hdlss_sim.report.figures.content import Content
from hdlss_sim.report.figures.drawing.curves import Guide, draw_curves
from hdlss_sim.report.figures.drawing.plot import Panel, Plot
from hdlss_sim.report.figures.maps import map_content
from hdlss_sim.report.figures.tracing import Measured, curve_through, named_points, noise_floors
from hdlss_sim.report.text.naming import Naming, sentence

_MOST_MAPS = 25


def overview(
    study: Study, figure: Figure, cells: Sequence[Cell], measured: Sequence[Measured]
) -> Content:
    """A map over the two names with most values; failing that, each cell's number in a row."""
    names = sorted(separating(cells, by_label=False), key=lambda name: -len(groups(cells, [name])))
    numeric = [name for name in names if is_numeric(cells[0], name)]
    preface = f"The {len(cells):,} cells are too many to draw apart, so this is an overview"
    if len(measured) == 1 and len(numeric) > 1:
        x, y = (name for name in cells[0].swept if name in numeric[:2])
        maps = len(groups(cells, [name for name in names if name not in (x, y)]))
        places = maps * len(groups(cells, [x])) * len(groups(cells, [y]))
        if maps <= _MOST_MAPS and len(cells) > 0.3 * places:
            bare = Figure(kind="phase", value="0", x=x, y=y, labels=figure.labels)
            content = map_content(study, bare, cells, measured[0])
            return replace(content, caption=sentence(preface, content.caption), is_overview=True)

    along = names[0] if names == numeric and len(names) == 1 else None
    at = {c.index: float(c.parameters[along]) if along else k for k, c in enumerate(cells, 1)}
    curves = [
        curve_through(
            [*found.values()], at, label=label * (len(measured) > 1), style=style, joined=False
        )
        for style, (label, _, found) in enumerate(measured)
        if found
    ]
    places, heights = noise_floors(study.judged(measured[0][1]), cells, at)
    guides = [Guide(places, heights, "noise floor")] * bool(len(places))
    scale = natural_scale(at.values()) if along else "linear"
    named = named_points(measured)
    plot = Plot(
        [Panel(partial(draw_curves, curves=curves, guides=guides, xscale=scale, yscale="linear"))],
        xlabel=Naming(figure.labels).of(along) if along else "Cell, in the order of the sweep",
        ylabel=measured[0][0] if len(measured) == 1 else "Estimate",
        footnote=failures(named),
    )
    table = numbers(named, position=[at[point.cell.index] for _, point in named])
    caption = sentence(preface, "Each estimate has its 95% interval")
    return Content(plot, table, caption, is_overview=True)
