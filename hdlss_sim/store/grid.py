"""A whole result in memory."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from hdlss_sim.simulation.batch import Piece
from hdlss_sim.store.outline import Outline
from hdlss_sim.store.result import FOLDER
from hdlss_sim.store.tally import PROBATION, Tally
from hdlss_sim.store.versions import current_versions

if TYPE_CHECKING:
    import xarray


class Grid:
    """Pieces are put in their places, and vectors widen as they arrive."""

    def __init__(self, outline: Outline) -> None:
        self._outline, self.tally = outline, Tally(outline)
        widths = outline.expected_widths
        self._arrays = {name: np.empty(outline.shape(name, widths)) for name in outline.outputs}
        # Filling is serial work, so it is spared where pieces will cover every place.
        gaps = outline.filled < 1 or any(work.simulation.undefined for work in outline.cells)
        for name in outline.outputs if gaps else widths:
            self._arrays[name].fill(np.nan)

    def add(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            for name, width in self._outline.widths_in(piece):
                array = self._arrays[name]
                if (more := width - array.shape[-1]) > 0:
                    padding = np.full((*array.shape[:-1], more), np.nan)
                    self._arrays[name] = np.concatenate([array, padding], axis=-1)
            self._outline.place(piece, self._arrays)
            self.tally.add(piece)

    def dataset(self) -> "xarray.Dataset":
        outline, arrays = self._outline, self._arrays
        for work, record in (place for key in self.tally.stopped for place in outline.places[key]):
            for name in outline.variables[record].values():
                arrays[name][work.cell.index][PROBATION:] = np.nan
        for name in outline.expected_widths:
            while arrays[name].shape[-1] > 1 and np.isnan(arrays[name][..., -1]).all():
                arrays[name] = arrays[name][..., :-1]
        widths = {name: arrays[name].shape[-1] for name in outline.expected_widths}
        frame = outline.frame(widths, {"versions": current_versions(), **self.tally.attributes()})
        data = frame.assign({name: (outline.dimensions(name), arrays[name]) for name in arrays})
        data.encoding[FOLDER] = str(outline.experiment.folder)
        return data
