"""What the formula of a value tells without any data."""

import ast
import itertools
import math
import re
from collections.abc import Collection
from typing import Any

import numpy as np

from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.formulas.evaluation import Values, evaluate, evaluator, parse
from hdlss_sim.formulas.trees import call_name, names_in, outside_calls, rewritten, written_out
from hdlss_sim.formulas.vectors import REDUCTIONS
from hdlss_sim.models import MODELS
from hdlss_sim.models.samplers.sampler import Need
from hdlss_sim.statistics import STATISTICS

_CONSTANT = {name for name, statistic in STATISTICS.items() if statistic.need is Need.NOTHING}
_SPECTRA = {"spectrum", "eigenvalues", "singular_values", "roots"}
_FRACTIONS = re.compile(
    r"(cos|sin)_\w+|\w+_pvalue|(smallest_)?root|error_rate|score_correlation|cdf|sf"
)
_MOST_TESTS = 8
_MOST_FRACTIONS = 3


class Structure:
    """A value's formula, with the formulas of its records written in."""

    def __init__(self, value: str, experiment: Experiment, records: Collection[str]) -> None:
        self._records, self._own = records, experiment.functions
        self._tree = tree = written_out(parse(value).tree, experiment.record)
        self.constant = not self._is_random(tree)
        self.uses_own_code = bool({*map(call_name, outside_calls(tree))} & self._own.keys())
        spectral = [it for it in outside_calls(tree) if call_name(it) in _SPECTRA - {*self._own}]
        self._skips = [
            arg for it in spectral for arg in (*it.args, *(k.value for k in it.keywords))
        ]
        kind = experiment.model["kind"]
        self._model = MODELS.get(kind) if spectral and isinstance(kind, str) else None
        self._fractions: dict[str, str] = {}
        self._of_fractions = rewritten(tree, self._as_a_fraction)
        self._tests: list[str] = []
        self._outer = rewritten(tree, self._as_a_name)
        self._finite = (
            0 < len(self._tests) <= _MOST_TESTS
            and not any(outside_calls(self._outer))
            and not self._is_random(self._outer)
        )

    def constant_in(self, parameters: Values) -> bool:
        """Whether nothing is random in the branches that these parameters choose."""
        return self.constant or not self._is_random(evaluator(parameters).decided(self._tree))

    def outcomes(self, parameters: Values) -> list[float]:
        """The possible values, in order, where only comparisons are random; otherwise none."""
        if not self._finite:
            return []
        truths = np.array([*itertools.product((0.0, 1.0), repeat=len(self._tests))]).T
        values = evaluate(
            self._outer, {**parameters, **dict(zip(self._tests, truths, strict=True))}
        )
        if not np.ndim(values):  # the parameters chose a branch with no comparison
            return []
        return sorted(set(values[np.isfinite(values)].tolist()))

    def bounds(self, parameters: Values) -> tuple[float, float]:
        """The range of a formula of cosines, p-values and the like; infinite for any other."""
        tree, names = self._of_fractions, [*self._fractions.values()]
        if not 0 < len(names) <= _MOST_FRACTIONS or self._is_random(tree):
            return -math.inf, math.inf
        for node in ast.walk(tree):
            match node:
                case (
                    ast.BinOp(op=ast.Div(), right=part)
                    | ast.BinOp(
                        op=ast.Pow(), left=part, right=ast.UnaryOp() | ast.Name() | ast.BinOp()
                    )
                ) if names_in(part) & {*names}:
                    return -math.inf, math.inf  # a pole could lie between the points tried
        grid = np.array([*itertools.product(np.linspace(0, 1, 9), repeat=len(names))]).T
        values = evaluate(tree, {**parameters, **dict(zip(names, grid, strict=True))})
        if not np.ndim(values) or np.isnan(values).any():
            return -math.inf, math.inf
        return float(values.min()), float(values.max())

    def signals(self, cell: Cell) -> tuple[int, int]:
        """The signal columns behind a built-in spectrum, and the outliers that `skip` leaves."""
        if self._model is None:
            return 0, 0
        columns = [side.signals for side in self._model.population(cell.model).sides]
        skipped = max((int(evaluate(it, cell.parameters)) for it in self._skips), default=0)
        return sum(columns), max(max(columns) - skipped, 0)

    def _is_random(self, tree: ast.expr) -> bool:
        statistics = map(call_name, outside_calls(tree))
        return any(name in self._records for name in names_in(tree)) or any(
            name in self._own or name not in _CONSTANT for name in statistics
        )

    def _as_a_fraction(self, node: ast.expr) -> ast.expr | None:
        """A new name in place of a random call that lies between 0 and 1."""
        name = call_name(node) if isinstance(node, ast.Call) else ""
        if not _FRACTIONS.fullmatch(name) or name in self._own or not self._is_random(node):
            return None
        return ast.Name(self._fractions.setdefault(ast.unparse(node), f"_{len(self._fractions)}"))

    def _as_a_name(self, node: Any) -> ast.expr | None:
        """A new name in place of a random comparison."""
        reduces = isinstance(node, ast.Call) and call_name(node) in REDUCTIONS
        if isinstance(node, ast.Subscript) or (reduces and len(node.args) == 1):
            return node  # a comparison in here is of a vector's entries
        negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
        if (negation or isinstance(node, ast.Compare | ast.BoolOp)) and self._is_random(node):
            self._tests.append(f"_{len(self._tests)}")
            return ast.Name(self._tests[-1])
        return None


def margin(value: str) -> str | None:
    """For one inequality, a formula that is negative where it holds, and says by how much."""
    match parse(value).tree:
        case ast.Compare(left=small, ops=[ast.Lt() | ast.LtE()], comparators=[large]):
            pass
        case ast.Compare(left=large, ops=[ast.Gt() | ast.GtE()], comparators=[small]):
            pass
        case _:
            return None
    a, b = (f"({ast.unparse(side)})" for side in (small, large))
    # Two sides that shrink together come no closer to changing places.
    both_move = names_in(small) and names_in(large)
    return f"({a} - {b}) / (abs{a} + abs{b})" if both_move else f"{a} - {b}"
