"""Before a run: refusing any record, check or figure whose value would be rounding error."""

import time
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.formulas.evaluation import parse
from hdlss_sim.simulation.cell import Simulation
from hdlss_sim.simulation.rounding.cell_trial import CellTrial, Guarded
from hdlss_sim.simulation.rounding.formulas import may_cancel

INNER_CELLS_SECONDS = 0.25
_NEAR = 1e-3


def refuse_rounding(experiment: Experiment, simulations: Sequence[Simulation]) -> None:
    """Try the corners of the sweep, where rounding is at its worst, and then the other cells.

    Those stop after a moment, unless cells keep coming within a factor of 1,000 of refusal.
    """
    cells, stored = experiment.design.cells, frozenset(simulations[0].outputs)
    derived = [it for it in _derived(experiment) if may_cancel(it.tree, stored)]
    records = (parse(text).tree for text in experiment.record.values())
    own = experiment.functions or simulations[0].own_model
    if not (own or derived or any(may_cancel(tree, stored) for tree in records)):
        return

    def excess(place: int) -> float:
        return CellTrial(experiment, cells[place], simulations[place], derived).excess()

    corners = _corners(cells)
    for place in corners:
        excess(place)
    deadline = time.perf_counter() + INNER_CELLS_SECONDS
    for place in np.random.default_rng(0).permutation(len(cells)).tolist():
        if time.perf_counter() > deadline:
            break
        if place not in corners and excess(place) > _NEAR:
            deadline = time.perf_counter() + INNER_CELLS_SECONDS


def _derived(experiment: Experiment) -> Iterator[Guarded]:
    for table in ("checks", "figures", "tables"):
        for name, entry in getattr(experiment, table).items():
            for item in (entry, *getattr(entry, "values", ())):
                if item.value is not None:
                    yield Guarded(f"{table}.{name}", parse(item.value).tree, entry.where)


def _corners(cells: list[Cell]) -> list[int]:
    """The cells in which the swept numbers are most extreme, with the largest first."""
    names = [name for name, value in cells[0].swept.items() if isinstance(value, float)]
    ranks = [np.unique([it.swept[name] for it in cells], return_inverse=True)[1] for name in names]
    ranks = [rank / rank.max() for rank in ranks if rank.any()] or [np.arange(len(cells))]
    # Past three names the corners are too many, and those next to the two extremes must do.
    every = product((1, -1), repeat=len(ranks))
    signs = [it for it in every if abs(sum(it)) >= len(ranks) - 2]
    return [*dict.fromkeys(int((np.array(it) @ ranks).argmax()) for it in signs)]
