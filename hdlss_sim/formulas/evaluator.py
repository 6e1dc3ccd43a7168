"""The walk that computes a formula's tree in float64, over numbers or arrays."""

import ast
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from typing import Any

import numpy as np

from hdlss_sim.errors import InputError, suggestion
from hdlss_sim.formulas.distributions.protocol import Distribution
from hdlss_sim.formulas.operations import (
    EXTREMES,
    FUNCTIONS,
    OF_A_LAW,
    OF_PARAMETERS,
    OPERATORS,
    WORDS,
    built_in_names,
    choice,
    constants,
)
from hdlss_sim.formulas.spellings import call_hint
from hdlss_sim.formulas.syntax import quoted, syntax_tree
from hdlss_sim.formulas.trees import call_name, names_in, nodes_of, outside_calls, rewritten
from hdlss_sim.formulas.vectors import REDUCTIONS, Vector, entrywise

Values = Mapping[str, Any]
Fixed = float | str | tuple[float, ...]

_TEXT = "text can only be compared with text, by == or !="


@dataclass(frozen=True)
class Formula:
    """`names` are the values that it uses; the names of calls are apart from these."""

    text: str
    tree: ast.expr
    names: frozenset[str]


@lru_cache(maxsize=4096)
def parse(text: str) -> Formula:
    """Read a formula. It is checked against the grammar, and never executed.

    Parameters
    ----------
    text : str
        A formula as the experiment file takes it.

    Returns
    -------
    Formula
        Its `text`, its `tree`, and the `names` of the values that it uses.

    Examples
    --------
    >>> sorted(parse("sqrt(d / n) if d < n else 1").names)
    ['d', 'n']
    """
    tree = syntax_tree(text)
    for part in nodes_of(tree, ast.BinOp):
        # With no name it has no call, so it needs no laws.
        plain = not any(isinstance(node, ast.Name | ast.List) for node in ast.walk(part))
        if plain and not np.isfinite(Evaluator({}, NotImplemented)(part)):
            raise InputError(f"{quoted(ast.unparse(part))} is not a finite number")
    return Formula(text, tree, names_in(tree))


