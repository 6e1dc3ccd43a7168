"""What a figure of curves shows: summaries, a check's distance, or its value beside its claim."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hdlss_sim.checks.estimates import NORMAL_POINT
from hdlss_sim.checks.judging.claims import DEFAULT_SHARE
from hdlss_sim.checks.judging.values import cell_values
from hdlss_sim.checks.results import Measurement, Rate
from hdlss_sim.checks.trend import fitted_rate
from hdlss_sim.experiment.check_schema import Check
from hdlss_sim.experiment.report_schema import Figure
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.formulas.evaluation import number
from hdlss_sim.report.figures.defaults import figure_quantities
from hdlss_sim.report.figures.tracing import Index, Measured
from hdlss_sim.report.quantities import CellEstimate, Quantity, Study, axis_label, headings, points
from hdlss_sim.report.text.markup import literal
from hdlss_sim.report.text.naming import Naming, definitions, sentence

Guides = list[tuple[str, str, str | None]]  # a label, and formulas of a line or of a region's ends


@dataclass(frozen=True)
class Subject:
    """`axis` names what is measured, and `key` is what the legend calls a lone curve."""

    study: Study
    figure: Figure
    measured: list[Measured]
    axis: str
    guides: Guides
    caption: str
    key: str = ""

    @cached_property
    def scale(self) -> str:
        """Logarithmic for convergence, and for positive values that span several decades."""
        values = np.array([it.estimate for _, _, found in self.measured for it in found.values()])
        values = values[np.isfinite(values)]
        if self.figure.yscale or not np.any(values > 0):
            return self.figure.yscale or "linear"
        if self.figure.kind == "convergence":
            return "log" if values.min() >= 0 else "linear"
        wide = self.figure.kind == "curve" and values.max() > max(10, 300 * values.min()) > 0
        return "log" if wide and values.min() > 0 else "linear"

    def rate(
        self, quantity: Quantity, line: Sequence[CellEstimate], x: Sequence[float]
    ) -> Rate | None:
        """The power law through the points that stand clear of the noise, as a check fits it."""
        fits = self.figure.rate and self.figure.kind == "convergence" and self.scale == "log"
        if not fits or quantity.summary == "p_value":
            return None
        if judged := self.study.judged(quantity):
            kind = self.study.experiment.checks[str(quantity.check)].kind
            found = [judged[point.cell.index] for point in line]
            return fitted_rate(x, found, bounded=kind in ("law", "tends_to"))
        sizes = [
            Measurement(
                replications=it.replications, tolerance=0, distance=it.estimate,
                noise_floor=NORMAL_POINT * it.standard_error,
            )
            for it in line
        ]  # fmt: skip
        return fitted_rate(x, sizes, bounded=False)

    def for_overview(self) -> list[Measured]:
        """A claim's target may differ from cell to cell, so its overview is of its distance."""
        if self.figure.check is None or self.measured[0][1].check:
            one = len(self.measured) == 1
            return [(self.axis if one else label, it, found) for label, it, found in self.measured]
        quantity = Quantity(check=self.figure.check, summary="distance")
        cells = [point.cell for point in self.measured[0][2].values()]
        label = axis_label([quantity], Naming(self.figure.labels), self.study)
        return [(label, quantity, points(self.study, quantity, cells))]


