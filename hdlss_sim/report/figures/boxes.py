"""Box plots: the spread of each value in each cell, side by side."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from hdlss_sim.checks.judging.values import cell_values
from hdlss_sim.errors import InputError
from hdlss_sim.experiment.report_schema import Figure
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.report.arrangement import (
    MOST_PANELS,
    facets,
    groups,
    is_numeric,
    key,
    natural_scale,
    separating,
)
from hdlss_sim.report.estimation import CellEstimate, Study, exact_value, failures, numbers
from hdlss_sim.report.figures.content import Content, plot_of
from hdlss_sim.report.figures.defaults import lines_and_panels, series_of, x_name
from hdlss_sim.report.figures.drawing.plot import Panel
from hdlss_sim.report.figures.drawing.samples import Box, box_of, draw_boxes
from hdlss_sim.report.figures.panels import require_visible
from hdlss_sim.report.figures.tracing import marks_of, named_points
from hdlss_sim.report.quantities import Quantity
from hdlss_sim.report.text.markup import for_plain
from hdlss_sim.report.text.naming import Naming, listed, own_words, sentence
from hdlss_sim.report.text.numerals import decade_numerals, numeral

_MOST_BOXES = 2000
_COLUMNS = ("whisker_lower", "q25", "q75", "whisker_upper")


def box_figure(study: Study, figure: Figure, cells: Sequence[Cell]) -> Content:
    naming, series = Naming(figure.labels), series_of(figure, study.experiment)
    free = separating(cells, [*figure.rows, *figure.columns, *figure.lines])
    x = x_name(figure, study.experiment, cells) or next(reversed(free), None)
    lines, rest = lines_and_panels(figure, cells, x, len(series))
    grid = facets(cells, naming, rows=figure.rows, columns=figure.columns, rest=rest)
    if len(grid.panels) > MOST_PANELS or len(cells) * len(series) > _MOST_BOXES:
        raise InputError("there are too many boxes to draw; choose fewer cells with 'where'")
    slots = [*groups(cells, [x] if x else [])]
    if x and is_numeric(cells[0], x):
        slots.sort()
    styles, names = [*groups(cells, lines)], [it.subject(naming) for it in series]

    boxes, measured, ticks = (
        {},
        [],
        [own_words(str(x), it[0]) or numeral(it[0]) for it in slots if it],
    )
    if (
        x
        and is_numeric(cells[0], x)
        and natural_scale(at := [float(it) for (it,) in slots]) == "log"
    ):
        ticks = decade_numerals(at) if not np.any(np.log10(at) % 1) else ticks
    for place, (one, name) in enumerate(zip(series, names, strict=True)):
        found = {}
        for sample in cell_values(study.data, one.value, study.defined(one.value, cells)):
            cell, style = sample.cell, len(series) * styles.index(key(sample.cell, lines)) + place
            label = ", ".join(filter(None, [name * (len(series) > 1), naming.cell(cell, lines)]))
            theory = {
                k: exact_value(it, cell) for k, it in (figure.reference | one.reference).items()
            }
            require_visible(sample.values, figure.yscale, "yscale")
            box = box_of(
                sample.values, slots.index(key(cell, [x])) if x else style, style, label, theory
            )
            boxes[name, cell.index], nan = box, float("nan")
            found[cell.index] = CellEstimate(
                cell, box.five[2], nan, nan, nan, len(sample.values), sample.failed
            )
        measured.append((name, Quantity(one.value), found))
    if x is None:
        labels = {box.style: box.label for box in boxes.values()}
        ticks = [labels.get(style, "") for style in range(max(labels, default=0) + 1)]

    def panel(own: Sequence[Cell]) -> Panel:
        shown: list[Box] = [
            boxes[k] for name in names for c in own if (k := (name, c.index)) in boxes
        ]
        abreast = len(series) * len(styles) if x else 1
        draw = partial(
            draw_boxes, boxes=shown, ticks=ticks, abreast=abreast, scale=figure.yscale or "linear"
        )
        by_line = {len(series) * styles.index(k): it for k, it in groups(own, lines).items()}
        return Panel(draw, marks=marks_of(figure.marks, by_line, "y"))

    named = named_points(measured)
    plot = plot_of(
        grid, [panel(facet.cells) for facet in grid.panels], xlabel=naming.of(x) if x else "",
        ylabel=names[0] if len(names) == 1 else "Value", footnote=failures(named),
    )  # fmt: skip
    drawn = [boxes[name, point.cell.index] for name, point in named]
    more = {
        column: [box.five[k] for box in drawn]
        for column, k in zip(_COLUMNS, (0, 1, 3, 4), strict=True)
    }
    more |= {
        for_plain(label): [box.theory.get(label, float("nan")) for box in drawn]
        for label in {label: None for box in drawn for label in box.theory}
    }
    table = numbers(named, **more).rename(columns={"estimate": "median"})
    caption = sentence(
        f"Box plots of {listed(names)}: the median and quartiles, with whiskers to the furthest "
        "values within 1.5 interquartile ranges of the box",
        "Dots are the values beyond, thinned where there are many",
    )
    unused = ["standard_error", "lower", "upper", "heavy_tails"]
    return Content(plot, table.drop(columns=unused), caption)
