"""The parameters of many cells at once. Each is computed once for each value of what it uses."""

import hashlib
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from hdlss_sim.errors import InputError, located
from hdlss_sim.experiment.axes import in_cell, is_number, is_undefined, stored
from hdlss_sim.experiment.parameters import ModelTable, usable
from hdlss_sim.formulas.evaluation import evaluator, number, parse

Axis = Mapping[str, list[Any]]  # the values, as typed, of each name that is swept along it


class Columns:
    """Lists with an entry for each cell. `index` has a row for each axis, a column for each cell.

    `model` has what the model is built from, `known` what formulas see, and `recipes` what stands
    in a cell's key for a value whose last bits depend on the processor.
    """

    def __init__(self, table: ModelTable, axes: list[Axis], index: np.ndarray) -> None:
        self.table, self.index = table, index
        self.axis = {name: place for place, axis in enumerate(axes) for name in axis}
        self.typed = {name: values for axis in axes for name, values in axis.items()}
        self.count = index.shape[1]
        self.swept = {
            name: _spread([*map(stored, values)], index[self.axis[name]])
            for name, values in self.typed.items()
        }
        self.model: dict[str, list[Any]] = {}
        self.known: dict[str, list[Any]] = {}
        self.recipes: dict[str, list[str]] = {}

    def add(self, name: str, *, strict: bool = True) -> None:
        """Resolve a name, after those that it needs. Limits are applied only if `strict`."""
        table = self.table
        rows, inverse = self._distinct([name])
        values, known, problem = [], [], None
        for row in rows:
            given = self._given(name, row)
            try:
                value = table.value(name, given, self._at(row), strict=strict)
            except InputError as error:
                place = "sweep" if name in self.typed else "let" if name in table.let else "model"
                problem = problem or InputError(f"{place}.{name}: {error}{self._place(row)}")
                if place != "let":
                    raise problem from None
                value = math.nan
            values.append(value)
            known.append(usable(value, given))
        if strict and name in table.let and all(map(is_undefined, known)):
            raise problem or InputError(f"let.{name}: it is not a number in any cell")
        if table.is_parameter(name):
            self.model[name] = _spread(values, inverse)
        if known[0] is not None:
            self.known[name] = _spread(known, inverse)
        if name in table.inexact:
            self.recipes[name] = _spread([self._recipe(name, row) for row in rows], inverse)

    def holds(self, where: str) -> np.ndarray:
        """Whether the formula holds, in each cell."""
        names = parse(where).names
        for name in self.table.closure(names):
            self.add(name, strict=False)
        rows, inverse = self._distinct(names & self.known.keys())
        truths = []
        for row in rows:
            try:
                truths.append(bool(number(where, self._at(row))))
            except InputError as error:
                raise InputError(f"sweep.where: {error}{self._place(row)}") from None
        return np.array(truths)[inverse]

    def _distinct(self, names: Iterable[str]) -> tuple[list[int], np.ndarray]:
        """One cell for each value of the axes that these names depend on, and each cell's own."""
        code = np.zeros(self.count, np.int64)
        for axis in sorted({self.axis[it] for name in names for it in self.table.sources[name]}):
            code = code * (self.index[axis].max() + 1) + self.index[axis]
        _, rows, inverse = np.unique(code, return_index=True, return_inverse=True)
        return rows.tolist(), inverse

    def _given(self, name: str, row: int) -> Any:
        if name in self.typed:
            return self.typed[name][self.index[self.axis[name], row]]
        return self.table.given[name]

    def _at(self, row: int) -> dict[str, Any]:
        return {name: column[row] for name, column in self.known.items()}

    def _place(self, row: int) -> str:
        return in_cell({name: column[row] for name, column in self.swept.items()})

    def _recipe(self, name: str, row: int) -> str:
        columns = self.known | self.recipes
        inputs = [(it, columns[it][row]) for it in sorted(self.table.needs[name] & columns.keys())]
        return hashlib.sha256(repr((self._given(name, row), inputs)).encode()).hexdigest()


def _spread(values: list[Any], places: np.ndarray) -> list[Any]:
    return [*map(values.__getitem__, places.tolist())]


def kept_cells(table: ModelTable, axes: list[Axis], where: Any) -> np.ndarray:
    """The indices of the cells in which `where` holds, a row for each axis."""
    with located("sweep.where"):
        if not isinstance(where, str):
            raise InputError('must be a formula in quotation marks, as in "p < n"')
        parse(where)
    shape = [len(next(iter(axis.values()))) for axis in axes]
    holds = _on_the_grid(table, axes, where)
    if holds is None:
        every = np.indices(shape).reshape(len(shape), math.prod(shape))
        holds = Columns(table, axes, every).holds(where).reshape(shape)
    index = np.argwhere(np.broadcast_to(holds, shape)).T
    if not index.shape[1]:
        raise InputError(f"sweep.where: {where!r} leaves out every cell")
    return index


def _on_the_grid(table: ModelTable, axes: list[Axis], where: str) -> np.ndarray | None:
    """The formula in all cells at once; None unless it is arithmetic that is finite in each."""
    known: dict[str, Any] = {}
    compute = evaluator(known, grid=True)
    with suppress(InputError):
        for name in table.closure(parse(where).names):
            along = [len(axis.get(name, [0])) for axis in axes]
            given = next((axis[name] for axis in axes if name in axis), [table.given.get(name)])
            if name in table.given and isinstance(given[0], str):
                known[name] = compute(parse(given[0]).tree)
            elif not table.needs[name] and (is_number(given[0]) or type(given[0]) in (bool, str)):
                known[name] = np.reshape([*map(stored, given)], along)
            else:
                return None
        truth = compute(parse(where).tree)
        if isinstance(truth, float | np.ndarray) and np.isfinite(truth).all():
            return np.not_equal(truth, 0)
    return None
