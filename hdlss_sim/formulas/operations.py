"""What the operators and the built-in functions of a formula compute."""

import ast
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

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


OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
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


def constants() -> Mapping[str, Callable[..., float]]:
    from hdlss_sim.laws import CONSTANTS

    return CONSTANTS


@cache
def built_in_names() -> frozenset[str]:
    return frozenset([*FUNCTIONS, *EXTREMES, *OF_A_LAW, *constants()])
