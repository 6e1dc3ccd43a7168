"""The value of a formula, with the laws that its cdf, sf and quantile may name."""

import ast
from collections.abc import Callable
from typing import Any

import numpy as np

from hdlss_sim.errors import InputError
from hdlss_sim.formulas.evaluator import Evaluator, Formula, Values, parse  # noqa: F401
from hdlss_sim.formulas.operations import OF_A_LAW, WORDS, built_in_names  # noqa: F401
from hdlss_sim.formulas.syntax import quoted
from hdlss_sim.formulas.trees import call_name, names_in, outside_calls  # noqa: F401


def evaluate(tree: ast.expr, values: Values, call: Callable[[ast.Call], Any] | None = None) -> Any:
    """The formula's value. True is 1 and false is 0; NaN stays NaN, in comparisons too."""
    return Evaluator(values, _law, call)(tree)


def number(text: str, values: Values) -> float:
    """The value of a formula that must give one finite number."""
    value = evaluate(parse(text).tree, values)
    if np.ndim(value) or not np.isfinite(value):
        raise InputError(f"{quoted(text)} gives {value}, not a finite number")
    return float(value)


def arguments(node: ast.Call, values: Values) -> tuple[list[float], dict[str, float]]:
    return Evaluator(values, _law).arguments(node)


def _law(tree: ast.expr, values: Values) -> Any:
    from hdlss_sim.formulas.distributions.building import law_inside  # it loads SciPy

    return law_inside(tree, values)
