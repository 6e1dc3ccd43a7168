"""What a figure or table asks for: its cells, its quantities, and what they are called."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hdlss_sim.checks.estimates import SUMMARIES as OF_ONE_SAMPLE
from hdlss_sim.checks.judging.values import select
from hdlss_sim.errors import InputError, located, suggestion
from hdlss_sim.experiment.check_schema import Check
from hdlss_sim.experiment.report_schema import Display, Item
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.formulas.evaluation import parse
from hdlss_sim.formulas.trees import written_out
from hdlss_sim.report.arrangement import groups, is_numeric, key, steady
from hdlss_sim.report.text.markup import for_figure
from hdlss_sim.report.text.naming import CASE_LABEL, Naming, capital, listed

CHECK_SUMMARIES = ("distance", "p_value", "verdict")
# Each summary of a formula, and the keys that it cannot do without.
SUMMARIES = {name: [it] if it else [] for name, it in OF_ONE_SAMPLE.items()} | {
    "relative_bias": ["target"],
    "size_adjusted_power": ["level", "null", "rejects"],
}
OPTIONS = ("target", "level", "probability", "null", "rejects", "spread")
_WORDS = {
    "sd": "SD", "mse": "MSE", "rmse": "RMSE", "p_value": "p-value",
    "size_adjusted_power": "size-adjusted power",
}  # fmt: skip
# What a label may call a summary, besides its own name.
_ALSO_CALLED = {
    "sd": "standard deviation",
    "mse": "mean squared? error",
    "rmse": "root mean squared? error",
    "median": "median .*",
    "quantile": r"([\d.]+%? )?(quantile|percentile|point)|critical value",
    "coverage": "coverage (probability|rate)",
    "rejection_rate": "power|size|size and power|level|type i error( rate)?",
    "size_adjusted_power": "(adjusted )?power",
    "distance": "distance .*",
}
Records = Mapping[str, bool]


@dataclass(frozen=True)
class Quantity:
    """One summary of a formula, or of a check. `reference` holds labels and formulas of theory.

    With `along`, it is the value of that parameter at which the summary comes to `reach`, among
    the cells of `where`.
    """

    value: str | None = None
    check: str | None = None
    summary: str = "mean"
    target: str | None = None
    level: float | None = None
    probability: float | None = None
    null: str | None = None
    rejects: str | None = None
    spread: str | None = None
    label: str | None = None
    digits: int | None = None
    reference: tuple[tuple[str, str], ...] = ()
    reach: float | None = None
    along: str | None = None
    where: str | None = None
    event: bool = False  # whether the value is a comparison

    def is_exact(self, records: Records) -> bool:
        """Whether it is a formula of parameters alone, with nothing simulated in it."""
        return self.value is not None and not parse(self.value).names & records.keys()

    def subject(self, naming: Naming) -> str:
        if self.label is not None:
            return for_figure(self.label)
        return naming.of(self.value) if self.value else naming.words(str(self.check))

    def setting(self, naming: Naming) -> str:
        """Its level or its target, if the summary uses one."""
        if self.level and not self.event and self.summary.endswith(("rate", "power")):
            return f"level {self.level:g}"
        aimed = self.target and "target" in SUMMARIES.get(self.summary, ())
        return f"target {naming.of(str(self.target))}" if aimed else ""

    def measure(self) -> str:
        if self.summary == "mean" and self.event:
            return "probability"
        if self.summary == "quantile":
            return f"{self.probability:g} quantile"
        return _WORDS.get(self.summary, self.summary.replace("_", " "))


def tells(label: str, summary: str) -> bool:
    """Whether the label names the summary, as "Power" does, and "Unbiased estimator" does not."""
    own = _WORDS.get(summary, summary.replace("_", " "))
    names = f"{own}|{_ALSO_CALLED.get(summary, own)}"
    form = rf"((empirical|estimated|simulated) )?({names})( (of|in|at|for) .*| \(.*)?"
    return bool(re.fullmatch(form, label, re.IGNORECASE))


def is_event(value: str | None, experiment: Experiment) -> bool:
    tree = written_out(parse(value or "0").tree, experiment.record)
    return isinstance(tree, ast.Compare | ast.BoolOp)


def named_check(experiment: Experiment, name: str) -> Check:
    if name not in experiment.checks:
        raise InputError(f"there is no check '{name}'. {suggestion(name, experiment.checks)}")
    return experiment.checks[name]


def items_of(display: Display) -> list[Item]:
    return display.values or [Item(value=display.value, check=display.check, label=display.label)]


def cells_of(display: Display, experiment: Experiment) -> list[Cell]:
    """The cells that `where` selects, less those in which none of the named checks applies."""
    cells = select(experiment.design, display.where)
    names = [item.check for item in items_of(display)]
    checked = [named_check(experiment, name) for name in names if name is not None]
    if len(checked) < len(names):
        return cells
    judged = {cell.index for it in checked for cell in select(experiment.design, it.where)}
    if not (cells := [cell for cell in cells if cell.index in judged]):
        raise InputError("'where' leaves none of the cells of the check; loosen it")
    return cells


def placed_cells(display: Display, experiment: Experiment) -> list[Cell]:
    """As `cells_of`; but with `along`, one cell without that name stands for each whole curve."""
    cells, along = cells_of(display, experiment), display.along
    if along is None:
        return cells
    if along not in cells[0].parameters or not is_numeric(cells[0], along):
        hint = suggestion(along, cells[0].swept)
        raise InputError(f"along: '{along}' is not a numeric parameter. {hint}")
    with located("along"):
        moving = experiment.design.moving(along, cells)
    others = [name for name in cells[0].swept if name not in moving]
    curves = groups(cells, others).values()
    for own in curves:
        if len(groups(own, [along])) < max(len(own), 2):
            raise InputError(
                f"along: a curve needs two values of '{along}' or more, each in one cell, and "
                f"that through {own[0].label} has not; sweep '{along}' by itself"
            )
    kept = set.intersection(*(set(steady(own)) for own in curves))
    return [
        replace(
            first,
            swept={name: first.swept[name] for name in others},
            parameters={name: it for name, it in first.parameters.items() if name in kept},
        )
        for first, *_ in curves
    ]


def null_cells(quantity: Quantity, experiment: Experiment, cells: Sequence[Cell]) -> list[Cell]:
    """For each cell, the null cell that differs from it only in the names that `null` uses."""
    formula = str(quantity.null)
    sources = experiment.design.sources
    free = {CASE_LABEL}.union(*(sources.get(name, {name}) for name in parse(formula).names))
    others = [name for name in cells[0].swept if name not in free]
    with located("null"):
        nulls = groups(select(experiment.design, formula), others)
    for cell in cells:
        if (count := len(nulls.get(key(cell, others), []))) != 1:
            raise InputError(
                f"null: {formula!r} must choose one cell that is otherwise like {cell.label}, but "
                f'it chooses {count}; name the swept values of the null, as in "rho == 0"'
            )
    return [nulls[key(cell, others)][0] for cell in cells]


def quantities(
    display: Display,
    experiment: Experiment,
    *,
    of_check: Sequence[str] = ("distance",),
) -> list[Quantity]:
    """Each of the display's values under each of its summaries. An item's own keys win."""
    found = []
    shared = {"reach": display.reach, "along": display.along, "where": display.where}
    for item in items_of(display):
        inherited = [it for it in display.summary if (it in CHECK_SUMMARIES) == bool(item.check)]
        options: dict[str, Any] = shared | {
            name: getattr(display if getattr(item, name) is None else item, name, None)
            for name in (*OPTIONS, "digits")
        }
        first, *more = (
            Quantity(
                item.value,
                item.check,
                name,
                label=item.label,
                event=is_event(item.value, experiment),
                **options,
            )
            for name in item.summary
            or inherited
            or (of_check if item.check else [display.default_summary])
        )
        found += [replace(first, reference=tuple(item.reference.items())), *more]
    return [
        it if it.summary.endswith(("mean", "bias")) else replace(it, spread=None) for it in found
    ]


def settled(found: Sequence[Quantity], records: Records) -> list[Quantity]:
    """An exact value has no summaries, so it stands once."""
    plain = [
        replace(it, summary="mean", **dict.fromkeys(OPTIONS)) if it.is_exact(records) else it  # type: ignore[arg-type]
        for it in found
    ]
    return list(dict.fromkeys(plain))


def beside_errors(found: Sequence[Quantity], records: Records) -> list[Quantity]:
    """The exact values that stand beside a bias or the like. No target is taken from them."""
    errors = any("target" in SUMMARIES.get(it.summary, ()) for it in found)
    return [it for it in found if errors and it.is_exact(records)]


def headings(found: Sequence[Quantity], naming: Naming, records: Records) -> list[str]:
    """The shortest names that tell the quantities apart."""
    subjects = [it.subject(naming) for it in found]
    # A probability is a mean too, so it needs no word to tell it from one.
    measures = {replace(it, event=False).measure() for it in found if not it.is_exact(records)}
    measures |= {"value" for _ in beside_errors(found, records)}

    def heading(quantity: Quantity, subject: str) -> str:
        if quantity.along and len(found) == 1:
            return naming.of(quantity.along)
        named = quantity.label is not None and subjects.count(subject) == 1
        named &= len(found) > 1 or quantity.summary == "mean" or tells(subject, quantity.summary)
        if named or quantity.is_exact(records) or (len(measures) == 1 and len(found) > 1):
            return subject
        measure = capital(quantity.measure())
        return measure if len(set(subjects)) == 1 < len(found) else f"{measure} of {subject}"

    names = [heading(*pair) for pair in zip(found, subjects, strict=True)]
    names = [
        f"{name}, {it.setting(naming)}" if names.count(name) > 1 and it.setting(naming) else name
        for name, it in zip(names, found, strict=True)
    ]
    return [
        name if names.count(name) == 1 else f"{name} ({names[: place + 1].count(name)})"
        for place, name in enumerate(names)
    ]


def settings(found: Sequence[Quantity], naming: Naming) -> str:
    """Sentences with the levels and targets."""
    openings = {
        "rejection_rate": "P-values are compared with",
        "size_adjusted_power": "The size is adjusted to",
    }
    said: dict[str, dict[str, None]] = {}
    for it in found:
        if setting := it.setting(naming):
            opening = openings.get(it.summary, "Errors are measured from")
            said.setdefault(opening, {})[f"the {setting}"] = None
    return ". ".join(f"{opening} {listed([*given])}" for opening, given in said.items())


def axis_label(
    found: Sequence[Quantity], naming: Naming, experiment: Experiment, records: Records
) -> str:
    """What the quantities have in common; the legend says the rest."""
    first, simulated = found[0], [it for it in found if not it.is_exact(records)]
    measures = {it.measure() for it in simulated}
    if first.along:
        measure = measures.pop() if len(measures) == 1 else "value"
        return f"{naming.of(first.along)} at which the {measure} reaches {first.reach:g}"
    if len(found) == 1 and first.check and first.label is None and first.summary == "distance":
        return naming.distance(experiment.checks[first.check])
    if len(found) == 1 and not (first.check and first.label is None):
        return headings(found, naming, records)[0]
    if beside_errors(found, records):
        return "Value"
    if len(measures) == 1:
        return capital(measures.pop())
    subjects = {it.subject(naming) for it in simulated}
    return subjects.pop() if len(subjects) == 1 else "Value"
