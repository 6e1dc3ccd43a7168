"""A check bound to its experiment: its cells, its series, and what it claims in each cell."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from hdlss_sim.checks.judging.values import is_vector, select
from hdlss_sim.errors import InputError, located, suggestion
from hdlss_sim.experiment.check_schema import Check
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.experiment.sweep import Cell, in_cell
from hdlss_sim.formulas.distributions.building import law_from
from hdlss_sim.formulas.evaluation import number, parse

DEFAULT_SHARE = 0.05


@dataclass(frozen=True)
class Claim:
    """A check's numbers in one cell. `target` is a frozen law, or a number."""

    target: Any
    tolerance: float
    within: float


def claim_in(check: Check, cell: Cell, replications: int, seed: int) -> Claim:
    def size(key: str, default: float) -> float:
        with located(key):
            text = getattr(check, key)
            value = default if text is None else number(text, cell.parameters)
            require_size(value, share=key == "tolerance" and check.kind in ("law", "tends_to"))
            return value

    try:
        with located(check.kind):
            if check.law is None:
                target = number(check.target, cell.parameters)
            else:
                tree = parse(check.law).tree
                target = law_from(
                    tree, cell.parameters, check.let, replications=replications, seed=seed
                )
        tolerance = size("tolerance", DEFAULT_SHARE if check.kind == "tends_to" else 0.0)
        return Claim(target, tolerance, size("within", 0.0))
    except InputError as error:
        raise InputError(f"{error}{in_cell(cell.swept)}") from None


def require_size(value: float, *, share: bool = False) -> None:
    if not value >= 0:
        raise InputError(f"must be 0 or more, not {value:g}")
    if share and value >= 1:
        raise InputError(f"must be below 1, not {value:g}: this distance is never more than 1")


def alike(check: Check, cells: list[Cell]) -> list[list[Cell]]:
    """The cells in groups that share one Claim, so that a law is built or simulated once."""
    texts = [check.target, check.tolerance, check.within, *check.let.values()]
    names = sorted({name for text in texts if text for name in parse(text).names})
    groups: dict[Hashable, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(tuple(map(cell.parameters.get, names)), []).append(cell)
    return list(groups.values())


def series_of(
    check: Check, experiment: Experiment, vectors: Mapping[str, bool]
) -> list[list[Cell]]:
    """The selected cells, each alone or in series along `as`. Refuses a check that has none."""
    design = experiment.design
    with located("where"):
        cells = select(design, check.where)
    with located("value"):
        if is_vector(check.value, vectors, cells[0]) and check.law is None:
            raise InputError(
                f"'{check.value}' is a vector, which can be checked only against a 'law'; "
                f"for '{check.kind}' record one number, as in eigenvalue(1) or trace()"
            )
    along = check.as_
    if along is None:
        return [[cell] for cell in cells]
    if along not in design.swept_names:
        raise InputError(f"as: '{along}' is not swept. {suggestion(along, design.swept_names)}")
    if not isinstance(cells[0].swept[along], float):
        raise InputError(f"as: the values of '{along}' are not numbers, so they cannot grow")
    groups: dict[Hashable, list[Cell]] = {}
    for cell in cells:
        others = tuple(value for name, value in cell.swept.items() if name != along)
        groups.setdefault(others, []).append(cell)
    for lone, *more in groups.values():
        if not more:
            mend = (
                f"sweep '{along}' by itself, and write the other names in 'cases' as formulas of it"
                if along in design.cases
                else "add a value, or leave the cell out with 'where'"
            )
            raise InputError(
                f"as: a series needs two values of '{along}' or more, but no other cell differs "
                f"from {lone.label} in '{along}' alone; {mend}"
            )
    return [sorted(group, key=lambda cell: cell.swept[along]) for group in groups.values()]


def validate(experiment: Experiment, outputs: Mapping[str, Any]) -> None:
    """Refuse any bad check. `outputs` says of each recorded name whether it is a `vector`."""
    vectors = {name: output.vector for name, output in outputs.items()}
    for name, check in experiment.checks.items():
        with located(f"{experiment.origin}: checks.{name}"):
            cells = [cell for series in series_of(check, experiment, vectors) for cell in series]
            for first, *_ in alike(check, cells):
                claim_in(check, first, experiment.replications, experiment.seed)
            names = sorted(parse(check.value).names - vectors.keys())
            for cell in {tuple(map(c.parameters.get, names)): c for c in cells}.values():
                try:
                    is_vector(check.value, vectors, cell)
                except InputError as error:
                    raise InputError(f"value: {error}{in_cell(cell.swept)}") from None
