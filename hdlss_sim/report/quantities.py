"""The numbers of curves, maps and tables: one estimate, with its uncertainty, in each cell."""

from __future__ import annotations

import ast
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from hdlss_sim import checks
from hdlss_sim.checks.estimates import Estimate
from hdlss_sim.checks.judging.structure import Structure
from hdlss_sim.checks.judging.summaries import cell_table, estimates
from hdlss_sim.checks.judging.values import select, vectors_in
from hdlss_sim.checks.results import CellResult, CheckResult
from hdlss_sim.errors import InputError, suggestion
from hdlss_sim.experiment.check_schema import Check
from hdlss_sim.experiment.report_schema import Display, Item
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.formulas.evaluation import evaluate, parse
from hdlss_sim.report.text.markup import for_figure, for_plain
from hdlss_sim.report.text.naming import Naming, counted

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

CHECK_SUMMARIES = ("distance", "p_value", "verdict")
_WORDS = {"sd": "SD", "mse": "MSE", "rmse": "RMSE", "p_value": "p-value"}


@dataclass(frozen=True)
class Study:
    """What a report is made from. Without `given` results, checks are judged when first needed."""

    data: xr.Dataset
    experiment: Experiment
    given: Mapping[str, CheckResult] | None = None

    @cached_property
    def results(self) -> Mapping[str, CheckResult]:
        return checks.judge(self.data, self.experiment) if self.given is None else self.given

    @cached_property
    def vectors(self) -> dict[str, bool]:
        return vectors_in(self.data)

    def judged(self, quantity: Quantity) -> dict[tuple[int, ...], CellResult]:
        """The results behind a quantity that is a check's distance; nothing for any other."""
        if quantity.check is None or quantity.summary != "distance":
            return {}
        return {it.cell.index: it for it in self.results[quantity.check].cells}

    def is_constant(self, quantity: Quantity) -> bool:
        """Whether nothing in it is random, though it may have been recorded."""
        value = quantity.value
        return value is not None and Structure(value, self.experiment, self.vectors).constant


@dataclass(frozen=True)
class Quantity:
    """One summary of a formula, or of a check."""

    value: str | None = None
    check: str | None = None
    summary: str = "mean"
    target: str | None = None
    level: float | None = None
    probability: float | None = None
    label: str | None = None
    digits: int | None = None

    def is_exact(self, records: Mapping[str, bool]) -> bool:
        """Whether it is a formula of parameters alone, with nothing simulated in it."""
        return self.value is not None and not parse(self.value).names & records.keys()

    def subject(self, naming: Naming) -> str:
        if self.label is not None:
            return for_figure(self.label)
        return naming.of(self.value or self.check or "")

    def measure(self) -> str:
        if self.summary == "mean" and isinstance(
            parse(self.value or "0").tree, ast.Compare | ast.BoolOp
        ):
            return "probability"
        if self.summary == "quantile":
            return f"{self.probability:g} quantile"
        return _WORDS.get(self.summary, self.summary.replace("_", " "))


class CellEstimate(NamedTuple):
    """A quantity in one cell. `lower` and `upper` are its 95% interval."""

    cell: Cell
    estimate: float
    standard_error: float
    lower: float
    upper: float
    replications: int = 0
    failed: int = 0

    @classmethod
    def of(cls, cell: Cell, it: Estimate) -> CellEstimate:
        return cls(cell, it.value, it.error, it.lower, it.upper, it.count, it.failed)


def named_check(experiment: Experiment, name: str) -> Check:
    if name not in experiment.checks:
        raise InputError(f"there is no check '{name}'. {suggestion(name, experiment.checks)}")
    return experiment.checks[name]


def cells_of(display: Display, experiment: Experiment) -> list[Cell]:
    """The cells that `where` selects, less those in which none of the named checks applies."""
    cells = select(experiment.design, display.where)
    names = [entry.check for entry in display.values] or [display.check]
    checked = [named_check(experiment, name) for name in names if name is not None]
    if len(checked) < len(names):
        return cells
    judged = {cell.index for it in checked for cell in select(experiment.design, it.where)}
    if not (cells := [cell for cell in cells if cell.index in judged]):
        raise InputError("'where' leaves none of the cells of the check; loosen it")
    return cells


def quantities(
    display: Display, *, summary: str = "mean", of_check: Sequence[str] = ("distance",)
) -> list[Quantity]:
    """Each of the display's values under each of its summaries. An entry's own keys win."""
    found = []
    for entry in display.values or [Item(value=display.value, check=display.check)]:
        inherited = [it for it in display.summary if (it in CHECK_SUMMARIES) == bool(entry.check)]
        options = {
            key: getattr(display if getattr(entry, key) is None else entry, key, None)
            for key in ("target", "level", "probability", "digits")
        }
        label = entry.label if display.values else display.label
        found += [
            Quantity(entry.value, entry.check, name, label=label, **options)
            for name in entry.summary or inherited or (of_check if entry.check else [summary])
        ]
    return found


