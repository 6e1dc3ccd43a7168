"""From the points of cells to the arrays of curves, and from formulas to smooth guides."""

import ast
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from hdlss_sim.checks.results import CellResult
from hdlss_sim.errors import InputError
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.experiment.simulated_laws import law_draws
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.formulas.evaluation import evaluate, parse
from hdlss_sim.formulas.operations import OF_A_LAW
from hdlss_sim.formulas.trees import call_name, names_in, nodes_of, rewritten, written_out
from hdlss_sim.report.arrangement import is_numeric, natural_scale, steady, varying
from hdlss_sim.report.estimation import CellEstimate, Index, exact_value
from hdlss_sim.report.figures.drawing.curves import Curve
from hdlss_sim.report.figures.drawing.plot import Mark
from hdlss_sim.report.quantities import Quantity

Measured = tuple[str, Quantity, dict[Index, CellEstimate]]  # a label, and the points that it names
_HALVINGS = 24  # of an interval, after which a step in it is taken for a jump
_MOST_EVALUATIONS = 2000


def named_points(measured: Sequence[Measured]) -> list[tuple[str, CellEstimate]]:
    named = [(label, point) for label, _, found in measured for point in found.values()]
    if not named:
        raise InputError("its value is undefined in every cell that was chosen; loosen 'where'")
    return named


def noise_floors(
    judged: Mapping[Index, CellResult], cells: Sequence[Cell], at: Mapping[Index, float]
) -> np.ndarray:
    """The places of those cells that were judged, in order, and their noise floors."""
    floors = sorted((at[c.index], judged[c.index].noise_floor) for c in cells if c.index in judged)
    floors = [it for it in floors if math.isfinite(it[1])]  # heavy tails leave none
    return np.array(floors, dtype=np.float64).reshape(-1, 2).T


def curve_through(found: Sequence[CellEstimate], at: Mapping[Index, float], **looks: Any) -> Curve:
    """The interval is the mean and one SD either side, where the SD was asked for."""
    ordered = sorted(found, key=lambda point: at[point.cell.index])
    rows = [
        (at[it.cell.index], it.estimate, it.lower, it.upper, it.sd, it.failed) for it in ordered
    ]
    x, y, low, high, sd, failed = np.array(rows, dtype=np.float64).T
    low, high = np.where(np.isnan(sd), [low, high], [y - sd, y + sd])
    return Curve(x, y, low, high, flagged=failed > 0, **looks)


def marks_of(
    formulas: Mapping[str, str], lines: Mapping[int, Sequence[Cell]], axis: str
) -> list[Mark]:
    """A mark for each formula. One that differs between the numbered lines takes their colours."""
    marks = []
    for style, (label, formula) in enumerate(formulas.items()):
        places = {}
        for colour, cells in lines.items():
            values = np.array([exact_value(formula, cell) for cell in cells])
            if not np.allclose(values, values[0], rtol=1e-9, atol=0, equal_nan=True):
                raise InputError(
                    f"the mark '{label}' changes along a line; mark what is fixed there"
                )
            places[colour] = values[0]
        first, *rest = places.values()
        shared = np.allclose(rest, first, rtol=1e-9, atol=0)
        marks += [
            Mark(label, at, axis, style, colour)
            for colour, at in ({None: first} if shared else places).items()
            if math.isfinite(at)
        ]
    return marks


def traced(
    formula: str, cells: Sequence[Cell], x: str, experiment: Experiment
) -> tuple[np.ndarray, np.ndarray] | None:
    """A formula of parameters as a curve in `x`, between the cells of a line.

    None unless both are functions of one parameter, and are defined between its values.
    """
    fixed = steady(cells)
    if law_draws(experiment, [formula], cells):  # a simulated law is slow to make, and rough
        return None
    derived = {
        name: ast.unparse(rewritten(parse(it).tree, _unrounded))
        for name, it in experiment.model.items()
        if isinstance(it, str) and name in cells[0].parameters and is_numeric(cells[0], name)
    } | experiment.let
    for driver in (x, *varying(cells)):
        inner = {k: it for k, it in derived.items() if k != driver and k not in fixed}
        across, up = (written_out(parse(it).tree, inner) for it in (x, formula))
        free = (names_in(across) | names_in(up)) & cells[0].parameters.keys() - fixed.keys()
        if free == {driver} and is_numeric(cells[0], driver):
            at = np.unique([cell.parameters[driver] for cell in cells])
            drawn = [*map(_function(up, fixed, driver), (it.parameters[driver] for it in cells))]
            true = [exact_value(formula, cell) for cell in cells]
            if not np.allclose(drawn, true, rtol=1e-3, atol=0, equal_nan=True):
                return None  # the rounding of a size matters
            places, heights = smooth(up, fixed, driver, at)
            if np.isfinite(heights[~np.isin(places, at)]).any():
                return np.array([*map(_function(across, fixed, driver), places)]), heights
    return None


def _unrounded(node: ast.AST) -> ast.expr | None:
    """A size that was rounded to be whole would turn a curve into steps."""
    rounds = isinstance(node, ast.Call) and call_name(node) in ("round", "floor", "ceil")
    return node.args[0] if isinstance(node, ast.Call) and rounds else None


def _function(tree: ast.expr, fixed: Mapping[str, Any], name: str) -> Callable[[float], float]:
    def value(at: float) -> float:
        try:
            found = float(evaluate(tree, {**fixed, name: at}))
        except InputError:  # a constant or a law refuses this value
            return math.nan
        return found if math.isfinite(found) else math.nan

    return value


def smooth(
    tree: ast.expr, fixed: Mapping[str, Any], name: str, at: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The formula over the range of the increasing values `at`, with NaN at a pole or a jump.

    An interval is halved until it is straight to the eye. A formula with a law in it is slow,
    so it gets the first points alone.
    """
    function, log = _function(tree, fixed, name), natural_scale(at) == "log"
    grid = np.union1d(
        (np.geomspace if log else np.linspace)(at[0], at[-1], 42)[1:-1], at[:: 1 + len(at) // 40]
    )
    found = {float(it): function(it) for it in (*grid, at[-1])}
    finite = [it for it in found.values() if math.isfinite(it)]
    if finite and not any(call_name(it) in OF_A_LAW for it in nodes_of(tree, ast.Call)):
        low, high = np.quantile(finite, [0.1, 0.9])
        span = high - low or np.ptp(finite)
        floor, ceiling = low - 1e3 * span, high + 1e3 * span
        places = sorted(found)
        waiting = [(a, b, 0) for a, b in itertools.pairwise(places)]
        for a, b, depth in waiting:
            middle = math.sqrt(a * b) if log else (a + b) / 2
            found[middle] = function(middle)
            left, centre, right = np.clip([found[a], found[middle], found[b]], floor, ceiling)
            scale = max(span, min(abs(left - low), abs(right - low)))
            bent = abs(centre - (left + right) / 2) > 1e-3 * scale + 1e-12 * abs(centre)
            if bent or (math.isnan(left) != math.isnan(right)):
                if depth == _HALVINGS:
                    found[middle] = math.nan
                elif len(waiting) < _MOST_EVALUATIONS:
                    waiting += [(a, middle, depth + 1), (middle, b, depth + 1)]
        found = {k: it if floor <= it <= ceiling else math.nan for k, it in found.items()}
    places, heights = np.array(sorted(found.items())).T
    return places, heights
