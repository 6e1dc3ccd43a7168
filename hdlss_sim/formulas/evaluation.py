"""Formulas: parsed once, then computed in float64 over numbers or arrays."""

import ast
import inspect
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from hdlss_sim.errors import InputError, suggestion
from hdlss_sim.formulas.syntax import quoted, syntax_tree

Values = Mapping[str, Any]
CallHook = Callable[[ast.Call], Any]

FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "sqrt": np.sqrt,
    "log": np.log,
    "exp": np.exp,
    "abs": np.abs,
    "round": np.round,
    "floor": np.floor,
    "ceil": np.ceil,
    "sign": np.sign,
    "logit": lambda x: np.log(x) - np.log1p(-x),
    "arcsin": np.arcsin,
    "arccos": np.arccos,
}
EXTREMES = {"min": np.minimum, "max": np.maximum}
OF_A_LAW = {"cdf": "cdf", "sf": "sf", "quantile": "ppf"}
WORDS = {"pi": np.pi, "true": 1.0, "false": 0.0}

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.UAdd: np.positive,
    ast.USub: np.negative,
}
_TESTS: dict[type, Callable[..., Any]] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Not: np.logical_not,
}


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
        if plain and isinstance(part, ast.BinOp) and not np.isfinite(evaluate(part, {})):
            raise InputError(f"{quoted(ast.unparse(part))} is not a finite number")
    return Formula(text, tree, names_in(tree))


def names_in(tree: ast.AST) -> frozenset[str]:
    nodes = list(ast.walk(tree))
    called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
    return frozenset(n.id for n in nodes if isinstance(n, ast.Name) and id(n) not in called)


def call_name(node: ast.Call) -> str:
    assert isinstance(node.func, ast.Name)
    return node.func.id


def constants() -> Mapping[str, Callable[..., float]]:
    from hdlss_sim.laws import CONSTANTS

    return CONSTANTS


def built_in_names() -> list[str]:
    return [*FUNCTIONS, *EXTREMES, *OF_A_LAW, *constants()]


def outside_calls(tree: ast.AST) -> Iterator[ast.Call]:
    """The outermost calls that are not built in. The law inside cdf(law, x) is not among them."""
    children = list(ast.iter_child_nodes(tree))
    if isinstance(tree, ast.Call):
        if call_name(tree) not in built_in_names():
            yield tree
            return
        if call_name(tree) in OF_A_LAW:
            children = list(tree.args[1:])
    for child in children:
        yield from outside_calls(child)


def evaluate(tree: ast.expr, values: Values, call: CallHook | None = None) -> Any:
    """The formula's value. True is 1 and false is 0; NaN stays NaN, in comparisons too."""
    with np.errstate(all="ignore"):
        return _numeric(tree, values, call)


def number(text: str, values: Values) -> float:
    """The value of a formula that must give one finite number."""
    value = evaluate(parse(text).tree, values)
    if np.ndim(value) or not np.isfinite(value):
        raise InputError(f"{quoted(text)} gives {value}, not a finite number")
    return float(value)


def arguments(node: ast.Call, values: Values) -> tuple[list[float], dict[str, float]]:
    """The arguments of a call that takes one fixed number for each."""

    def fixed(argument: ast.expr) -> float:
        value = evaluate(argument, values)
        if np.ndim(value) or np.isnan(value):
            raise InputError(
                f"the argument {quoted(ast.unparse(argument))} of {call_name(node)}() must be "
                "one number, computed from parameters alone"
            )
        return float(value)

    return [fixed(a) for a in node.args], {str(k.arg): fixed(k.value) for k in node.keywords}


def _numeric(node: ast.expr, values: Values, call: CallHook | None) -> Any:
    value = _value(node, values, call)
    if isinstance(value, str):
        raise InputError(
            f"{quoted(ast.unparse(node))} is text; text can only be compared with text, by == or !="
        )
    return value


def _value(node: ast.expr, values: Values, call: CallHook | None) -> Any:
    match node:
        case ast.Constant(value=value):
            return _float64(value)
        case ast.Name(id=name):
            if name not in values and name not in WORDS:
                raise InputError(f"unknown name '{name}'. {suggestion(name, values)}")
            return _float64(values[name] if name in values else WORDS[name])
        case ast.BinOp(left=left, op=op, right=right):
            return _OPERATORS[type(op)](_numeric(left, values, call), _numeric(right, values, call))
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return _test(ast.Not, _numeric(operand, values, call))
        case ast.UnaryOp(op=sign, operand=operand):
            return _OPERATORS[type(sign)](_numeric(operand, values, call))
        case ast.BoolOp(op=joint, values=parts):
            truths = [_numeric(part, values, call) for part in parts]
            return reduce(lambda a, b: _test(type(joint), a, b), truths)
        case ast.Compare(left=left, ops=ops, comparators=others):
            sides = [_value(side, values, call) for side in (left, *others)]
            return reduce(np.multiply, map(_compare, ops, sides, sides[1:]))
    assert isinstance(node, ast.Call)
    return _call(node, values, call)


def _float64(value: Any) -> Any:
    return value if isinstance(value, str) else np.asarray(value, dtype=np.float64)[()]


def _test(operator: type, *sides: Any) -> Any:
    unknown = reduce(np.logical_or, map(np.isnan, sides))
    return np.where(unknown, np.nan, _TESTS[operator](*sides))[()]


def _compare(operator: ast.cmpop, left: Any, right: Any) -> Any:
    texts = isinstance(left, str) + isinstance(right, str)
    if not texts:
        if np.ndim(left) == np.ndim(right) == 0 and math.isclose(left, right, rel_tol=7e-16):
            left = right  # among parameters, 0.1 * 3 is neither above nor below 0.3
        return _test(type(operator), left, right)
    if texts == 1 or not isinstance(operator, ast.Eq | ast.NotEq):
        raise InputError("text can only be compared with text, by == or !=")
    return np.float64((left == right) == isinstance(operator, ast.Eq))


def _call(node: ast.Call, values: Values, call: CallHook | None) -> Any:
    name = call_name(node)

    def require(fits: bool, usage: str) -> None:
        if node.keywords or not fits:
            raise InputError(f"in {quoted(ast.unparse(node))}: write {name}({usage})")

    if name in FUNCTIONS:
        require(len(node.args) == 1, "x")
        return FUNCTIONS[name](_numeric(node.args[0], values, call))
    if name in EXTREMES:
        require(len(node.args) > 1, "x, y, ...")
        return reduce(EXTREMES[name], [_numeric(a, values, call) for a in node.args])
    if name in OF_A_LAW:
        from hdlss_sim.formulas.distributions.building import law_from

        require(len(node.args) == 2, "law, p" if name == "quantile" else "law, x")
        law = law_from(node.args[0], values, exact=True)
        return _float64(getattr(law, OF_A_LAW[name])(_numeric(node.args[1], values, call)))
    if name in constants():
        return _constant(name, *arguments(node, values))
    if call is None:
        raise InputError(
            f"{name}() cannot be used here: statistics belong in [record], and laws in a law or "
            f"in cdf(). {suggestion(name, built_in_names())}"
        )
    return call(node)


def _constant(name: str, args: list[float], kwargs: dict[str, float]) -> Any:
    function = constants()[name]
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except TypeError as error:
        usage = ", ".join(inspect.signature(function).parameters)
        raise InputError(f"{error}; write {name}({usage})") from None
    return np.float64(function(*args, **kwargs))
