"""The sweep: every combination of the swept values is a cell."""

import itertools
import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from hdlss_sim.errors import InputError, located
from hdlss_sim.experiment.axes import MAX_CELLS, Scalar, axis_values, require_alike
from hdlss_sim.experiment.parameters import ModelTable
from hdlss_sim.experiment.section import checked_name
from hdlss_sim.formulas.evaluation import WORDS, number, parse

# xarray's .sel() takes the first three as options, and silently selects nothing by them.
RESERVED = ("method", "tolerance", "drop", "indexers", "replication", "case", "sampler", *WORDS)
MAX_DIMENSIONS = 20


@dataclass(frozen=True)
class Cell:
    """`parameters` are what a formula may use; `model` is what the model is built from."""

    index: tuple[int, ...]
    swept: dict[str, Scalar]
    parameters: dict[str, Scalar]
    model: dict[str, Any]

    @property
    def label(self) -> str:
        return _label(self.swept)


@dataclass(frozen=True)
class Design:
    dimensions: tuple[str, ...]
    coordinates: dict[str, list[Any]]
    cases: dict[str, list[Scalar]]
    cells: list[Cell]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(self.coordinates[name]) for name in self.dimensions)

    @property
    def swept_names(self) -> tuple[str, ...]:
        groups = (self.cases if name == "case" else [name] for name in self.dimensions)
        return tuple(itertools.chain.from_iterable(groups))


def expand(model: dict[str, Any], sweep: dict[str, Any], recorded: Collection[str]) -> Design:
    """Resolve every cell's parameters. Users' code is neither loaded nor run."""
    table = ModelTable(model)
    axes: dict[str, list[dict[str, Scalar]]] = {}
    for name, given in sweep.items():
        with located(f"sweep.{name}"):
            if name == "cases":
                axes["case"] = _cases(given)
            elif name != "where":
                values = axis_values(given, whole=table.is_whole(name))
                axes[name] = [{name: value} for value in values]
    names = [name for axis in axes.values() for name in axis[0]]
    _check_names(names)
    size = math.prod(len(axis) for axis in axes.values())
    if size > MAX_CELLS:
        raise InputError(
            f"sweep: {size:,} cells are more than the limit of {MAX_CELLS:,}; "
            "use fewer values, or list the designs under 'cases'"
        )
    columns = {k: [_stored(point[k]) for point in axis] for axis in axes.values() for k in axis[0]}
    table.admit_swept(columns)

    # A record may take the name of a parameter that the file never mentions, such as `spectrum`.
    hidden = {*recorded} - {*model, *names}
    cells = []
    where = sweep.get("where", "1")
    with located("sweep.where"):
        if not isinstance(where, str):
            raise InputError('must be a formula in quotation marks, as in "p < n"')
        needed = parse(where).names
    for index in itertools.product(*(range(len(axis)) for axis in axes.values())):
        typed = {
            k: v for i, axis in zip(index, axes.values(), strict=True) for k, v in axis[i].items()
        }
        swept = {name: _stored(value) for name, value in typed.items()}
        try:
            # A cell that is left out may have impossible parameters, so look only at those needed.
            known = table.resolve(typed, only=needed)[0] if needed else {}
            with located("sweep.where"):
                kept = "where" not in sweep or number(where, known)
            if kept:
                known, resolved = table.resolve(typed)
                parameters = {name: known[name] for name in known if name not in hidden}
                cells.append(Cell(index, swept, parameters, resolved))
        except InputError as error:
            raise InputError(f"{error}{in_cell(swept)}") from None
    if not cells:
        raise InputError(f"sweep.where: {where!r} leaves out every cell")

    cases = {name: columns[name] for name in axes.get("case", [{}])[0]}
    coordinates = {name: columns.get(name, [*range(len(axes[name]))]) for name in axes}
    return Design(tuple(axes), coordinates, cases, cells)


def in_cell(swept: dict[str, Scalar]) -> str:
    """The end of a message about one cell."""
    return f" (in the cell {_label(swept)})" if swept else ""


def _label(swept: dict[str, Scalar]) -> str:
    def shown(value: Scalar) -> str:
        if isinstance(value, float):
            short = f"{value:g}"
            return (
                short.replace("e+0", "e").replace("e+", "e")
                if float(short) == value
                else f"{value:.13g}"
            )
        return str(value).lower() if isinstance(value, bool) else value

    return ", ".join(f"{name} = {shown(value)}" for name, value in swept.items()) or "the only cell"


def _stored(value: Scalar) -> Scalar:
    return value if isinstance(value, str | bool) else float(value)


def _cases(given: Any) -> list[dict[str, Scalar]]:
    if (
        not isinstance(given, list)
        or not given
        or not all(isinstance(c, dict) and c for c in given)
    ):
        raise InputError("write a list of tables, as in [{ p = 2, n = 20 }, { p = 5, n = 50 }]")
    for case in given:
        if odd := case.keys() ^ given[0].keys():
            raise InputError(f"every case needs the same names; some lack '{min(map(str, odd))}'")
    for name in given[0]:
        with located(checked_name(str(name))):
            require_alike([case[name] for case in given])
    cases = [{name: case[name] for name in given[0]} for case in given]
    repeated, times = Counter(tuple(case.items()) for case in cases).most_common(1)[0]
    if times > 1:
        raise InputError(f"the case {dict(repeated)} appears {times} times; remove the duplicate")
    return cases


def _check_names(names: list[str]) -> None:
    if len(names) > MAX_DIMENSIONS:
        raise InputError(f"sweep: more than the limit of {MAX_DIMENSIONS} swept names")
    for name in names:
        if name in (*RESERVED, "kind"):
            raise InputError(f"sweep.{name}: this name is reserved; choose another")
        if names.count(name) > 1:
            raise InputError(f"sweep.{name}: it is in 'cases' too; keep one of the two")
