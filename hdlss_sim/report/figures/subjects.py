"""What a figure of curves shows: summaries, a check's distance, or its value beside its claim."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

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
from hdlss_sim.report.estimation import CellEstimate, Index, Study, points
from hdlss_sim.report.figures.defaults import figure_quantities
from hdlss_sim.report.figures.tracing import Measured
from hdlss_sim.report.quantities import Quantity, axis_label, headings, is_event, settings
from hdlss_sim.report.text.naming import Naming, capital, listed, sentence


class Theory(NamedTuple):
    """A formula that estimates are read against, or with `upper` the region up to that formula.

    `owner` is the place of the one quantity that it belongs to, and `style` numbers its dashes.
    """

    label: str
    formula: str
    upper: str | None = None
    owner: int | None = None
    is_reference: bool = False
    style: int = 0


@dataclass(frozen=True)
class Subject:
    """`axis` names what is measured, and `key` is what the legend calls a lone curve."""

    study: Study
    figure: Figure
    measured: list[Measured]
    axis: str
    theories: list[Theory]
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
        label = axis_label(
            [quantity], Naming(self.figure.labels), self.study.experiment, self.study.vectors
        )
        return [(label, quantity, points(self.study, quantity, cells))]


def subject_of(study: Study, figure: Figure, cells: Sequence[Cell]) -> Subject:
    given = [Theory(*it, is_reference=True) for it in figure.reference.items()]
    marks = [Theory(*it) for it in figure.marks.items()]
    if figure.reach is not None and not figure.along:
        marks.append(Theory(f"target {figure.reach:g}", repr(figure.reach)))
    check = study.experiment.checks.get(figure.check or "")
    if (
        check
        and check.law is None
        and not (figure.kind == "convergence" or figure.summary or figure.along)
    ):
        subject = _claim(study, figure, check, cells, given + marks)
    else:
        subject = _summaries(study, figure, cells, given, marks)
    labels = [*{it.label: None for it in subject.theories if it.upper is None}]
    styled = [
        it if it.upper else it._replace(style=labels.index(it.label)) for it in subject.theories
    ]
    return replace(subject, theories=styled)


def _summaries(
    study: Study, figure: Figure, cells: Sequence[Cell], given: list[Theory], marks: list[Theory]
) -> Subject:
    naming, experiment = Naming(figure.labels), study.experiment
    found = figure_quantities(figure, experiment, study.vectors)
    labels = headings(found, naming, study.vectors)
    measured = [(a, it, points(study, it, cells)) for a, it in zip(labels, found, strict=True)]
    given += [
        Theory(label, formula, owner=place, is_reference=True)
        for place, it in enumerate(found)
        for label, formula in it.reference
    ]
    tests = [it for it in found if it.summary in ("rejection_rate", "size_adjusted_power")]
    levels = sorted({it.level for it in tests if it.level and not it.along})
    marks += [Theory(f"nominal level {level:g}", repr(level)) for level in levels]
    checks = [experiment.checks[it.check] for it in found if it.check]
    if len(found) == 1 and study.judged(found[0]):
        tolerance = checks[0].tolerance or repr(DEFAULT_SHARE * (checks[0].kind == "tends_to"))
        if any(number(tolerance, cell.parameters) for cell in cells):
            marks.append(Theory("tolerance", tolerance))
    axis = axis_label(found, naming, experiment, study.vectors)
    spreads = {it.spread == "sd" and not it.along for it in found if not study.is_constant(it)}
    shown = [("95% intervals", "one standard deviation either side")[it] for it in sorted(spreads)]
    theories = [
        f"{naming.of(it.formula)}"
        + (f" for {labels[it.owner]}" if it.owner is not None and found[1:] else "")
        for it in given
    ]
    what = axis
    if found[1:] and not figure.along and {it.subject(naming) for it in found} == {axis}:
        what = f"{listed(labels)} of {axis}"
    elif found[1:] and not figure.along and " of " not in "".join(labels):
        worded = checks or any(it.label and it.label[0] != "$" for it in found)
        what += f"{', for' if worded or axis == 'Value' else ' of'} {listed(labels)}"
    caption = sentence(
        what + (f", with {' or '.join(shown)}" if shown else ""),
        settings(found, naming),
        len(checks) == 1 and f"The claim is that {naming.statement(checks[0])}",
        bool(checks) and "Sampling alone stays under the noise floor 95% of the time",
        bool(theories) and f"The theory that is drawn is {listed(theories, '; ')}",
    )
    key = ""  # a lone curve needs a name only to be told from its theory
    if given:
        named = figure.values and found[0].label
        key = found[0].subject(naming) if named or not shown else "simulated"
    return Subject(study, figure, measured, axis, given + marks, caption, key)


def _claim(
    study: Study, figure: Figure, check: Check, cells: Sequence[Cell], theories: list[Theory]
) -> Subject:
    naming, summary = Naming(figure.labels), "median" if check.kind == "median" else "mean"
    quantity = Quantity(
        check.value,
        summary=summary,
        label=figure.label,
        spread=figure.spread,
        event=is_event(check.value, study.experiment),
    )
    subject, target = quantity.subject(naming), check.target
    if check.kind == "tends_to":
        found, axis, how = _central(study, check.value, cells), subject, "median and central 90%"
        near, words = check.within, f"within {naming.of(str(check.within))}"
    else:
        found, near, words = points(study, quantity, cells), check.tolerance, "tolerance"
        gaps, hidden = _departures(found, target, near)
        asked = "detrend" in figure.model_fields_set
        # What the user says about the value's axis would be wrong after an unasked subtraction.
        axis_keys = {"ylabel", "ylim", *(() if figure.x else ("xlabel", "xlim"))}
        described = theories or axis_keys & figure.model_fields_set
        if figure.detrend if asked else hidden and not described:
            found, subject, target = gaps, f"{subject}, less the claim", "0"
        random = not study.is_constant(quantity)
        measured = random and figure.label is None
        axis = f"{capital(quantity.measure())} of {subject}" if measured else subject
        spread = "mean and SD" if figure.spread == "sd" else "estimate and 95% interval"
        how = spread if random else "value"
    claimed = {"tends_to": "limit", "at_most": "at most", "at_least": "at least"}.get(
        check.kind, "claimed"
    )
    label = naming.of(target)
    theories = [
        Theory(label if claimed in label.split() else f"{claimed}: {label}", target),
        *theories,
    ]
    if near is not None:
        low = target if check.kind == "at_most" else f"({target}) - ({near})"
        high = target if check.kind == "at_least" else f"({target}) + ({near})"
        theories.append(Theory(words, low, high))
    caption = f"The {how} of {subject}, beside the claim that {naming.statement(check)}"
    named = f"{capital(how)} of {subject}" if check.kind == "tends_to" else axis
    return Subject(study, figure, [(named, quantity, found)], axis, theories, caption, how)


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
    return gaps, np.nanmax(sizes) < 0.04 * np.ptp(claims or [0])


def _central(study: Study, value: str, cells: Sequence[Cell]) -> dict[Index, CellEstimate]:
    found = {}
    for it in cell_values(study.data, value, study.defined(value, cells)):
        count = len(it.values)
        low, middle, high = np.quantile(it.values if count else [np.nan], [0.05, 0.5, 0.95])
        found[it.cell.index] = CellEstimate(it.cell, middle, np.nan, low, high, count, it.failed)
    return found
