"""Figures of estimates against a parameter: convergence, size and power, and a check's claim."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from hdlss_sim.experiment.report_schema import Figure
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.report.arrangement import MOST_PANELS, facets, groups, natural_scale
from hdlss_sim.report.estimation import (
    Index,
    Study,
    exact_value,
    failures,
    heavy_tails,
    numbers,
    reached,
)
from hdlss_sim.report.figures.content import Content, plot_of
from hdlss_sim.report.figures.defaults import MOST_UNASKED_PANELS, lines_and_panels, x_name
from hdlss_sim.report.figures.drawing.curves import Curve, Guide, draw_curves, draw_dots
from hdlss_sim.report.figures.drawing.plot import Panel
from hdlss_sim.report.figures.overview import overview
from hdlss_sim.report.figures.subjects import Theory, subject_of
from hdlss_sim.report.figures.tracing import (
    curve_through,
    marks_of,
    named_points,
    noise_floors,
    traced,
)
from hdlss_sim.report.text.markup import for_plain
from hdlss_sim.report.text.naming import Naming, sentence
from hdlss_sim.report.text.numerals import MISSING, error_places, with_error, with_interval

_MOST_LINES = 40
_MOST_DOTS = 40
Lines = Mapping[int, Sequence[Cell]]  # the cells of each line, by the number of its first colour


def curve_figure(study: Study, figure: Figure, cells: Sequence[Cell]) -> Content:
    curves = _Curves(study, figure, cells)
    if curves.crowded:
        return overview(study, figure, cells, curves.subject.for_overview())
    return curves.content()


class _Curves:
    """Swept names go to the axis, then to lines, then to panels. With no axis, cells are rows."""

    def __init__(self, study: Study, figure: Figure, cells: Sequence[Cell]) -> None:
        self.study, self.figure, self.cells = study, figure, cells
        self.naming, self.subject = Naming(figure.labels), subject_of(study, figure, cells)
        self.x, self.each = x_name(figure, study.experiment, cells), len(self.subject.measured)
        self.lines, self.rest = lines_and_panels(figure, cells, self.x, self.each)
        self.listed, self.rest = ([], self.rest) if self.x else (self.rest, [])
        self.rows = [*groups(cells, self.listed).values()]
        self.at: dict[Index, float] = {
            cell.index: exact_value(self.x, cell) if self.x else row
            for row, own in enumerate(self.rows)
            for cell in own
        }
        self.styles = [*groups(cells, self.lines)]
        faceted = [*figure.rows, *figure.columns]
        self.panels = len(groups(cells, [*faceted, *self.rest]))
        self.crowded = (
            self.panels > (MOST_PANELS if faceted else MOST_UNASKED_PANELS)
            or len(self.rows) > _MOST_DOTS
            or self.each * len(self.styles) > _MOST_LINES
        )
        log = figure.kind == "convergence" and min(self.at.values()) > 0
        self.xscale = figure.xscale or ("log" if log else natural_scale(self.at.values()))
        self.fitted: dict[str, dict[tuple[str, Index], float]] = {}  # further columns of numbers

    def content(self) -> Content:
        figure, subject = self.figure, self.subject
        grid = facets(
            self.cells, self.naming, rows=figure.rows, columns=figure.columns, rest=self.rest
        )
        named = named_points(subject.measured)
        plot = plot_of(
            grid, [self._panel(it.cells) for it in grid.panels], footnote=failures(named)
        )
        if self.x:
            plot = replace(plot, xlabel=self.naming.of(self.x), ylabel=subject.axis)
        else:
            each = max(1.25, 0.5 * self.each * len(self.styles))
            lines = sum(max(each, 1 + len(for_plain(name)) // 36) for name in self._row_names())
            plot = replace(plot, xlabel=subject.axis, aspect=0.1, least_lines=lines)

        more = self._theory_columns() | {
            column: [values.get((label, point.cell.index), math.nan) for label, point in named]
            for column, values in self.fitted.items()
        }
        if self.x and self.x not in self.cells[0].swept:
            more[f"x_{self.x}"] = [self.at[point.cell.index] for _, point in named]
        caption = sentence(
            subject.caption,
            "slope" in more
            and "A line with a slope is the power law fitted to the points that stand clear of "
            "the noise; its standard error is in parentheses",
            "reached" in more
            and f"A bar at the height {figure.reach:g} is the 95% interval of where the curve "
            "reaches it",
            heavy_tails(named),
        )
        return Content(plot, numbers(named, **more), caption)

    def _row_names(self) -> list[str]:
        return [self.naming.cell(own[0], self.listed) for own in self.rows]

    def _panel(self, cells: Sequence[Cell]) -> Panel:
        lines = {
            self.each * self.styles.index(values): sorted(own, key=lambda it: self.at[it.index])
            for values, own in groups(cells, self.lines).items()
        }
        guides = [*self._noise(lines)]
        followed: set[int | None] = set()  # the lines that have a curve of theory; None is all
        for theory in self.subject.theories:
            guides += (own := [*self._guides(theory, lines)])
            if theory.is_reference and theory.owner is not None:
                followed |= {first + theory.owner for first in lines}
            elif theory.is_reference:
                followed |= {it.colour for it in own if it.colour is not None or np.ptp(it.y) != 0}
        found = [it for first, own in lines.items() for it in self._curves(own, first, followed)]
        curves, remarks = [curve for curve, _ in found], [remark for _, remark in found]
        scale = self.subject.scale
        if self.x is None:
            names, scale = self._row_names(), self.figure.xscale or scale
            return Panel(partial(draw_dots, curves=curves, guides=guides, names=names, scale=scale))
        note = ", ".join(it or MISSING for it in remarks)
        word = "slope" + "s" * (len(remarks) > 1) if "slope" in self.fitted else "reached at"
        return Panel(
            partial(draw_curves, curves=curves, guides=guides, xscale=self.xscale, yscale=scale),
            note=f"{word} {note}" if self.panels > 1 and any(remarks) else "",
            marks=marks_of(self.figure.xmarks, lines, "x"),
        )

    def _curves(
        self, own: Sequence[Cell], first: int, followed: set[int | None]
    ) -> Iterator[tuple[Curve, str]]:
        """Each quantity's curve through one line of cells, and its slope or crossing, if any."""
        subject, figure = self.subject, self.figure
        for style, (name, quantity, found) in enumerate(subject.measured, first):
            if not (line := [found[cell.index] for cell in own if cell.index in found]):
                continue
            exact = quantity.is_exact(self.study.vectors)
            joined = exact or not {style, None} & followed
            curve = curve_through(
                line, self.at, style=style, exact=exact,
                joined=joined if figure.join is None else figure.join,
                bars=quantity.check is not None or quantity.along is not None,
            )  # fmt: skip
            remark, word, columns = "", "", {}
            if self.x and figure.reach is not None and not figure.along:
                it = reached(line, self.x, figure.reach)
                remark, word = with_interval(it.estimate, it.lower, it.upper), "reached at"
                columns = {
                    "reached": it.estimate,
                    "reached_lower": it.lower,
                    "reached_upper": it.upper,
                }
                curve = replace(curve, crossing=(figure.reach, it.lower, it.estimate, it.upper))
            elif (
                self.x
                and self.xscale == "log"
                and (rate := subject.rate(quantity, line, [*curve.x]))
            ):
                remark = with_error(rate.exponent, rate.error, error_places(max(rate.error, 3e-3)))
                word, columns = "slope", {"slope": rate.exponent, "slope_error": rate.error}
                curve = replace(curve, fit=rate.coefficient * curve.x**rate.exponent)
            for column, value in columns.items():
                self.fitted.setdefault(column, {}).update(
                    {(name, p.cell.index): value for p in line}
                )
            lone = "" if self.lines else subject.key
            parts = [
                name if self.each > 1 else lone,
                self.naming.cell(own[0], self.lines),
                f"{word} {remark}" if remark and self.panels == 1 else "",
            ]
            yield replace(curve, label=", ".join(filter(None, parts))), remark

    def _noise(self, lines: Lines) -> Iterator[Guide]:
        for own in lines.values():
            for _, quantity, _ in self.subject.measured:
                places, heights = noise_floors(self.study.judged(quantity), own, self.at)
                if np.any(heights > 0):
                    yield Guide(places, 0 * heights, "noise floor", heights)

    def _guides(self, theory: Theory, lines: Lines) -> Iterator[Guide]:
        """A curve takes the colour of the line that it belongs to; one that all share is grey."""

        def at_cells(formula: str, own: Sequence[Cell]) -> np.ndarray:
            return np.array([(self.at[it.index], exact_value(formula, it)) for it in own]).T

        found = {first: at_cells(theory.formula, own) for first, own in lines.items()}
        x, y = np.concatenate([*found.values()], axis=1)
        x, y = x[order := np.argsort(x)], y[order]
        same, together = (
            np.isclose(y[1:], y[:-1], rtol=1e-3, atol=0, equal_nan=True),
            np.diff(x) == 0,
        )
        shared = same[together].all() if together.any() else np.ptp(y) == 0
        nobodys, label = shared or len(lines) == 1 < self.each, theory.label
        if theory.owner is not None:
            nobodys = shared and len(lines) > 1
            if nobodys and self.each > 1:  # its colour no longer says whose it is
                label += f" for {self.subject.measured[theory.owner][0]}"
        for first, own in lines.items():
            x, y = found[first]
            if theory.upper is not None:
                yield Guide(x, y, theory.label, at_cells(theory.upper, own)[1])
                continue
            curve = traced(theory.formula, own, self.x, self.study.experiment) if self.x else None
            at, heights = curve or (x, y)
            colour = None if nobodys else first + (theory.owner or 0)
            in_view = None if np.isfinite(heights).all() else y
            yield Guide(at, heights, label, None, theory.style, colour, in_view)

    def _theory_columns(self) -> dict[str, list[float]]:
        rows = [
            (place, quantity, point.cell)
            for place, (_, quantity, found) in enumerate(self.subject.measured)
            for point in found.values()
        ]
        columns: dict[str, list[float]] = {}
        for it in self.subject.theories:
            ends = {"": it.formula} if it.upper is None else {" from": it.formula, " to": it.upper}
            for end, formula in ends.items():
                column = columns.setdefault(for_plain(it.label) + end, [math.nan] * len(rows))
                for row, (place, _, cell) in enumerate(rows):
                    if it.owner in (None, place):
                        column[row] = exact_value(formula, cell)
        judged = {it: self.study.judged(it) for _, it, _ in self.subject.measured}
        if any(judged.values()):
            columns["noise_floor"] = [
                judged[it][cell.index].noise_floor if judged[it] else math.nan
                for _, it, cell in rows
            ]
        return columns
