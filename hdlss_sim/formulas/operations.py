"""What the operators and the built-in functions of a formula compute."""

import ast
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from hdlss_sim.formulas import rounding
from hdlss_sim.formulas.vectors import REDUCTIONS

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


def _test(holds: np.ufunc) -> Callable[..., Any]:
    """True is 1 and false is 0, and a test of NaN is NaN."""
    return lambda a, b=0.0: np.where(np.isnan(a) | np.isnan(b), np.nan, holds(a, b))[()]


def _power(base: Any, exponent: Any, power: Callable[..., Any] = np.power) -> Any:
    """NumPy takes NaN ** 0 and 1 ** NaN to be 1, which would hide a failure."""
    value = power(base, exponent)
    if isinstance(exponent, float) and abs(exponent) > 0:
        return value
    return np.where(np.isnan(base) | np.isnan(exponent), np.nan, value)[()]


def choice(condition: Any, then: Any, otherwise: Any) -> Any:
    return np.where(np.isnan(condition), np.nan, np.where(condition, then, otherwise))[()]


OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: _power,
    ast.UAdd: np.positive,
    ast.USub: np.negative,
    ast.Lt: _test(np.less),
    ast.LtE: _test(np.less_equal),
    ast.Gt: _test(np.greater),
    ast.GtE: _test(np.greater_equal),
    ast.Eq: _test(np.equal),
    ast.NotEq: _test(np.not_equal),
    ast.And: _test(np.logical_and),
    ast.Or: _test(np.logical_or),
    ast.Not: _test(np.equal),
}


def _leniently(test: Callable[..., Any]) -> Callable[..., Any]:
    """So that 0.1 * 3 is neither above nor below 0.3."""
    return lambda a, b: test(np.where(abs(a / b - 1) <= 7e-16, b, a), b)


def _each(function: Callable[..., Any]) -> Callable[..., Any]:
    many = np.vectorize(function, otypes=[float])
    return lambda *xs: (function if all(isinstance(x, float) for x in xs) else many)(*xs)


_COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)

# What takes an operation's place where its operands are all parameters.
OF_PARAMETERS: dict[Callable[..., Any], Callable[..., Any]] = {
    _power: partial(_power, power=_each(rounding.power)),
    np.exp: _each(rounding.exp),
    np.log: _each(rounding.log),
    **{OPERATORS[it]: _leniently(OPERATORS[it]) for it in _COMPARISONS},
}


def varies_by_processor(name: str) -> bool:
    """Whether the last bits of this function of parameters can differ between processors."""
    return name in ("logit", "arcsin", "arccos", *OF_A_LAW) or name in constants()


def constants() -> Mapping[str, Callable[..., float]]:
    from hdlss_sim.laws import CONSTANTS

    return CONSTANTS


@cache
def built_in_names() -> frozenset[str]:
    return frozenset([*FUNCTIONS, *REDUCTIONS, *OF_A_LAW, *constants()])
