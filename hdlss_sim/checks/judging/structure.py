"""What the formula of a value tells without any data."""

import ast
import itertools
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.formulas.distributions.building import rebuilt
from hdlss_sim.formulas.evaluation import (
    Values,
    call_name,
    evaluate,
    names_in,
    outside_calls,
    parse,
)
from hdlss_sim.models.samplers.sampler import Need
from hdlss_sim.statistics import STATISTICS

_CONSTANT = {name for name, statistic in STATISTICS.items() if statistic.need is Need.NOTHING}
_MOST_TESTS = 8


class Structure:
    """A value's formula, with the formulas of its records written in."""

    def __init__(self, value: str, experiment: Experiment, records: Collection[str]) -> None:
        self._records, self._own = records, experiment.functions
        tree = _written_out(parse(value).tree, experiment.record)
        self.constant = not self._is_random(tree)
        self._tests: list[str] = []
        self._outer = self._without_tests(tree)
        self._finite = (
            0 < len(self._tests) <= _MOST_TESTS
            and not any(outside_calls(self._outer))
            and not self._is_random(self._outer)
        )

    def outcomes(self, parameters: Values) -> list[float]:
        """The possible values, in order, where only comparisons are random; otherwise none."""
        if not self._finite:
            return []
        truths = np.array([*itertools.product((0.0, 1.0), repeat=len(self._tests))]).T
        values = evaluate(
            self._outer, {**parameters, **dict(zip(self._tests, truths, strict=True))}
        )
        return sorted(set(values[np.isfinite(values)].tolist()))

    def _is_random(self, tree: ast.expr) -> bool:
        statistics = map(call_name, outside_calls(tree))
        return any(name in self._records for name in names_in(tree)) or any(
            name in self._own or name not in _CONSTANT for name in statistics
        )

    def _without_tests(self, node: Any) -> Any:
        """The tree in which each random comparison is a name."""
        test = isinstance(node, ast.Compare | ast.BoolOp) or isinstance(
            getattr(node, "op", 0), ast.Not
        )
        if test and self._is_random(node):
            self._tests.append(f"_{len(self._tests)}")
            return ast.Name(self._tests[-1])
        return rebuilt(node, self._without_tests)


def _written_out(node: ast.expr, records: Mapping[str, str]) -> ast.expr:
    if isinstance(node, ast.Name) and node.id in records:
        return _written_out(parse(records[node.id]).tree, records)
    return rebuilt(node, lambda operand: _written_out(operand, records))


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
