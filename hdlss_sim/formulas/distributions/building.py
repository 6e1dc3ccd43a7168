"""Law formulas: each call is an independent random variable, and `let` names one for reuse."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from hdlss_sim.errors import InputError, located, suggestion
from hdlss_sim.formulas.distributions.calls import named_law
from hdlss_sim.formulas.distributions.monotone import exact_law
from hdlss_sim.formulas.distributions.protocol import Distribution
from hdlss_sim.formulas.distributions.simulated import Simulated, reference_size
from hdlss_sim.formulas.evaluator import Evaluator, Values, parse
from hdlss_sim.formulas.operations import WORDS, built_in_names
from hdlss_sim.formulas.syntax import quoted
from hdlss_sim.formulas.trees import call_name, names_in, outside_calls, rewritten
from hdlss_sim.formulas.vectors import Vector

DRAWS_INSIDE = 10**6  # fixed, so that a record's values do not depend on the replications
MAX_PARTS = 250  # of a formula with its named variables written out
_FAR_TAIL = 1e-10


def law_from(
    tree: ast.expr,
    values: Values,
    let: Mapping[str, str] | None = None,
    *,
    exact: bool = False,
    replications: int = 20_000,
    seed: int = 0,
) -> Distribution:
    """The frozen law of a law formula.

    Parameters
    ----------
    tree : ast.expr
        The formula, as `parse(text).tree`.
    values : mapping
        The parameters that it uses, by name.
    let : mapping, optional
        Named random variables, each as the text of a law formula.
    exact : bool
        Refuse a law that is known only by simulation.
    replications, seed : int
        Such a law is simulated from `seed`, finely enough for a sample of `replications`.

    Returns
    -------
    Distribution
        With `cdf`, `sf`, `pdf`, `ppf`, `isf`, `rvs` and `support` as in SciPy; `atoms`, the
        location and mass of each point mass; and `simulated`, its number of draws or 0.

    Examples
    --------
    >>> law = law_from(parse("A / (1 + A)").tree, {"n": 3}, {"A": "chi2(n - 1)"})
    >>> round(float(law.sf(0.5)), 4), law.simulated
    (0.6065, 0)
    """
    formula = bound(tree, values, let or {})
    if not formula.variables:
        raise InputError(
            f"{quoted(ast.unparse(tree))} has no random variable; call a law, as in chi2(n - 1)"
        )
    if len(formula.variables) == 1 and (
        law := exact_law(formula.tree, *formula.variables.values())
    ):
        return law
    formula.probe()
    if exact:
        raise InputError(
            f"the law of {quoted(ast.unparse(tree))} is known only by simulation; "
            "here write one law, or a monotone function of one"
        )
    return Simulated(formula, reference_size(replications), seed)


def law_inside(tree: ast.expr, values: Values) -> Distribution:
    """The law that is the first argument of cdf, sf or quantile."""
    used = tuple((name, values.get(name)) for name in names_in(tree) - WORDS.keys())
    if all(isinstance(value, float | int | str | tuple) for _, value in used):
        return _law_inside(tree, used)
    if all(value is not None for _, value in used):
        raise InputError(f"the law {quoted(ast.unparse(tree))} must use parameters alone")
    return law_from(tree, values)  # which names what is unknown


@lru_cache(maxsize=32)  # a simulated law holds 8 MB
def _law_inside(tree: ast.expr, values: tuple[tuple[str, Any], ...]) -> Distribution:
    law = law_from(tree, dict(values))
    return replace(law, simulated=DRAWS_INSIDE) if isinstance(law, Simulated) else law


@dataclass(frozen=True)
class Bound:
    """A formula in which each law call is a name in `variables`, and all else is a number."""

    source: ast.expr
    tree: ast.expr
    variables: dict[str, Distribution]
    values: Values

    def __call__(self, rng: np.random.Generator, shape: Any) -> np.ndarray:
        draws = np.full(shape, self._at(self._inputs(rng, shape)))
        self._require(np.isfinite(draws))
        return draws

    def probe(self) -> None:
        """Refuse now a formula that a long simulation would find undefined."""
        rng = np.random.default_rng(0)
        self(rng, 64)
        inputs = self._inputs(rng, 2 * len(self.variables))
        for place, (name, law) in enumerate(self.variables.items()):
            inputs[name][2 * place : 2 * place + 2] = law.ppf(_FAR_TAIL), law.isf(_FAR_TAIL)
        self._require(~np.isnan(self._at(inputs)))

    def _inputs(self, rng: np.random.Generator, shape: Any) -> dict[str, np.ndarray]:
        return {name: law.rvs(size=shape, random_state=rng) for name, law in self.variables.items()}

    def _at(self, inputs: Values) -> Any:
        value = Evaluator({**self.values, **inputs}, law_inside)(self.tree)
        if isinstance(value, Vector):
            raise InputError(f"{quoted(ast.unparse(self.source))} is a vector, not one number")
        return value

    def _require(self, defined: np.ndarray) -> None:
        if not defined.all():
            raise InputError(
                f"{quoted(ast.unparse(self.source))} is not a finite number for every value of its "
                "variables; look for a root or logarithm of a negative number, or a division by 0"
            )


def bound(tree: ast.expr, values: Values, let: Mapping[str, str]) -> Bound:
    for name in let.keys() & {*values, *WORDS}:
        raise InputError(f"let.{name}: '{name}' is a parameter already; choose another name")
    evaluate = Evaluator(values, law_inside)
    named = []
    for name, text in let.items():
        with located(f"let.{name}"):
            named.append((name, evaluate.decided(parse(text).tree)))
    whole, calls, names = _written_out(evaluate.decided(tree), tuple(named))
    for name in sorted(names - {*values, *WORDS}):
        raise InputError(
            f"unknown name '{name}'; a law is made of calls, as in normal(), parameters and the "
            f"names under 'let'. {suggestion(name, [*values, *let])}"
        )
    variables = {}
    for name, call in calls.items():
        try:
            variables[name] = named_law(call_name(call), *evaluate.arguments(call))
        except InputError as error:
            raise InputError(f"in {quoted(ast.unparse(call))}: {error}") from None

    def folded(node: ast.AST) -> ast.expr | None:
        if not isinstance(node, ast.expr) or names_in(node) & variables.keys():
            return None
        return ast.Constant(evaluate.fixed(node))  # type: ignore[arg-type]

    return Bound(tree, rewritten(whole, folded), variables, values)


@lru_cache(maxsize=256)
def _written_out(
    tree: ast.expr, let: tuple[tuple[str, ast.expr], ...]
) -> tuple[ast.expr, dict[str, ast.Call], frozenset[str]]:
    """The tree with `let` put in and each law call named; those calls; and the parameters used."""
    calls: dict[str, ast.Call] = {}
    named: dict[str, ast.expr] = {}
    later = dict(let).keys()

    def written(node: ast.AST) -> ast.expr | None:
        if isinstance(node, ast.Name) and node.id in later:
            if node.id not in named:
                raise InputError(f"'{node.id}' is used before it is named; put it earlier in 'let'")
            return named[node.id]
        if isinstance(node, ast.Call) and call_name(node) not in built_in_names():
            for name in names_in(node) & later:
                raise InputError(f"a law's arguments take parameters only, not '{name}' from 'let'")
            new = ast.Name(ast.unparse(node))  # so that messages quote the call
            while new.id in calls:
                new.id += " "
            calls[new.id] = node
            return new
        return None

    def checked(formula: ast.expr) -> ast.expr:
        _refuse_repeats(formula)
        whole = rewritten(formula, written)
        if sum(isinstance(node, ast.expr) for node in ast.walk(whole)) > MAX_PARTS:
            raise InputError(f"written out, the law has more than the limit of {MAX_PARTS} parts")
        return whole

    for name, formula in let:
        with located(f"let.{name}"):
            named[name] = checked(formula)
    whole = checked(tree)
    used = {name: call for name, call in calls.items() if name in names_in(whole)}
    names = names_in(whole).difference(used).union(*map(names_in, used.values()))
    return whole, used, names


def _refuse_repeats(tree: ast.expr) -> None:
    texts = [ast.unparse(call) for call in outside_calls(tree)]
    for text in texts:
        if texts.count(text) > 1:
            raise InputError(
                f"{text} appears twice, which could mean one variable or two. For one, name it: "
                f'let = {{ A = "{text}" }}, and write A in both places. For two independent ones, '
                "give each a name"
            )
