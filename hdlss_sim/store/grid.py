"""Pieces put in their places, in memory."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from hdlss_sim.simulation.piece import Piece, widened
from hdlss_sim.store.failures import PROBATION, FailureLog
from hdlss_sim.store.layout import Layout

if TYPE_CHECKING:
    import xarray


def place(piece: Piece, layout: Layout, arrays: Mapping[str, Any]) -> None:
    """Write the piece into every cell that has its key. `arrays` may be netCDF variables."""
    rows = slice(piece.start, piece.stop)
    for name, values in piece.values.items():
        along = (slice(values.shape[1]),) if values.ndim == 2 else ()
        for index in layout.places[piece.key]:
            arrays[name][(*index, rows, *along)] = values


class Grid:
    """A whole result in memory. Vectors widen as pieces arrive."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._widths: dict[str, int] = {}
        expected = layout.expected_widths()
        self.arrays = {name: np.empty(layout.shape(name, expected)) for name in layout.outputs}
        # Filling is serial work, so it is spared where pieces will cover every place.
        left_out = len(layout.keys) < math.prod(layout.design.shape)
        for name, array in self.arrays.items():
            if left_out or name in expected:
                array.fill(np.nan)

    def put(self, piece: Piece) -> None:
        for name, width in piece.widths.items():
            self._widths[name] = max(width, self._widths.get(name, 1))
            self.arrays[name] = widened(self.arrays[name], width)
        place(piece, self._layout, self.arrays)

    def dataset(self, failures: FailureLog, versions: dict[str, str]) -> "xarray.Dataset":
        layout = self._layout
        for key in failures.stopped:
            for index in layout.places[key]:
                for array in self.arrays.values():
                    array[index][PROBATION:] = np.nan
        variables = {}
        for name, array in self.arrays.items():
            if layout.outputs[name].vector:
                width = self._widths.get(name, 1)
                while width > 1 and failures.stopped and np.isnan(array[..., width - 1]).all():
                    width -= 1
                self._widths[name], array = width, array[..., :width]
            variables[name] = (layout.dimensions(name), array)
        return layout.frame(self._widths, failures, versions).assign(variables)
