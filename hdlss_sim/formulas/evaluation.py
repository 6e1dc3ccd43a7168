"""The value of a formula, with the laws that its cdf, sf and quantile may name."""

import ast
from collections.abc import Callable
from typing import Any

import numpy as np

from hdlss_sim.errors import InputError
from hdlss_sim.formulas.distributions.protocol import Distribution
from hdlss_sim.formulas.evaluator import Evaluator, Fixed, Formula, Values, parse  # noqa: F401
from hdlss_sim.formulas.operations import OF_A_LAW, WORDS, built_in_names  # noqa: F401
from hdlss_sim.formulas.syntax import quoted
from hdlss_sim.formulas.trees import call_name, names_in, outside_calls  # noqa: F401


def evaluator(values: Values, **options: Any) -> Evaluator:
    return Evaluator(values, _law, **options)


def evaluate(tree: ast.expr, values: Values, call: Callable[[ast.Call], Any] | None = None) -> Any:
    """The formula's number, array or Vector. True is 1 and false is 0.

    NaN stays NaN, in comparisons too, unless it is in a branch that is not taken.
    """
    return evaluator(values, call=call)(tree)


def number(text: str, values: Values) -> float:
    """The value of a formula that must give one finite number."""
    value = finite(text, values)
    if not isinstance(value, float):
        kind = "text" if isinstance(value, str) else "a list; take one entry, as in spikes[1]"
        raise InputError(f"{quoted(text)} must give one number, but it is {kind}")
    return value


def finite(text: str, values: Values) -> Fixed:
    """The number, list or text that a formula of parameters gives. Its numbers must be finite."""
    formula = parse(text)
    value = evaluator(values).fixed(formula.tree)
    if not isinstance(value, str) and not np.isfinite(value).all():
        used = {name: values[name] for name in sorted(formula.names & values.keys())}
        shown = [f"{k} = {v:g}" if isinstance(v, float) else f"{k} = {v}" for k, v in used.items()]
        where = f", where {', '.join(shown)}".replace("= nan", "is undefined") if used else ""
        raise InputError(f"{quoted(text)} gives {value}, not a finite number{where}")
    return value


def _law(tree: ast.expr, values: Values) -> Distribution:
    from hdlss_sim.formulas.distributions.building import law_inside  # it loads SciPy

    return law_inside(tree, values)