def subject_of(study: Study, figure: Figure, cells: Sequence[Cell]) -> Subject:
    naming, experiment = Naming(figure.labels), study.experiment
    guides: Guides = [(label, formula, None) for label, formula in figure.reference.items()]
    if figure.check is not None and figure.kind != "convergence" and not figure.summary:
        check = experiment.checks[figure.check]
        if check.kind != "law":
            return _claim(study, figure, check, cells, guides)

    found = figure_quantities(figure, study.vectors)
    labels = headings(found, naming, study.vectors)
    measured = [(a, it, points(study, it, cells)) for a, it in zip(labels, found, strict=True)]
    levels = sorted({it.level for it in found if it.level and it.summary == "rejection_rate"})
    guides += [(f"nominal level {level:g}", repr(level), None) for level in levels]
    checks = [experiment.checks[it.check] for it in found if it.check]
    if len(found) == 1 and checks and found[0].summary == "distance":
        tolerance = checks[0].tolerance or repr(DEFAULT_SHARE * (checks[0].kind == "tends_to"))
        if any(number(tolerance, cell.parameters) for cell in cells):
            guides.append(("tolerance", tolerance, None))
    axis = axis_label(found, naming, study)
    caption = sentence(
        axis + ", with 95% intervals" * any(not study.is_constant(it) for it in found),
        "Sampling alone stays under the noise floor 95% of the time" * bool(checks),
        definitions([it.value for it in found] + [it.value for it in checks], experiment),
    )
    return Subject(study, figure, measured, axis, guides, caption)


def _claim(
    study: Study, figure: Figure, check: Check, cells: Sequence[Cell], guides: Guides
) -> Subject:
    quantity = Quantity(check.value, label=figure.label)
    subject, target = quantity.subject(Naming(figure.labels)), check.target
    if check.kind == "tends_to":
        found, axis, how = _central(study, check.value, cells), subject, "median and central 90%"
        near, words = check.within, f"within {literal(check.within or '')}"
    else:
        found, near, words = points(study, quantity, cells), check.tolerance, "tolerance"
        gaps, hidden = _departures(found, target, near)
        asked = "detrend" in figure.model_fields_set
        # What the user says about the value's axis would be wrong after an unasked subtraction.
        axis_keys = {"ylabel", "ylim", *(() if figure.x else ("xlabel", "xlim"))}
        described = figure.reference or axis_keys & figure.model_fields_set
        if figure.detrend if asked else hidden and not described:
            found, subject, target = gaps, f"{subject}, less the claim", "0"
        random = not study.is_constant(quantity)
        axis = (
            f"{quantity.measure().capitalize()} of {subject}"
            if random and figure.label is None
            else subject
        )
        how = "estimate and 95% interval" if random else "value"
    claimed = {"tends_to": "limit", "mean": "claimed"}.get(check.kind, check.kind.replace("_", " "))
    guides = [(f"{claimed}: {Naming(figure.labels).of(target)}", target, None), *guides]
    if near is not None:
        low = target if check.kind == "at_most" else f"({target}) - ({near})"
        guides.append(
            (words, low, target if check.kind == "at_least" else f"({target}) + ({near})")
        )
    caption = sentence(
        f"The {how} of {subject}, beside the claim that {literal(check.statement)}",
        definitions([check.value], study.experiment),
    )
    named = f"{how.capitalize()} of {subject}" if check.kind == "tends_to" else axis
    return Subject(study, figure, [(named, quantity, found)], axis, guides, caption, how)


def _departures(
    found: dict[Index, CellEstimate], target: str, tolerance: str | None
) -> tuple[dict[Index, CellEstimate], bool]:
    """The points less the claim, and whether it varies too much for them to show otherwise."""
    gaps, claims, sizes = {}, [], [0.0]
    for index, it in found.items():
        claims.append(claim := number(target, it.cell.parameters))
        gaps[index] = it._replace(
            estimate=it.estimate - claim, lower=it.lower - claim, upper=it.upper - claim
        )
        sizes += [claim - it.lower, it.upper - claim, number(tolerance or "0", it.cell.parameters)]
    return gaps, np.nanmax(sizes) < 0.04 * np.ptp(claims)


def _central(study: Study, value: str, cells: Sequence[Cell]) -> dict[Index, CellEstimate]:
    found = {}
    for it in cell_values(study.data, value, cells):
        count = len(it.values)
        low, middle, high = np.quantile(it.values if count else [np.nan], [0.05, 0.5, 0.95])
        found[it.cell.index] = CellEstimate(it.cell, middle, np.nan, low, high, count, it.failed)
    return found
