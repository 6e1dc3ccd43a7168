"""From the points of cells to the arrays of curves and guides."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from hdlss_sim.checks.results import CellResult
from hdlss_sim.errors import InputError
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.formulas.evaluation import OF_A_LAW, number, parse
from hdlss_sim.report.drawing.curves import Curve
from hdlss_sim.report.figures.defaults import steady
from hdlss_sim.report.quantities import CellEstimate, Quantity

Index = tuple[int, ...]
Measured = tuple[str, Quantity, dict[Index, CellEstimate]]  # a label, and the points that it names


def named_points(measured: Sequence[Measured]) -> list[tuple[str, CellEstimate]]:
    return [(label, point) for label, _, found in measured for point in found.values()]


def noise_floors(
    judged: Mapping[Index, CellResult], cells: Sequence[Cell], at: Mapping[Index, float]
) -> np.ndarray:
    """The places of those cells that were judged, in order, and their noise floors."""
    floors = sorted((at[c.index], judged[c.index].noise_floor) for c in cells if c.index in judged)
    return np.array(floors, dtype=np.float64).reshape(-1, 2).T


def curve_through(found: Sequence[CellEstimate], at: Mapping[Index, float], **looks: Any) -> Curve:
    ordered = sorted(found, key=lambda point: at[point.cell.index])
    rows = [(at[it.cell.index], it.estimate, it.lower, it.upper, it.failed) for it in ordered]
    x, y, low, high, failed = np.array(rows, dtype=np.float64).T
    return Curve(x, y, low, high, flagged=failed > 0, **looks)


def traced(
    formula: str, cells: Sequence[Cell], at: Mapping[Index, float], x: str | None, scale: str
) -> tuple[np.ndarray, np.ndarray]:
    """A formula of parameters along a line of cells, and between them if it is a function of x."""
    ordered = sorted(cells, key=lambda cell: at[cell.index])
    places = np.array([at[cell.index] for cell in ordered], dtype=np.float64)
    fixed, names = steady(cells), parse(formula).names & cells[0].parameters.keys()
    costly = any(f"{name}(" in formula for name in OF_A_LAW)
    if x is not None and names - fixed.keys() == {x} and not costly:
        fine = (np.geomspace if scale == "log" else np.linspace)(places[0], places[-1], 120)
        with suppress(InputError):  # it need only be defined at the cells
            return fine, np.array([number(formula, fixed | {x: it}) for it in fine])
    return places, np.array([number(formula, cell.parameters) for cell in ordered])
