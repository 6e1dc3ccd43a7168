"""The mean of a power of a law formula, by quadrature and never by simulation.

A mean that is wrong by e gives d standardised entries a false spike of d e^2, so Monte Carlo
accuracy would not do. Sums and products of independent parts are taken apart, until each part has
one variable, which is integrated over its normal scores.
"""

import ast
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import special

from hdlss_sim.errors import InputError
from hdlss_sim.formulas.distributions.protocol import Distribution
from hdlss_sim.formulas.evaluation import Values, evaluate
from hdlss_sim.formulas.trees import names_in

_REACH = np.arange(-148, 149) / 4  # normal scores, out to a tail of 1e-300
_TOLERANCE = 1e-13
_TAIL = 1e-9  # the largest share of the integral that the last panels may hold
_BOOLE = np.array([7, 32, 12, 32, 7]) / 90
_INFINITE = "it has no finite variance, or tails too heavy to compute one; use lighter tails"


def moment(
    tree: ast.expr, variables: Mapping[str, Distribution], values: Values, power: float
) -> float:
    """E[formula ** power], where each of the independent `variables` appears once in `tree`."""

    def of(node: ast.expr, p: float) -> float:
        names = names_in(node) & variables.keys()
        if not names or not p:
            return float(np.power(evaluate(node, values), p)) if p else 1.0
        if len(names) == 1:
            (name,) = names
            return _mean(lambda x: evaluate(node, {**values, name: x}) ** p, variables[name])
        match node:
            case ast.BinOp(left, ast.Mult() | ast.Div() as op, right):
                return of(left, p) * of(right, p if isinstance(op, ast.Mult) else -p)
            case ast.BinOp(left, ast.Add() | ast.Sub() as op, right) if p in range(9):
                sign, terms = 1 if isinstance(op, ast.Add) else -1, range(int(p) + 1)
                parts = (sign**k * of(left, p - k) * of(right, k) for k in terms)
                return sum(math.comb(int(p), k) * part for k, part in enumerate(parts))
            case ast.BinOp(left, ast.Pow(), ast.Constant(float(exponent))):
                return of(left, p * exponent)
            case ast.Call(ast.Name("sqrt"), [inner]):
                return of(inner, p / 2)
            case ast.UnaryOp(ast.USub(), inner) if p == int(p):
                return (-1) ** int(p) * of(inner, p)
            case ast.IfExp(ast.Compare() as test, body, other):
                chance = of(test, 1)
                return chance * of(body, p) + (1 - chance) * of(other, p)
        raise InputError(
            "its variance cannot be computed exactly; write it as sums, products and mixtures of "
            "functions of one random variable each"
        )

    with np.errstate(all="ignore"):
        return of(tree, power)


def _mean(function: Callable[[np.ndarray], Any], law: Distribution) -> float:
    """Boole's rule on halved panels. It uses each panel's ends, so it cannot step over a jump."""

    def integrand(z: np.ndarray) -> np.ndarray:
        x, tail = np.empty(z.shape), special.ndtr(-np.abs(z))
        x[z < 0], x[z >= 0] = law.ppf(tail[z < 0]), law.isf(tail[z >= 0])
        x[np.abs(x) > 1e99] = np.nan  # some releases of SciPy cap their quantiles at 1e100
        return function(x) * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)

    def rule(starts: np.ndarray, width: float) -> np.ndarray:
        return integrand(starts[:, None] + np.linspace(0, width, 5)) @ _BOOLE * width

    edges, size = _reach(np.abs(integrand(_REACH)))
    starts, width, total = edges[:-1], 0.25, 0.0
    coarse = rule(starts, width)
    while len(starts):
        width /= 2
        starts = np.stack([starts, starts + width])
        halves = rule(starts.ravel(), width).reshape(starts.shape)
        if not np.isfinite(halves).all() or width < 1e-15 or starts.size > 10**5:
            raise InputError(_INFINITE)
        rough = np.abs(halves.sum(axis=0) - coarse) > _TOLERANCE * size
        total += halves[:, ~rough].sum()
        starts, coarse = starts[:, rough].ravel(), halves[:, rough].ravel()
    return total


def _reach(heights: np.ndarray) -> tuple[np.ndarray, float]:
    """The scores beyond which the integrand is negligible, and roughly its integral between them.

    Far quantiles may overflow or be unreliable, so each tail ends once it has died away. A tail
    that has not died away by the last finite quantile has no integral.
    """
    middle, ends = len(heights) // 2, []
    for tail in (heights[middle::-1], heights[middle:]):
        finite = tail[: np.argmin(np.append(np.isfinite(tail), False))]
        if len(finite) <= 24:  # it must reach a score of 6
            raise InputError(_INFINITE)
        sums = np.cumsum(finite) + heights[middle - 24 : middle + 25].sum()
        dead = np.flatnonzero(finite[32:] <= 1e-17 * sums[32:])
        ends.append(32 + dead[0] if dead.size else len(finite) - 1)
        if not finite[ends[-1]] <= _TAIL * sums[ends[-1]]:
            raise InputError(_INFINITE)
    kept = slice(middle - ends[0], middle + ends[1] + 1)
    return _REACH[kept], heights[kept].sum() / 4
