"""Figures of estimates against a parameter: convergence, size and power, and a check's claim."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from hdlss_sim.checks.results import Rate
from hdlss_sim.experiment.report_schema import Figure
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.formulas.evaluation import number
from hdlss_sim.report.arrangement import MOST_PANELS, facets, groups, natural_scale, separating
from hdlss_sim.report.drawing.curves import Curve, Guide, draw_curves, draw_dots
from hdlss_sim.report.figures.content import Content, plot_of
from hdlss_sim.report.figures.defaults import MOST_UNASKED_PANELS, x_name
from hdlss_sim.report.figures.overview import overview
from hdlss_sim.report.figures.subjects import subject_of
from hdlss_sim.report.figures.tracing import (
    Index,
    curve_through,
    named_points,
    noise_floors,
    traced,
)
from hdlss_sim.report.quantities import Study, failures, numbers
from hdlss_sim.report.text.markup import for_plain
from hdlss_sim.report.text.naming import Naming, sentence
from hdlss_sim.report.text.numerals import MISSING, error_places, with_error

_MOST_UNASKED_LINES = 8
_MOST_LINES = 40
_MOST_DOTS = 40


def curve_figure(study: Study, figure: Figure, cells: Sequence[Cell]) -> Content:
    curves = _Curves(study, figure, cells)
    if curves.crowded:
        return overview(study, figure, cells, curves.subject.for_overview())
    return curves.content()


class _Curves:
    """Swept names go to the axis, then to lines, then to panels. With no axis, cells are rows."""

    def __init__(self, study: Study, figure: Figure, cells: Sequence[Cell]) -> None:
        self.figure, self.cells, self.naming = figure, cells, Naming(figure.labels)
        self.subject = subject_of(study, figure, cells)
        self.x, self.lines = x_name(figure, study.experiment, cells), figure.lines
        faceted, each = [*figure.rows, *figure.columns], len(self.subject.measured)
        self.rest = separating(cells, [*faceted, *self.lines, *filter(None, [self.x])])
        self.listed, self.rest = ([], self.rest) if self.x else (self.rest, [])
        for name in reversed([] if figure.lines else self.rest):
            if each * len(groups(cells, [name, *self.lines])) <= _MOST_UNASKED_LINES:
                self.lines, self.rest = [name, *self.lines], [it for it in self.rest if it != name]

        self.rows = [*groups(cells, self.listed).values()]
        self.at: dict[Index, float] = {
            cell.index: float(cell.parameters[self.x]) if self.x else row
            for row, own in enumerate(self.rows)
            for cell in own
        }
        self.styles = [*groups(cells, self.lines)]
        self.panels = len(groups(cells, [*faceted, *self.rest]))
        self.crowded = (
            self.panels > (MOST_PANELS if faceted else MOST_UNASKED_PANELS)
            or len(self.rows) > _MOST_DOTS
            or each * len(self.styles) > _MOST_LINES
        )
        log = figure.kind == "convergence" and min(self.at.values()) > 0
        self.xscale = figure.xscale or ("log" if log else natural_scale(self.at.values()))
        self.rates: dict[tuple[str, Index], Rate] = {}

    def content(self) -> Content:
        figure, subject = self.figure, self.subject
        grid = facets(
            self.cells, self.naming, rows=figure.rows, columns=figure.columns, rest=self.rest
        )
        named = named_points(subject.measured)
        drawn = [self._panel(facet.cells) for facet in grid.panels]
        plot = plot_of(grid, drawn, footnote=failures(named))
        if self.x:
            plot = replace(plot, xlabel=self.naming.of(self.x), ylabel=subject.axis)
        else:
            each = max(1.25, 0.5 * len(subject.measured) * len(self.styles))
            lines = sum(max(each, 1 + len(for_plain(name)) // 36) for name in self._row_names())
            plot = replace(plot, xlabel=subject.axis, aspect=0.1, least_lines=lines)

        more = self._guide_columns([point.cell for _, point in named])
        if self.rates:
            fitted = [self.rates.get((label, point.cell.index)) for label, point in named]
            more["slope"] = [it.exponent if it else np.nan for it in fitted]
            more["slope_error"] = [it.error if it else np.nan for it in fitted]
        slopes = (
            "A line with a slope is the power law fitted to the points that stand clear of the "
            "noise; its standard error is in parentheses"
        )
        caption = sentence(subject.caption, slopes * bool(self.rates))
        return Content(plot, numbers(named, **more), caption)

    def _row_names(self) -> list[str]:
        return [self.naming.cell(own[0], self.listed) for own in self.rows]

    def _panel(self, cells: Sequence[Cell]) -> tuple[Callable[..., None], str]:
        lines = groups(cells, self.lines)
        found = [
            it
            for values, own in lines.items()
            for it in self._curves(own, self.styles.index(values))
        ]
        guides = [guide for own in lines.values() for guide in self._guides(own)]
        curves, slopes = [curve for curve, _ in found], [slope for _, slope in found]
        scale = self.subject.scale
        if self.x is None:
            scale = self.figure.xscale or scale
            return partial(
                draw_dots, curves=curves, guides=guides, names=self._row_names(), scale=scale
            ), ""
        note = f"slope{'s' * (len(slopes) > 1)} {', '.join(it or MISSING for it in slopes)}"
        draw = partial(draw_curves, curves=curves, guides=guides, xscale=self.xscale, yscale=scale)
        return draw, note * (self.panels > 1 and any(slopes))

    def _curves(self, own: Sequence[Cell], group: int) -> Iterator[tuple[Curve, str]]:
        """Each quantity's curve through one line of cells, and its slope if it has one."""
        subject, ordered = self.subject, sorted(own, key=lambda cell: self.at[cell.index])
        several = len(subject.measured) > 1
        for place, (name, quantity, found) in enumerate(subject.measured):
            if not (line := [found[cell.index] for cell in ordered if cell.index in found]):
                continue
            curve = curve_through(
                line, self.at, style=group * len(subject.measured) + place,
                exact=quantity.is_exact(subject.study.vectors), bars=quantity.check is not None,
            )  # fmt: skip
            slope = ""
            if (
                self.x
                and self.xscale == "log"
                and (rate := subject.rate(quantity, line, [*curve.x]))
            ):
                slope = with_error(rate.exponent, rate.error, error_places(max(rate.error, 3e-3)))
                self.rates |= {(name, point.cell.index): rate for point in line}
                curve = replace(curve, fit=rate.coefficient * curve.x**rate.exponent)
            parts = [
                name if several else subject.key * (not self.lines),
                self.naming.cell(own[0], self.lines),
                f"slope {slope}" if slope and self.panels == 1 else "",
            ]
            yield replace(curve, label=", ".join(filter(None, parts))), slope

    def _guides(self, own: Sequence[Cell]) -> Iterator[Guide]:
        for _, quantity, _ in self.subject.measured:
            places, heights = noise_floors(self.subject.study.judged(quantity), own, self.at)
            if np.any(heights > 0):
                yield Guide(places, 0 * heights, "noise floor", heights)
        for style, (label, low, high) in enumerate(self.subject.guides):
            if high is None:
                yield Guide(*traced(low, own, self.at, self.x, self.xscale), label, style=style)
            else:
                ends = [traced(it, own, self.at, None, self.xscale) for it in (low, high)]
                yield Guide(*ends[0], label, ends[1][1])

    def _guide_columns(self, cells: Sequence[Cell]) -> dict[str, list[float]]:
        columns = {}
        for label, low, high in self.subject.guides:
            for end, formula in (
                {"": low}.items() if high is None else [(" from", low), (" to", high)]
            ):
                columns[for_plain(label) + end] = [number(formula, c.parameters) for c in cells]
        floors = []
        for _, quantity, found in self.subject.measured:
            judged = self.subject.study.judged(quantity)
            floors += [judged[index].noise_floor if judged else np.nan for index in found]
        return columns if np.isnan(floors).all() else columns | {"noise_floor": floors}
