"""The values of a formula in each cell of a dataset, read a slab at a time."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hdlss_sim.errors import InputError, suggestion
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.experiment.sweep import Cell, Design
from hdlss_sim.formulas.evaluation import (
    WORDS,
    Formula,
    call_name,
    evaluate,
    number,
    outside_calls,
    parse,
)
from hdlss_sim.store.result import stray_coordinate

if TYPE_CHECKING:
    import xarray as xr

SLAB = 2**20  # values read at once from each variable


@dataclass(frozen=True)
class CellValues:
    """The replications that succeeded, in order, in an array that the caller may overwrite.

    A vector has a row for each, padded with NaN. Each row then stands for `zeros` more
    eigenvalues, which were 0, and of which the formula made that row's `zero_values`.
    """

    cell: Cell
    values: np.ndarray
    failed: int
    zeros: float
    zero_values: np.ndarray

    @property
    def vector(self) -> bool:
        return self.values.ndim == 2


def experiment_of(data: xr.Dataset, experiment: Experiment | None = None) -> Experiment:
    """The experiment given, or else the stored one. Its sweep must be the dataset's."""
    if experiment is None:
        if "experiment" not in data.attrs:
            raise InputError("this dataset holds no experiment; pass the one that made it")
        experiment = Experiment.from_json(data.attrs["experiment"])
    design = experiment.design
    if (stray := stray_coordinate(data, design)) is not None:
        raise InputError(
            f"the dataset's values of '{stray}' are not those of the experiment's sweep; "
            "pass the whole dataset, and choose cells with 'where'"
        )
    for name in vectors_in(data):
        if set(data.variables[name].dims) - {f"{name}_index"} != {
            *design.dimensions,
            "replication",
        }:
            raise InputError(f"'{name}' does not lie along the experiment's sweep and replication")
    return experiment


def vectors_in(data: xr.Dataset) -> dict[str, bool]:
    """For each recorded name, whether it is a vector."""
    return {str(name): f"{name}_index" in data.variables[name].dims for name in data.data_vars}


def select(design: Design, where: str | None) -> list[Cell]:
    """The cells in which `where` holds. To select none is an error."""
    cells = [cell for cell in design.cells if where is None or number(where, cell.parameters)]
    if not cells:
        raise InputError(f"{where!r} selects no cell; loosen it, or widen the sweep")
    return cells


def is_vector(value: str, vectors: Mapping[str, bool], cell: Cell) -> bool:
    """Whether the formula gives a vector. Refuses one that could not be computed in this cell."""
    formula = parse(value)
    known = [*vectors, *cell.parameters]
    for name in sorted(formula.names - {*known, *WORDS}):
        raise InputError(f"unknown name '{name}'. {suggestion(name, known)}")
    for call in outside_calls(formula.tree):
        name = call_name(call)
        raise InputError(
            f"{name}() cannot be used here; record a statistic under [record], and use its name"
        )
    used = sorted(name for name in formula.names if vectors.get(name))
    if len(used) > 1:
        raise InputError(f"'{used[0]}' and '{used[1]}' are both vectors; use one at a time")
    # Arrays stand in for records, so that a record is refused where one number is needed.
    evaluate(formula.tree, {**cell.parameters, **dict.fromkeys(vectors, np.empty(0))})
    return bool(used)


