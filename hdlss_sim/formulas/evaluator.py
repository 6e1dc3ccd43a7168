"""The walk that computes a formula's tree in float64, over numbers or arrays."""

import ast
import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from hdlss_sim.errors import InputError, suggestion
from hdlss_sim.formulas.operations import (
    EXTREMES,
    FUNCTIONS,
    OF_A_LAW,
    OPERATORS,
    WORDS,
    built_in_names,
    constants,
)
from hdlss_sim.formulas.syntax import quoted, syntax_tree
from hdlss_sim.formulas.trees import call_name, names_in

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Formula:
    """`names` are the values that it uses; the names of calls are apart from these."""

    text: str
    tree: ast.expr
    names: frozenset[str]


@lru_cache(maxsize=4096)
def parse(text: str) -> Formula:
    tree = syntax_tree(text)
    for part in ast.walk(tree):
        plain = not any(isinstance(node, ast.Name) for node in ast.walk(part))
        if plain and isinstance(part, ast.BinOp) and not np.isfinite(Evaluator({})(part)):
            raise InputError(f"{quoted(ast.unparse(part))} is not a finite number")
    return Formula(text, tree, names_in(tree))


@dataclass(frozen=True)
class Evaluator:
    """`law(tree, values)` builds the law inside cdf(law, x); `call` computes a statistic."""

    values: Values
    law: Any = None
    call: Callable[[ast.Call], Any] | None = None

    def __call__(self, tree: ast.expr) -> Any:
        with np.errstate(all="ignore"):
            return self._numeric(tree)

    def arguments(self, node: ast.Call) -> tuple[list[float], dict[str, float]]:
        """The arguments of a call that takes one fixed number for each."""

        def fixed(argument: ast.expr) -> float:
            value = Evaluator(self.values, self.law)(argument)
            if np.ndim(value) or np.isnan(value):
                raise InputError(
                    f"the argument {quoted(ast.unparse(argument))} of {call_name(node)}() must be "
                    "one number, computed from parameters alone"
                )
            return float(value)

        return [*map(fixed, node.args)], {str(k.arg): fixed(k.value) for k in node.keywords}

    def _numeric(self, node: ast.expr) -> Any:
        if isinstance(value := self._value(node), str):
            raise InputError(f"{quoted(ast.unparse(node))} is text; {_TEXT}")
        return value

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=value):
                return _float64(value)
            case ast.Name(id=name):
                if name not in self.values and name not in WORDS:
                    raise InputError(f"unknown name '{name}'. {suggestion(name, self.values)}")
                return _float64(self.values[name] if name in self.values else WORDS[name])
            case ast.BinOp(left=left, op=op, right=right):
                return OPERATORS[type(op)](self._numeric(left), self._numeric(right))
            case ast.UnaryOp(op=sign, operand=operand):
                return OPERATORS[type(sign)](self._numeric(operand))
            case ast.BoolOp(op=joint, values=parts):
                return reduce(OPERATORS[type(joint)], map(self._numeric, parts))
            case ast.Compare(left=left, ops=ops, comparators=others):
                sides = [self._value(side) for side in (left, *others)]
                return reduce(np.multiply, map(_compare, ops, sides, sides[1:]))
        assert isinstance(node, ast.Call)
        return self._call(node, call_name(node))

    def _call(self, node: ast.Call, name: str) -> Any:
        def require(fits: bool, usage: str) -> None:
            if node.keywords or not fits:
                raise InputError(f"in {quoted(ast.unparse(node))}: write {name}({usage})")

        if name in FUNCTIONS:
            require(len(node.args) == 1, "x")
            return FUNCTIONS[name](self._numeric(node.args[0]))
        if name in EXTREMES:
            require(len(node.args) > 1, "x, y, ...")
            return reduce(EXTREMES[name], map(self._numeric, node.args))
        if name in OF_A_LAW:
            require(len(node.args) == 2, "law, p" if name == "quantile" else "law, x")
            function = getattr(self.law(node.args[0], self.values), OF_A_LAW[name])
            return _float64(function(self._numeric(node.args[1])))
        if name in constants():
            return np.float64(called(name, constants()[name], *self.arguments(node)))
        if self.call is None:
            raise InputError(
                f"{name}() cannot be used here: statistics belong in [record], and laws in a law "
                f"or in cdf(). {suggestion(name, built_in_names())}"
            )
        return self.call(node)


def called(name: str, function: Callable[..., Any], args: list, kwargs: dict) -> Any:
    """The function's result, or a refusal that shows how to call it."""
    try:
        return function(*args, **kwargs)
    except TypeError:
        usage = ", ".join(inspect.signature(function).parameters)
        raise InputError(f"these are not its arguments; write {name}({usage})") from None


_TEXT = "text can only be compared with text, by == or !="


def _float64(value: Any) -> Any:
    return value if isinstance(value, str) else np.asarray(value, dtype=np.float64)[()]


def _compare(operator: ast.cmpop, left: Any, right: Any) -> Any:
    texts = isinstance(left, str) + isinstance(right, str)
    if not texts:
        if np.ndim(left) == np.ndim(right) == 0 and math.isclose(left, right, rel_tol=7e-16):
            left = right  # among parameters, 0.1 * 3 is neither above nor below 0.3
        return OPERATORS[type(operator)](left, right)
    if texts == 1 or not isinstance(operator, ast.Eq | ast.NotEq):
        raise InputError(_TEXT)
    return np.float64((left == right) == isinstance(operator, ast.Eq))
