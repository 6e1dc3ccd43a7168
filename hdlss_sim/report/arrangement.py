"""Sharing swept names among axes, lines and panels, so that no two cells fall on one place."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hdlss_sim.experiment.axes import Scalar
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.report.text.naming import CASE_LABEL, Naming

MOST_PANELS = 48
_MOST_COLUMNS, _MOST_ROWS = 6, 8


def groups(cells: Iterable[Cell], names: Sequence[str]) -> dict[tuple[Scalar, ...], list[Cell]]:
    """The cells by their values of `names`, in the order of the sweep."""
    found: dict[tuple[Scalar, ...], list[Cell]] = {}
    for cell in cells:
        found.setdefault(key(cell, names), []).append(cell)
    return found


def key(cell: Cell, names: Sequence[str]) -> tuple[Scalar, ...]:
    return tuple(cell.shown(name) for name in names)


def levels(cells: Sequence[Cell], names: Sequence[str]) -> list[list[str]]:
    """The names in runs that are crossed with each other. The p, q and n of cases are one run."""
    runs: list[list[str]] = []
    for name in names:
        last = runs[-1] if runs else []
        both, *each = (len(groups(cells, it)) for it in ([*last, name], last, [name]))
        if last and both < sum(each):  # a grid of two by two or more has at least so many
            last.append(name)
        else:
            runs.append([name])
    return runs


def nested(cells: Sequence[Cell], names: Sequence[str]) -> dict[tuple[Scalar, ...], list[Cell]]:
    """As `groups`, but the first name varies slowest, and each in the order of its own values."""
    ordered = list(cells)
    for run in reversed(levels(cells, names)):
        ordered = [cell for own in _in_own_order(ordered, run) for cell in own]
    return groups(ordered, names)


def _in_own_order(cells: Sequence[Cell], names: Sequence[str]) -> list[list[Cell]]:
    """Where cells are left out, the first value that the sweep meets need not be the first."""
    along = [
        axis
        for axis in range(len(cells[0].index))
        if len({(it.index[axis], key(it, names)) for it in cells})
        == len({it.index[axis] for it in cells})
    ]
    return sorted(
        groups(cells, names).values(),
        key=lambda own: min(([it.index[axis] for axis in along], it.index) for it in own),
    )


def varying(cells: Sequence[Cell]) -> list[str]:
    return [name for name in cells[0].swept if len(groups(cells, [name])) > 1]


def steady(cells: Sequence[Cell]) -> dict[str, Any]:
    """The parameters that have one value in all of these cells."""
    first = cells[0].parameters
    return {k: v for k, v in first.items() if all(cell.parameters.get(k) == v for cell in cells)}


def separating(
    cells: Sequence[Cell], used: Sequence[str] = (), *, by_label: bool = True
) -> list[str]:
    """The swept names that are needed, beside `used`, to tell the cells apart.

    The cases' label is tried first, unless an axis is sought and `by_label` is off. Next come the
    model's parameters, and then names with few values, so that a printed constant which is listed
    with each case is not taken for its name. Without a label, up to two names that go with the
    chosen ones are added: the q and n of a design that p alone would identify.
    """

    def turn(name: str) -> tuple[bool, bool, int]:
        return (
            (name == CASE_LABEL) != by_label,
            name not in cells[0].model,
            len(groups(cells, [name])),
        )

    names = [name for name in varying(cells) if name not in used]
    chosen: list[str] = []
    apart = len(groups(cells, used))
    for name in sorted(names, key=turn):
        if (more := len(groups(cells, [*used, *chosen, name]))) > apart:
            chosen, apart = [*chosen, name], more
    alone = len(groups(cells, chosen))
    companions = [
        name
        for name in names
        if name not in chosen
        and CASE_LABEL not in chosen
        and name in cells[0].model
        and len(groups(cells, [*chosen, name])) == alone
    ]
    chosen += companions[: max(0, 3 - len(chosen))]
    return [name for name in names if name in chosen]


def is_numeric(cell: Cell, name: str) -> bool:
    return isinstance(cell.parameters[name], float)


def natural_scale(values: Iterable[float]) -> str:
    """Logarithmic for positive values that span a wide range in more nearly equal ratios."""
    at = np.unique([*values])
    if len(at) < 2 or at[0] <= 0 or at[-1] < 8 * at[0]:
        return "linear"
    steps, ratios = np.diff(at), np.diff(np.log(at))
    uneven = steps.std() / steps.mean() >= ratios.std() / ratios.mean()
    return "log" if uneven else "linear"


@dataclass(frozen=True)
class Facet:
    cells: list[Cell]
    row: int
    column: int
    title: str = ""


@dataclass(frozen=True)
class Facets:
    panels: list[Facet]
    row_titles: list[str] = field(default_factory=list)
    column_titles: list[str] = field(default_factory=list)


def facets(
    cells: Sequence[Cell],
    naming: Naming,
    *,
    rows: Sequence[str],
    columns: Sequence[str],
    rest: Sequence[str],
) -> Facets:
    """A grid where it fits a page and is well filled; otherwise panels in reading order.

    The names in `rest` fill whichever of `rows` and `columns` the user left free.
    """
    free = not rows and not columns
    if free:
        rows, columns = sorted(rest, key=lambda it: len(groups(cells, [it])))[:-1], []
        rest = [name for name in rest if name not in rows]
    rows, columns = ([*rows, *rest], columns) if columns else (rows, rest)
    if len(groups(cells, columns)) > _MOST_COLUMNS and free:
        rows, columns = columns, rows
    down, across = nested(cells, rows), nested(cells, columns)
    panels = (groups if free else nested)(cells, [*rows, *columns])
    fits = len(down) <= _MOST_ROWS and len(across) <= _MOST_COLUMNS
    suits = len(down) > 1 < len(across) and len(panels) > 0.7 * len(down) * len(across)
    if fits and (suits or not free):
        placed = [
            Facet(own, [*down].index(key(own[0], rows)), [*across].index(key(own[0], columns)))
            for own in panels.values()
        ]
        return Facets(
            sorted(placed, key=lambda it: (it.row, it.column)),
            [naming.cell(own[0], rows) for own in down.values() if rows],
            [naming.cell(own[0], columns) for own in across.values() if columns],
        )
    count = len(panels)
    wide = count if count <= 3 else min(math.ceil(math.sqrt(count)), _MOST_COLUMNS)
    names = [name for name in cells[0].parameters if name in rows or name in columns]
    return Facets(
        [
            Facet(own, *divmod(place, wide), naming.cell(own[0], names))
            for place, own in enumerate(panels.values())
        ]
    )
