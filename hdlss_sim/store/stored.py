"""A finished result, read back as pieces."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.simulation.piece import PIECE_VALUES, Piece, trimmed
from hdlss_sim.store.failures import PROBATION, barren
from hdlss_sim.store.layout import draws_of
from hdlss_sim.store.result import (
    UnreadableResultError,
    is_large,
    opened,
    stored_experiment,
    stray_coordinate,
    verify,
)

if TYPE_CHECKING:
    import xarray

ROUNDING = 1e-9


@dataclass(frozen=True)
class StoredCell:
    """Its pieces carry no failures; `failures` holds the stored entries for the whole cell."""

    key: str
    index: tuple[int, ...]
    arrays: dict[str, Any]
    failures: list[dict[str, Any]]

    def read(self, start: int, stop: int) -> Piece:
        where = (*self.index, slice(start, stop))
        values = {name: trimmed(np.asarray(array[where])) for name, array in self.arrays.items()}
        return Piece(self.key, start, stop, values, [])


class StoredResult:
    """`cells` has those that hold any value. One that failed throughout is worth trying again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.data = data = opened(path)
        experiment = stored_experiment(data)
        if not _as_written(data, experiment):
            data.close()
            raise UnreadableResultError(f"{path}: it was changed after the run wrote it")
        verify(data, path)
        self.versions: dict[str, str] = json.loads(data.attrs["versions"])
        self.replications = data.sizes["replication"]
        arrays = {
            str(name): variable.variable if is_large(data) else variable.to_numpy()
            for name, variable in data.data_vars.items()
        }
        self.widths = {name: data.sizes.get(f"{name}_index", 1) for name in arrays}
        failures: dict[str, list[dict[str, Any]]] = {}
        for entry in json.loads(data.attrs["failures"]):
            failures.setdefault(entry["cell"], []).append(entry)

        self.cells: dict[str, StoredCell] = {}
        keys = json.loads(data.attrs["cell_keys"])
        probation = min(PROBATION, self.replications)
        for key, cell in zip(keys, experiment.design.cells, strict=True):
            stored = StoredCell(key, cell.index, arrays, failures.get(cell.label, []))
            if not stored.failures or barren(stored.read(0, probation)) < probation:
                self.cells[key] = stored

    def slabs(self, stop: int) -> Iterator[tuple[int, int]]:
        """Ranges of replications up to `stop` that are small enough to read at once."""
        rows = max(1, PIECE_VALUES // sum(self.widths.values()))
        return ((start, min(start + rows, stop)) for start in range(0, stop, rows))

    def within(self, other: "StoredResult", keys: set[str]) -> bool:
        """Whether `other` holds these cells' values too, as it does after a record is added."""
        by_draws: dict[str, list[StoredCell]] = {}
        for cell in other.cells.values():
            by_draws.setdefault(draws_of(cell.key), []).append(cell)

        def holds(theirs: StoredCell, ours: StoredCell) -> bool:
            slabs = self.slabs(self.replications)
            return all(agree(ours.read(*at), theirs.read(*at), each=True) for at in slabs)

        return other.replications >= self.replications and all(
            any(holds(cell, self.cells[key]) for cell in by_draws.get(draws_of(key), []))
            for key in keys
        )


def _as_written(data: "xarray.Dataset", experiment: Experiment) -> bool:
    """An edited copy keeps the attributes, but not the checksums or not the whole sweep."""
    design = experiment.design
    leading = (*design.dimensions, "replication")
    return (
        data.sizes["replication"] == experiment.replications
        and stray_coordinate(data, design) is None
        and all(
            variable.encoding.get("fletcher32") and variable.dims[: len(leading)] == leading
            for variable in data.data_vars.values()
        )
    )


def agree(old: Piece, new: Piece, *, each: bool = False) -> bool:
    """Whether every variable of `old` is in `new`, equal to the rounding of another processor.

    That is relative to the largest value, or more strictly to `each` one.
    """
    for name, before in old.values.items():
        after = new.values.get(name)
        if after is None or after.shape != before.shape:
            return False
        scale = 0 if each else np.abs(before).max(initial=0, where=np.isfinite(before))
        if not np.allclose(after, before, rtol=ROUNDING, atol=ROUNDING * scale, equal_nan=True):
            return False
    return True
