"""What the sampler drew for one stored replication."""

import json
import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hdlss_sim.errors import InputError, suggestion
from hdlss_sim.experiment.loading import Source, load_experiment
from hdlss_sim.experiment.sweep import Cell, Design
from hdlss_sim.runner.blas import one_blas_thread
from hdlss_sim.runner.seeds import block_generator
from hdlss_sim.runner.spot_check import reproduced
from hdlss_sim.runner.task import Span, simulate
from hdlss_sim.simulation.cell import Simulation
from hdlss_sim.simulation.preparation import prepare
from hdlss_sim.store.layout import cell_key, draws_of
from hdlss_sim.store.result import load, stored_experiment, stray_coordinate
from hdlss_sim.store.stored import StoredCell
from hdlss_sim.store.versions import current_versions

if TYPE_CHECKING:
    import xarray

MEANINGS = {
    "full": "the data themselves, uncentred, with observations in rows",
    "streamed": "not the data, but a small matrix with their Gram matrix",
    "bartlett": "not the data, but the signal columns beside a triangular factor of the noise",
    "bidiagonal": "not the data, but a bidiagonal matrix whose spectrum has the same law",
}


@dataclass(frozen=True)
class Replay:
    """`drawn` has the sampler's arrays and `values` the stored records.

    `failures` has, by record, the message that the replication gives now.
    """

    cell: str
    replication: int
    sampler: str
    drawn: dict[str, np.ndarray]
    values: dict[str, np.ndarray]
    failures: dict[str, str]

    def __str__(self) -> str:
        lines = [
            f"Replication {self.replication} at {self.cell}",
            f"Sampler: {self.sampler} ({MEANINGS[self.sampler]})",
            *(f"{name} = {value}" for name, value in self.values.items()),
            *(f"{record} fails: {message}" for record, message in self.failures.items()),
        ]
        with np.printoptions(precision=4, threshold=100, linewidth=100, suppress=True):
            lines += [
                f"\n{name}, shape {array.shape}:\n{array}" for name, array in self.drawn.items()
            ]
        return "\n".join(lines)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the arrays and the sampler's name to a new NumPy .npz file."""
        arrays: dict[str, Any] = {"sampler": self.sampler, **self.drawn}
        try:
            with Path(path).open("xb") as file:
                np.savez(file, **arrays)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; choose another file") from None


def replay(
    result: "str | os.PathLike[str] | xarray.Dataset",
    replication: int,
    cell: Mapping[str, Any] | None = None,
    *,
    source: Source | None = None,
) -> Replay:
    """Draw one replication (from 0) of a result, or of the folder that holds it, again.

    `cell` gives enough swept values to single one cell out. Users' code is run, if the
    experiment has any; give the experiment as `source` where that code has moved, or was passed
    as Python objects.
    """
    data = load(result) if isinstance(result, str | os.PathLike) else result
    stored = stored_experiment(data)
    design = stored.design
    if not isinstance(replication, Integral) or not 0 <= replication < stored.replications:
        raise InputError(
            f"replication must be from 0 to {stored.replications - 1}, not {replication}"
        )
    if stray_coordinate(data, design) or data.sizes.get("replication") != stored.replications:
        raise InputError("give the whole result, not a selection from it")
    position = _position(design, cell or {})
    chosen, key = design.cells[position], json.loads(data.attrs["cell_keys"])[position]
    if source is None and "<python>:" in data.attrs["experiment"]:
        raise InputError("the experiment had Python functions in it; pass it again as source=")
    simulation = _simulation(
        prepare(stored if source is None else load_experiment(source)), stored.seed, key
    )

    arrays = {str(name): variable.variable for name, variable in data.data_vars.items()}
    shelf = StoredCell(key, chosen.index, arrays, [])
    with one_blas_thread():
        if cell_key(stored.seed, simulation) == key:
            trusted = reproduced(shelf, 0, stored.replications, simulation, stored.seed)
        else:  # an edited statistic leaves nothing to compare with
            trusted = json.loads(data.attrs["versions"]) == current_versions()
        if not trusted:
            raise InputError(
                "the stored values cannot be reproduced here, so the draw would not be theirs; use "
                f"the code and the versions that made them: {data.attrs['versions']}"
            )
        block, offset = divmod(int(replication), simulation.block_size)
        drawn = simulation.replay(
            block_generator(stored.seed, simulation.stream_key, block), offset
        )
        again = simulate(
            Span(key, simulation, stored.seed, int(replication), int(replication) + 1, 1)
        )
    values = {
        name: rows[0] for name, rows in shelf.read(replication, replication + 1).values.items()
    }
    failures = {failed.record: failed.message for failed in again.piece.failures}
    return Replay(chosen.label, int(replication), simulation.sampler, drawn, values, failures)


def parse_cell(texts: list[str]) -> dict[str, str]:
    """From "d=200" and "alpha=1", or a label such as "d = 200, alpha = 1", to a mapping."""
    pairs = [pair.partition("=") for text in texts for pair in re.split(r",(?=\s*\w+\s*=)", text)]
    if not all(equals for _, equals, _ in pairs):
        raise InputError("--cell: write NAME=VALUE, as in d=200")
    return {name.strip(): value.strip() for name, _, value in pairs}


def _simulation(simulations: list[Simulation], seed: int, key: str) -> Simulation:
    """The one with this key, or else one that makes the same draws."""
    by_key = {cell_key(seed, simulation): simulation for simulation in simulations}
    by_draws = {draws_of(known): simulation for known, simulation in by_key.items()}
    if found := by_key.get(key) or by_draws.get(draws_of(key)):
        return found
    raise InputError(
        "the model or its sampler is no longer the one that made this result; restore the code "
        "that did, or run the experiment again"
    )


def _position(design: Design, wanted: Mapping[str, Any]) -> int:
    names = {*design.swept_names, *design.dimensions}
    matching = dict(enumerate(design.cells))
    for name, value in wanted.items():
        if name not in names:
            raise InputError(f"cell: '{name}' is not swept. {suggestion(name, names)}")
        known = {i: _value(design, cell, name) for i, cell in matching.items()}
        close = [i for i in matching if _equal(known[i], value, 1e-9)]
        exact = [i for i in close if _equal(known[i], value, 0)]
        if not close:
            choices = ", ".join(map(str, list(dict.fromkeys(known.values()))[:20]))
            raise InputError(f"cell: none has {name} = {value}; choose from {choices}")
        matching = {i: matching[i] for i in exact or close}
    if len(matching) > 1:
        example = next(iter(matching.values())).label
        raise InputError(
            f"cell: {len(matching):,} cells match; choose one by its swept values (--cell "
            f"NAME=VALUE), such as {example}"
        )
    return next(iter(matching))


def _value(design: Design, cell: Cell, name: str) -> Any:
    return cell.index[design.dimensions.index(name)] if name == "case" else cell.swept[name]


def _equal(known: Any, given: Any, tolerance: float) -> bool:
    if isinstance(known, bool):
        return str(known).lower() == str(given).lower()
    if isinstance(known, str):
        return known == given
    try:
        return math.isclose(known, float(given), rel_tol=tolerance)
    except (TypeError, ValueError):
        return False
