"""A finished result, read back by key."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hdlss_sim.simulation.batch import PIECE_VALUES, Batch, Piece
from hdlss_sim.store import format_1
from hdlss_sim.store.result import (
    UnreadableResultError,
    cell_indices,
    is_large,
    listed,
    opened,
    reading,
    stray_coordinate,
    verify,
)
from hdlss_sim.store.tally import HEADINGS

if TYPE_CHECKING:
    import xarray

ROUNDING = 1e-9


@dataclass(frozen=True, slots=True)
class StoredRecord:
    """One record in one cell. `notes` are its stored failures and warnings, each with its kind."""

    index: tuple[int, ...]
    draws: str
    name: str
    notes: list[tuple[str, dict[str, Any]]]

    @property
    def failures(self) -> int:
        return sum(entry["count"] for kind, entry in self.notes if kind == "failures")


class StoredResult:
    """The `records` of a dataset, by key. Its pieces carry no messages; the `notes` count them."""

    def __init__(self, data: "xarray.Dataset") -> None:
        self.data, self.path = data, Path(data.encoding.get("source", ""))
        self.current = "contents" in data.attrs
        contents = (
            json.loads(data.attrs["contents"]) if self.current else format_1.contents_of(data)
        )
        self.versions: dict[str, str] = json.loads(data.attrs["versions"])
        self.replications: int = contents["replications"]
        self.variables: dict[str, dict[str, str]] = contents["variables"]
        self._coordinates, self._verified = contents["coordinates"], False
        notes: dict[tuple[Any, ...], list[tuple[str, dict[str, Any]]]] = {}
        for kind in HEADINGS:
            for entry in listed(data, kind):
                index = entry["index"] if self.current else contents["labels"][entry["cell"]]
                notes.setdefault((*index, entry["record"]), []).append((kind, entry))
        self.draws = dict(
            zip(map(tuple, cell_indices(data).tolist()), contents["draws"], strict=False)
        )
        self.records = {
            key: StoredRecord(index, draws, name, notes.get((*index, name), []))
            for name, keys in contents["keys"].items()
            for key, (index, draws) in zip(keys, self.draws.items(), strict=False)
            if key is not None
        }

    @classmethod
    def open(cls, path: Path) -> "StoredResult":
        """Refuses a copy that was edited. It keeps the attributes, but not all that they list."""
        data = opened(path)
        variables = [data.variables[name] for name in data.data_vars]
        if "sampler" in data.coords:
            stored, leading = cls(data), (*data.variables["sampler"].dims, "replication")
            if stored.is_whole() and all(
                each.encoding.get("fletcher32") and each.dims[: len(leading)] == leading
                for each in variables
            ):
                return stored
        data.close()
        raise UnreadableResultError(f"{path}: it was changed after the run wrote it")

    def is_whole(self) -> bool:
        names = {name for parts in self.variables.values() for name in parts.values()}
        return (
            self.data.sizes.get("replication") == self.replications
            and names == set(self.data.data_vars)
            and stray_coordinate(self.data, self._coordinates) is None
        )

    def verify(self) -> None:
        """Raises UnreadableResultError if any value fails its checksum."""
        if not self._verified:
            verify(self.data)
            self._verified = True

    def read(self, keys: Collection[str], start: int, stop: int) -> Piece:
        """Raises UnreadableResultError at a value that fails its checksum."""
        batches = {}
        for key in keys:
            record = self.records[key]
            rows, parts = (*record.index, slice(start, stop)), self.variables[record.name].items()
            with reading(self.path):
                values = {
                    part: np.asarray(self._arrays[variable][rows]) for part, variable in parts
                }
            batches[key] = Batch(stop - start, values).cut(0, stop - start)
        return Piece(start, stop, batches)

    def slabs(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        """Ranges of replications that are small enough to read at once."""
        return ((first, min(first + self._rows, stop)) for first in range(start, stop, self._rows))

    def holds(self, other: "StoredResult", key: str) -> bool:
        """Whether this has all the values of a record of `other`, under its key or its name."""
        record = other.records[key]
        ours = [key] if key in self.records else self._by_name.get((record.draws, record.name), [])
        return self.replications >= other.replications and any(
            all(
                agree(
                    other.read([key], *at).batches[key], self.read([k], *at).batches[k], each=True
                )
                for at in other.slabs(0, other.replications)
            )
            for k in ours
        )

    @cached_property
    def _arrays(self) -> dict[str, Any]:
        arrays = {str(name): self.data.variables[name] for name in self.data.data_vars}
        return arrays if is_large(self.data) else {n: a.to_numpy() for n, a in arrays.items()}

    @cached_property
    def _by_name(self) -> dict[tuple[str, str], list[str]]:
        found: dict[tuple[str, str], list[str]] = {}
        for key, record in self.records.items():
            found.setdefault((record.draws, record.name), []).append(key)
        return found

    @cached_property
    def _rows(self) -> int:
        sizes = dict(self.data.sizes)
        return max(1, PIECE_VALUES // sum(sizes.get(f"{n}_index", 1) for n in self.data.data_vars))


def agree(old: Batch, new: Batch, *, each: bool = False) -> bool:
    """Whether every part of `old` is in `new`, equal to the rounding of another processor.

    That is relative to the largest value, or more strictly to `each` one.
    """
    for part, before in old.values.items():
        after = new.values.get(part)
        if after is None or after.shape != before.shape:
            return False
        scale = 0 if each else np.abs(before).max(initial=0, where=np.isfinite(before))
        if not np.allclose(after, before, rtol=ROUNDING, atol=ROUNDING * scale, equal_nan=True):
            return False
    return True
