"""Telling a test's decisions, which are 0 or 1, from its p-values."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from hdlss_sim.checks.judging.structure import Structure
from hdlss_sim.checks.judging.values import CellValues, cell_values
from hdlss_sim.errors import InputError
from hdlss_sim.experiment.sweep import Cell

if TYPE_CHECKING:
    import xarray as xr


@dataclass
class Outcomes:
    """Of the formula `value`, in all the `cells` of the sweep."""

    data: xr.Dataset
    value: str
    cells: Sequence[Cell]
    structure: Structure
    _known: dict[tuple[str, ...], bool] = field(default_factory=dict)

    def are_decisions(self, sample: CellValues) -> bool:
        """A p-value can be 0 throughout a cell, as a decision can. Other cells then tell."""
        if (shown := _shown(sample.values)) is not None:
            return shown
        if self.structure.outcomes(sample.cell.parameters):
            return True
        if not (self.structure.uses_own_code and len(sample.values)):
            return False
        if (texts := _texts(sample.cell)) not in self._known:
            self._known[texts] = self._elsewhere(sample)
        return self._known[texts]

    def _elsewhere(self, sample: CellValues) -> bool:
        for cell in (it for it in self.cells if _texts(it) == _texts(sample.cell)):
            with suppress(InputError):  # the formula need not be defined there
                (other,) = cell_values(self.data, self.value, [cell])
                if (shown := _shown(other.values)) is not None:
                    return shown
        raise InputError(
            f"'{self.value}' is always {sample.values[0]:g} at {sample.cell.label}, so it could be "
            f'a p-value or a decision; write "{self.value} <= 0.05" or "{self.value} == 1"'
        )


def _shown(values: np.ndarray) -> bool | None:
    """Whether they are decisions; None if they are all 0, or all 1."""
    if np.any((values != 0) & (values != 1)):
        return False
    return True if values.any() and not values.all() else None


def _texts(cell: Cell) -> tuple[str, ...]:
    """A swept text may choose another test altogether."""
    return tuple(it for it in cell.swept.values() if isinstance(it, str))