def cell_values(data: xr.Dataset, value: str, cells: Sequence[Cell]) -> Iterator[CellValues]:
    """The formula's values in each cell, in the order given; the design's order is the quickest.

    A replication has failed if a record that the formula uses failed, or its value is not finite.
    """
    formula, vectors = parse(value), vectors_in(data)
    vector = next((name for name in formula.names if vectors.get(name)), None)
    dimensions = data["sampler"].dims
    variables = {
        name: _in_order(data.variables[name], (*dimensions, "replication"))
        for name in formula.names & vectors.keys()
    }
    count = data.sizes["replication"]
    shape = (count, data.sizes[f"{vector}_index"]) if vector else (count,)
    zeros = data[f"{vector}_zeros"].transpose(*dimensions).to_numpy() if vector else None
    for cell, pieces in _pieces(variables, cells, data["sampler"].shape, shape):
        weight = 0.0 if zeros is None else float(zeros[cell.index])
        values, zero_values, kept = np.empty(shape), np.zeros(count if vector else 0), 0
        for rows, records in pieces:
            if vector:
                piece, at_zero = _vector_rows(formula, cell, records, vector, weight)
                zero_values[kept : kept + len(piece)] = at_zero
            else:
                piece = _scalar_rows(formula, cell, records, rows)
            values[kept : kept + len(piece)] = piece
            kept += len(piece)
        yield CellValues(cell, values[:kept], count - kept, weight, zero_values[:kept])


def _in_order(variable: Any, leading: tuple[Any, ...]) -> Any:
    ordered = variable.dims[: len(leading)] == leading
    return variable if ordered else variable.transpose(*leading, ...)


_Piece = tuple[int, dict[str, np.ndarray]]


def _pieces(
    variables: Mapping[str, Any],
    cells: Sequence[Cell],
    grid: tuple[int, ...],
    shape: tuple[int, ...],
) -> Iterator[tuple[Cell, Iterable[_Piece]]]:
    """Small cells are read many at once, and large ones a run of replications at a time."""

    def read(index: tuple[Any, ...]) -> dict[str, np.ndarray]:
        return {name: variable[index].to_numpy() for name, variable in variables.items()}

    def runs(cell: Cell) -> Iterator[_Piece]:
        step = max(1, SLAB // max(1, math.prod(shape[1:])))
        for start in range(0, shape[0], step):
            yield min(step, shape[0] - start), read((*cell.index, slice(start, start + step)))

    fit = SLAB // max(1, math.prod(shape))
    if not grid or not fit:
        yield from ((cell, runs(cell)) for cell in cells)
        return
    axis = next(a for a in range(len(grid)) if math.prod(grid[a + 1 :]) <= fit)
    step = fit // math.prod(grid[axis + 1 :])
    for _, group in itertools.groupby(cells, lambda c: (c.index[:axis], c.index[axis] // step)):
        near = list(group)
        indices = np.array([cell.index for cell in near])
        corner = indices.min(axis=0)
        slab = read(tuple(map(slice, corner.tolist(), (indices.max(axis=0) + 1).tolist())))
        for cell, inner in zip(near, map(tuple, (indices - corner).tolist()), strict=True):
            yield cell, [(shape[0], {name: values[inner] for name, values in slab.items()})]


def _scalar_rows(
    formula: Formula, cell: Cell, records: dict[str, np.ndarray], rows: int
) -> np.ndarray:
    values = evaluate(formula.tree, cell.parameters | records)
    if not np.ndim(values):
        values = np.full(rows, values)
    good = np.isfinite(values)
    for record in records.values():
        if record is not values:
            good &= ~np.isnan(record)  # NaN ** 0 is 1
    return values if good.all() else values[good]


def _vector_rows(
    formula: Formula, cell: Cell, records: dict[str, np.ndarray], vector: str, zeros: float
) -> tuple[np.ndarray, np.ndarray]:
    stored = records[vector]
    scalars = {name: record[:, None] for name, record in records.items() if name != vector}

    def of(entries: np.ndarray) -> np.ndarray:
        return evaluate(formula.tree, {**cell.parameters, **scalars, vector: entries})

    padding = np.isnan(stored)
    values, at_zero = of(stored), of(np.zeros((len(stored), 1)))[:, 0]
    good = (np.isfinite(values) | padding).all(axis=1) & ~padding.all(axis=1)
    if zeros:
        good &= np.isfinite(at_zero)
    return np.where(padding, np.nan, values)[good], at_zero[good]