@dataclass(frozen=True)
class Evaluator:
    """`law(tree, values)` builds the law inside cdf(law, x); `call` computes a statistic.

    An array holds a number for each replication or, on a `grid`, a parameter of each cell.
    """

    values: Values
    law: Callable[[ast.expr, Values], Distribution]
    call: Callable[[ast.Call], Any] | None = None
    grid: bool = False

    def __call__(self, tree: ast.expr) -> Any:
        with np.errstate(all="ignore"):
            return self._numeric(tree)

    def fixed(self, tree: ast.expr) -> Fixed:
        """The value of a formula of parameters."""
        with np.errstate(all="ignore"):
            value = self._value(tree)
        if not _is_fixed(value):
            raise InputError(f"{quoted(ast.unparse(tree))} must be computed from parameters alone")
        if isinstance(value, Vector):
            return tuple(value.entries.tolist())
        return value if isinstance(value, str) else float(value)

    def arguments(self, node: ast.Call, *, numbers: bool = True) -> tuple[list, dict[str, Any]]:
        """The arguments of a call: one number each or, unless `numbers`, a list or a text too."""

        def fixed(argument: ast.expr) -> Fixed:
            if isinstance(value := self.fixed(argument), float):
                problem = "is undefined" if np.isnan(value) else ""
            else:
                problem = "must be one number" if numbers else ""
            if problem:
                shown = quoted(ast.unparse(argument))
                raise InputError(f"the argument {shown} of {call_name(node)}() {problem}")
            return value

        return [*map(fixed, node.args)], {str(k.arg): fixed(k.value) for k in node.keywords}

    def decided(self, tree: ast.expr) -> ast.expr:
        """The tree with each choice that the parameters make replaced by the branch taken."""

        def change(node: ast.AST) -> ast.expr | None:
            if not isinstance(node, ast.IfExp):
                return None
            test = self.decided(node.test)
            if any(outside_calls(test)) or names_in(test) - WORDS.keys() - self.values.keys():
                return None
            if not isinstance(truth := self(test), float) or np.isnan(truth):
                return None
            return rewritten(node.body if truth else node.orelse, change, laws=True)

        if not nodes_of(tree, ast.IfExp):
            return tree
        # Parsed again, so that cells which choose alike share one tree and what is cached for it.
        return syntax_tree(ast.unparse(rewritten(tree, change, laws=True)))

    def _numeric(self, node: ast.expr) -> Any:
        if _is_text(value := self._value(node)):
            raise InputError(f"{quoted(ast.unparse(node))} is text; {_TEXT}")
        return value

    def _vector(self, node: ast.expr, mend: str) -> Vector:
        if not isinstance(value := self._numeric(node), Vector):
            raise InputError(f"{quoted(ast.unparse(node))} is one number, not a vector; {mend}")
        return value

    def _near_one(self, node: ast.expr) -> Any:
        """The value of a form in which a small x would round away beside 1; None for others."""
        match node:
            case ast.Call(
                ast.Name("log"), [ast.BinOp(ast.Constant(1), ast.Add() | ast.Sub() as op, x)], []
            ) | ast.Call(ast.Name("log"), [ast.BinOp(x, ast.Add() as op, ast.Constant(1))], []):
                step = entrywise(
                    np.positive if isinstance(op, ast.Add) else np.negative, self._numeric(x)
                )
                if self._of_parameters(step):
                    return self._apply(np.log, self._apply(np.add, 1.0, step))
                return entrywise(np.log1p, step)
            case ast.BinOp(
                ast.Call(ast.Name("exp"), [x], []), ast.Sub(), ast.Constant(1)
            ) | ast.BinOp(ast.Constant(1), ast.Sub(), ast.Call(ast.Name("exp"), [x], [])):
                if self._of_parameters(power := self._numeric(x)):
                    rise = self._apply(np.subtract, self._apply(np.exp, power), 1.0)
                else:
                    rise = entrywise(np.expm1, power)
                return (
                    rise if isinstance(node.left, ast.Call) else entrywise(np.subtract, 0.0, rise)
                )
            case ast.BinOp(
                ast.Constant(1), ast.Sub(), ast.Call(ast.Name("cdf" | "sf" as tail)) as call
            ):
                return self._call(call, "sf" if tail == "cdf" else "cdf")
        return None

    def _of_parameters(self, *operands: Any) -> bool:
        """These enter seeds, so each operation on them is rounded correctly, one at a time."""
        return self.grid or all(map(_is_fixed, operands))

    def _value(self, node: ast.expr) -> Any:
        if (value := self._near_one(node)) is not None:
            return value
        match node:
            case ast.Constant(value=value):
                return _float64(value)
            case ast.Name(id=name):
                if name not in self.values and name not in WORDS:
                    raise InputError(f"unknown name '{name}'. {suggestion(name, self.values)}")
                return _float64(self.values[name] if name in self.values else WORDS[name])
            case ast.BinOp(left=left, op=op, right=right):
                return self._apply(OPERATORS[type(op)], self._numeric(left), self._numeric(right))
            case ast.UnaryOp(op=sign, operand=operand):
                return entrywise(OPERATORS[type(sign)], self._numeric(operand))
            case ast.BoolOp(op=joint, values=parts):
                return reduce(partial(entrywise, OPERATORS[type(joint)]), map(self._numeric, parts))
            case ast.Compare(left=left, ops=ops, comparators=others):
                sides = [self._value(side) for side in (left, *others)]
                truths = map(self._compare, ops, sides, sides[1:])
                return reduce(partial(entrywise, np.multiply), truths)
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                if isinstance(truth := self._numeric(test), float) and not np.isnan(truth):
                    return self._value(body if truth else otherwise)
                return entrywise(choice, truth, self._numeric(body), self._numeric(otherwise))
            case ast.List(elts=items):
                numbers = [*map(self._numeric, items)]
                if any(isinstance(it, Vector) for it in numbers):
                    raise InputError("the entries of a list must be numbers, not vectors")
                return Vector(np.stack(np.broadcast_arrays(*numbers), -1) if items else np.empty(0))
            case ast.Subscript(value=whole, slice=place):
                if isinstance(k := self._numeric(place), Vector):
                    raise InputError("take one entry at a time, as in v[1] + v[2]")
                return self._vector(whole, "it has no entries to take").entry(k)
        assert isinstance(node, ast.Call)
        return self._call(node, call_name(node))

    def _apply(self, function: Callable[..., Any], *operands: Any) -> Any:
        if function in OF_PARAMETERS and self._of_parameters(*operands):
            function = OF_PARAMETERS[function]
        return entrywise(function, *operands)

    def _compare(self, operator: ast.cmpop, left: Any, right: Any) -> Any:
        texts = _is_text(left) + _is_text(right)
        if not texts:
            return self._apply(OPERATORS[type(operator)], left, right)
        if texts == 1 or not isinstance(operator, ast.Eq | ast.NotEq):
            raise InputError(_TEXT)
        return np.float64((left == right) == isinstance(operator, ast.Eq))

    def _call(self, node: ast.Call, name: str) -> Any:
        def require(fits: bool, usage: str) -> None:
            if node.keywords or not fits:
                raise InputError(f"in {quoted(ast.unparse(node))}: write {name}({usage})")

        if name in FUNCTIONS:
            require(len(node.args) == 1, "x")
            return self._apply(FUNCTIONS[name], self._numeric(node.args[0]))
        if name in EXTREMES and len(node.args) != 1:
            require(len(node.args) > 1, "x, y, ...")
            return reduce(partial(entrywise, EXTREMES[name]), map(self._numeric, node.args))
        if name in REDUCTIONS:
            require(len(node.args) == 1, "vector")
            mend = f"{name}() works within a replication; checks and tables summarise across them"
            vector = self._vector(node.args[0], mend)
            if name not in ("sum", "count") and not vector.entries.shape[-1]:
                raise InputError(f"an empty list has no {name}")
            return _float64(REDUCTIONS[name](vector))
        if name in OF_A_LAW:
            require(len(node.args) == 2, "law, p" if name == "quantile" else "law, x")
            function = getattr(self.law(node.args[0], self.values), OF_A_LAW[name])
            return entrywise(lambda x: _float64(function(x)), self._numeric(node.args[1]))
        if name in constants():
            return np.float64(called(name, constants()[name], *self.arguments(node)))
        if self.call is None:
            raise InputError(
                f"{name}() is not a function that can be used here (statistics belong in [record], "
                f"and laws in a check's law or let, or in cdf). {call_hint(name, built_in_names())}"
            )
        return self.call(node)


def called(name: str, function: Callable[..., Any], args: list, kwargs: dict) -> Any:
    """The function's result, or a refusal that shows how to call it."""
    try:
        return function(*args, **kwargs)
    except TypeError:
        usage = ", ".join(inspect.signature(function).parameters)
        raise InputError(f"these are not its arguments; write {name}({usage})") from None


def _float64(value: Any) -> Any:
    if isinstance(value, Vector) or _is_text(value):
        return value
    array = np.asarray(value, dtype=np.float64)
    return Vector(array) if isinstance(value, tuple) else array[()]


def _is_text(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, np.ndarray) and value.dtype.kind == "U")


def _is_fixed(value: Any) -> bool:
    return value.entries.ndim == 1 if isinstance(value, Vector) else isinstance(value, float | str)
