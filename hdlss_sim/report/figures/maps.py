"""Phase maps: one quantity over two parameters, with boundaries given as formulas."""

import ast
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from hdlss_sim.experiment.report_schema import Figure
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.formulas.evaluation import evaluate
from hdlss_sim.report.arrangement import (
    facets,
    groups,
    is_numeric,
    natural_scale,
    separating,
    steady,
)
from hdlss_sim.report.estimation import Study, failures, numbers, points
from hdlss_sim.report.figures.content import Content, plot_of
from hdlss_sim.report.figures.defaults import boundary, figure_quantities
from hdlss_sim.report.figures.drawing.phase import Map, MapAxis, colour_scale, draw_map, zero_curve
from hdlss_sim.report.figures.drawing.plot import Panel
from hdlss_sim.report.figures.tracing import Measured, named_points
from hdlss_sim.report.quantities import axis_label, settings
from hdlss_sim.report.text.naming import Naming, counted, listed, own_words, sentence
from hdlss_sim.report.text.numerals import numeral

_BLANKS = (
    "for which no cell was chosen",
    "where the value is undefined",
    "where no replication gave a value",
)


def phase_figure(study: Study, figure: Figure, cells: Sequence[Cell]) -> Content:
    found = figure_quantities(figure, study.experiment, study.vectors)
    label = axis_label(found, Naming(figure.labels), study.experiment, study.vectors)
    return map_content(study, figure, cells, (label, found[0], points(study, found[0], cells)))


def map_content(study: Study, figure: Figure, cells: Sequence[Cell], measured: Measured) -> Content:
    label, quantity, found = measured
    x, y, naming = figure.x, figure.y, Naming(figure.labels)
    assert x is not None and y is not None
    across, column = _side(cells, x, figure.xscale)
    up, row = _side(cells, y, figure.yscale)
    colours = colour_scale(np.array([point.estimate for point in found.values()]), figure.zlim)
    judged = study.results[quantity.check].cells if quantity.check else []
    apart = {it.cell.index for it in judged if it.finding == "disagrees"}
    blanks: dict[str, int] = dict.fromkeys(_BLANKS, 0)

    def panel(own: Sequence[Cell]) -> Panel:
        z, failed, disagrees = np.full((3, len(row), len(column)), np.nan)
        valued = [cell for cell in own if cell.index in found]
        lost = sum(not np.isfinite(found[cell.index].estimate) for cell in valued)
        for reason, count in zip(
            _BLANKS, (z.size - len(own), len(own) - len(valued), lost), strict=True
        ):
            blanks[reason] += count
        for cell in valued:
            place, point = (row[cell.shown(y)], column[cell.shown(x)]), found[cell.index]
            z[place], failed[place], disagrees[place] = (
                point.estimate,
                point.failed,
                cell.index in apart,
            )
        curves = {
            name: zero_curve(partial(_height, boundary(formula), steady(own), x, y), across, up)
            for name, formula in figure.boundaries.items()
        }
        marks = {"disagrees": ("o", disagrees > 0), "replications failed": ("X", failed > 0)}
        return Panel(partial(draw_map, cells=Map(across, up, z, curves, marks), colours=colours))

    named = named_points([measured])
    rest = separating(cells, [x, y, *figure.rows, *figure.columns])
    grid = facets(cells, naming, rows=figure.rows, columns=figure.columns, rest=rest)
    plot = plot_of(
        grid, [panel(facet.cells) for facet in grid.panels],
        xlabel=naming.of(x), ylabel=naming.of(y), colours=colours, aspect=1.0,
        colour_label=label, footnote=failures(named),
    )  # fmt: skip
    wheres = [study.experiment.sweep.get("where"), figure.where]
    wheres += [study.results[quantity.check].check.where] if quantity.check else []
    chosen = [naming.of(it) for it in wheres if it]
    caption = sentence(
        f"{label}, over {naming.of(x)} and {naming.of(y)}",
        settings([quantity], naming),
        quantity.check
        and f"The claim is that {naming.statement(study.results[quantity.check].check)}",
        bool(apart) and "A dot marks a cell that is significantly beyond the check's tolerance",
        *(
            f"The map is blank in {counted(count, 'place')} {why}"
            for why, count in blanks.items()
            if count
        ),
        blanks[_BLANKS[0]] > 0 and chosen and f"Cells were kept only where {listed(chosen)}",
    )
    return Content(plot, numbers(named), caption)


def _side(cells: Sequence[Cell], name: str, scale: str | None) -> tuple[MapAxis, dict[Any, int]]:
    """An axis, and the place on it of each of the name's values."""
    values: list[Any] = [value for (value,) in groups(cells, [name])]
    if is_numeric(cells[0], name):
        values.sort()
        side = MapAxis(np.array(values), scale or natural_scale(values))
    else:
        names = [own_words(name, it) or numeral(it) for it in values]
        side = MapAxis(np.arange(len(values), dtype=float), names=names)
    return side, {value: place for place, value in enumerate(values)}


def _height(tree: ast.expr, fixed: dict[str, Any], x: str, y: str, *at: np.ndarray) -> np.ndarray:
    return evaluate(tree, fixed | dict(zip((x, y), at, strict=True)))