def settled(found: Sequence[Quantity], records: Mapping[str, bool]) -> list[Quantity]:
    """An exact value has no summaries, so it stands once."""
    plain = [
        Quantity(it.value, label=it.label, digits=it.digits) if it.is_exact(records) else it
        for it in found
    ]
    return list(dict.fromkeys(plain))


def headings(found: Sequence[Quantity], naming: Naming, records: Mapping[str, bool]) -> list[str]:
    """The shortest names that tell the quantities apart."""
    subjects = [it.subject(naming) for it in found]
    measures = {it.measure() for it in found if not it.is_exact(records)}

    def heading(quantity: Quantity, subject: str) -> str:
        named = quantity.label is not None and subjects.count(subject) == 1
        if named or quantity.is_exact(records) or (len(measures) == 1 and len(found) > 1):
            return subject
        measure = _capital(quantity.measure())
        return measure if len(set(subjects)) == 1 < len(found) else f"{measure} of {subject}"

    names = [heading(*pair) for pair in zip(found, subjects, strict=True)]
    return [
        name if names.count(name) == 1 else f"{name} ({names[: place + 1].count(name)})"
        for place, name in enumerate(names)
    ]


def axis_label(found: Sequence[Quantity], naming: Naming, study: Study) -> str:
    """What the quantities have in common; the legend says the rest."""
    simulated = [it for it in found if not it.is_exact(study.vectors)]
    if len(found) == 1 and found[0].check and found[0].label is None:
        check = study.experiment.checks[found[0].check]
        return _distance_in_words(check, naming) if found[0].summary == "distance" else "p-value"
    if len(found) == 1:
        return headings(found, naming, study.vectors)[0]
    if len({it.measure() for it in simulated}) == 1:
        return _capital(simulated[0].measure())
    subjects = {it.subject(naming) for it in simulated}
    return subjects.pop() if len(subjects) == 1 else "Value"


def _distance_in_words(check: Check, naming: Naming) -> str:
    value, target = naming.of(check.value), naming.of(check.target)
    limit = f"({target})" if " " in check.target or check.target[0] == "-" else target
    return {
        "law": f"Distance of {value} from {target}",
        "tends_to": f"P(|{value} − {limit}| > {naming.of(check.within or '')})",
        "mean": f"Distance of the mean of {value} from {target}",
        "at_most": f"Excess of the mean of {value} over {target}",
        "at_least": f"Shortfall of the mean of {value} from {target}",
    }[check.kind]


def _capital(words: str) -> str:
    return words if words == "p-value" else words[0].upper() + words[1:]


def points(
    study: Study, quantity: Quantity, cells: Sequence[Cell]
) -> dict[tuple[int, ...], CellEstimate]:
    """The quantity by cell index. A check has none in the cells that it leaves out."""
    if quantity.check is not None:
        wanted, nan = {cell.index for cell in cells}, math.nan
        return {
            it.cell.index: CellEstimate(
                it.cell, it.p_value, nan, nan, nan, it.replications, it.failed
            )
            if quantity.summary == "p_value"
            else CellEstimate(
                it.cell, it.distance, nan, it.lower, it.upper, it.replications, it.failed
            )
            for it in study.results[quantity.check].cells
            if it.cell.index in wanted
        }
    assert quantity.value is not None
    if quantity.is_exact(study.vectors):
        exact = [float(evaluate(parse(quantity.value).tree, cell.parameters)) for cell in cells]
        exact = [it if math.isfinite(it) else math.nan for it in exact]
        return {
            c.index: CellEstimate(c, it, 0.0, it, it) for c, it in zip(cells, exact, strict=True)
        }
    found = estimates(
        study.data, quantity.value, cells, quantity.summary,
        target=quantity.target, level=quantity.level, probability=quantity.probability,
    )  # fmt: skip
    drawn = [CellEstimate.of(cell, it) for cell, it in zip(cells, found, strict=True)]
    if study.is_constant(quantity):  # a recorded 0 or 1 is no share, and has no interval
        drawn = [p._replace(standard_error=0.0, lower=p.estimate, upper=p.estimate) for p in drawn]
    return {point.cell.index: point for point in drawn}


def numbers(named: Sequence[tuple[str, CellEstimate]], **more: Sequence[object]) -> pd.DataFrame:
    """A row for each quantity and cell."""
    cells, *columns = zip(*(point for _, point in named), strict=True)
    before = {"quantity": [for_plain(name) for name, _ in named]}
    return cell_table(
        before, cells, dict(zip(CellEstimate._fields[1:], columns, strict=True)) | more
    )


def failures(named: Sequence[tuple[str, CellEstimate]]) -> str:
    """A line that owns up to failed replications, or nothing."""
    failed = [point for _, point in named if point.failed]
    if not failed:
        return ""
    cells = len({point.cell.index for point in failed})
    worst = max(failed, key=lambda point: point.failed)
    return (
        f"Failed replications are left out of {counted(cells, 'cell')}: "
        f"{'up to ' * (len(failed) > 1)}{worst.failed:,} of {worst.failed + worst.replications:,}"
    )
