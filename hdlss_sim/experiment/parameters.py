"""The [model] table: its keys are checked once, and its formulas resolved in each cell."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from hdlss_sim.errors import InputError, located, suggestion
from hdlss_sim.experiment.axes import Scalar, is_number
from hdlss_sim.formulas.evaluation import evaluate, number, outside_calls, parse
from hdlss_sim.models import MODELS
from hdlss_sim.models.model import REQUIRED, Parameter

SIZES = ("n", "d", "d_x", "d_y", "p", "q")
MAX_WHOLE = 10**15


@dataclass(frozen=True)
class BoundFormula:
    """A formula with its parameters filled in, for a model to call later."""

    text: str
    values: tuple[tuple[str, Scalar], ...]

    @classmethod
    def of(cls, text: str, known: dict[str, Scalar]) -> "BoundFormula":
        formula = parse(text)
        used = sorted(formula.names & known.keys())
        return cls(ast.unparse(formula.tree), tuple((name, known[name]) for name in used))

    def at_index(self, j: np.ndarray) -> np.ndarray:
        return evaluate(parse(self.text).tree, {**dict(self.values), "j": j}) * np.ones(j.shape)

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        from hdlss_sim.formulas.distributions.building import draw_from

        return draw_from(parse(self.text).tree, dict(self.values), rng, shape)


class ModelTable:
    """For a user's model any key is admitted here; its function's signature is checked later."""

    def __init__(self, table: dict[str, Any]) -> None:
        kind = table.get("kind")
        self.given = {key: value for key, value in table.items() if key != "kind"}
        self.is_users = callable(kind) or (isinstance(kind, str) and ":" in kind)
        self.declared: dict[str, Parameter] = {}
        if self.is_users:
            return
        if not isinstance(kind, str) or kind not in MODELS:
            problem = f"unknown model {kind!r:.60}" if "kind" in table else "it is missing"
            raise InputError(f"model.kind: {problem}. {suggestion(str(kind), MODELS)}")
        self.declared = MODELS[kind].parameters
        for key in self.given.keys() - self.declared.keys():
            raise InputError(
                f"model.{key}: {kind} has no such parameter. {suggestion(key, self.declared)}"
            )

    def is_whole(self, name: str) -> bool:
        if self.is_users:
            return name in SIZES
        return name in self.declared and self.declared[name].kind == "whole"

    def admit_swept(self, swept: dict[str, list[Scalar]]) -> None:
        """Check the swept names against the table, and order the formulas by what they need."""
        for name in set(swept) & self.given.keys():
            raise InputError(f"'{name}' is in both [model] and [sweep]; keep one of the two")
        for name, parameter in self.declared.items():
            if name not in self.given and name not in swept:
                if parameter.default is REQUIRED:
                    near = suggestion(name, swept)
                    slip = " Check the spelling in [sweep]." if "'" in near else ""
                    raise InputError(f"model.{name} is missing; set it or sweep it.{slip}")
                self.given[name] = parameter.default
        self.names = {*swept, *self.given}
        # A swept text can be a formula too, if it is a parameter of the model.
        texts = {k: v if self.is_users or k in self.declared else [] for k, v in swept.items()}
        self.needs = {k: self._names_in(v) - {k} for k, v in (self.given | texts).items()}
        try:
            self.order = [*TopologicalSorter(self.needs).static_order()]
        except CycleError as error:
            cycle = " and ".join(error.args[1][1:])
            raise InputError(
                f"model: {cycle} are defined by each other; give one a value"
            ) from None

    def resolve(
        self, swept: dict[str, Scalar], *, only: Iterable[str] | None = None
    ) -> tuple[dict[str, Scalar], dict[str, Any]]:
        """The scalars that formulas may use, and the model's parameters.

        With `only`, just those names and what they need are resolved, and limits are not applied.
        """
        wanted = self.names if only is None else self._closure(only)
        known: dict[str, Scalar] = {}
        model: dict[str, Any] = {}
        for name in self.order:
            if name not in wanted:
                continue
            given = swept[name] if name in swept else self.given[name]
            try:
                value = self._value(name, given, known, strict=only is None)
            except InputError as error:
                table = "sweep" if name in swept else "model"
                raise InputError(f"{table}.{name}: {error}") from None
            if self.is_users or name in self.declared:
                model[name] = value
            if isinstance(value, int | float | str):
                known[name] = value if isinstance(value, bool | str) else float(value)
        return known, model

    def _closure(self, names: Iterable[str]) -> set[str]:
        if not set(names) <= self.names:
            return self.names  # so that the message about the unknown name can suggest any
        return {found for name in names for found in (name, *self._closure(self.needs[name]))}

    def _names_in(self, value: Any) -> set[str]:
        if isinstance(value, list):
            return {name for item in value for name in self._names_in(item)}
        try:
            return set(parse(value).names & self.names) if isinstance(value, str) else set()
        except InputError:
            return set()  # plain text, or a mistake that resolving will report

    def _value(self, name: str, given: Any, known: dict[str, Scalar], strict: bool) -> Any:
        if name not in self.declared:
            value = self._free(given, known) if self.is_users else given
            whole = strict and self.is_whole(name) and is_number(value)
            return whole_number(value, 0) if whole else value
        parameter = self.declared[name]
        if given is None and parameter.default is None:
            return None
        match parameter.kind:
            case "whole" if strict:
                return whole_number(_number(given, known), parameter.minimum)
            case "whole" | "number":
                return _number(given, known)
            case "flag":
                return _typed(given, bool, "true or false")
            case "text":
                return _typed(given, str, "text in quotation marks")
            case "list":
                return _numbers(given, known)
            case "rows":
                rows = _typed(given, list, "a list of rows, as in [[1, 0], [0, 1]]")
                return tuple(_numbers(row, known) for row in rows)
            case "of_index" if not isinstance(given, str) or "j" not in parse(given).names:
                return _number(given, known)
        return BoundFormula.of(_typed(given, str, "a formula in quotation marks"), known)

    def _free(self, given: Any, known: dict[str, Scalar]) -> Any:
        """A user's parameter. Text is a formula if it names a parameter or is pure arithmetic."""
        if isinstance(given, list):
            return [self._free(item, known) for item in given]
        if not isinstance(given, str):
            return given if isinstance(given, bool) or is_number(given) else _number(given, known)
        try:
            formula = parse(given)
        except InputError:
            if "^" in given:
                raise
            return given
        arithmetic = not formula.names and not any(outside_calls(formula.tree))
        if not arithmetic and not formula.names & known.keys():
            return given
        value = number(given, known)
        return int(value) if value.is_integer() and abs(value) <= MAX_WHOLE else value


def _typed(given: Any, kind: type, words: str) -> Any:
    if not isinstance(given, kind):
        raise InputError(f"must be {words}, not {given!r:.60}")
    return given


def _number(given: Any, known: dict[str, Scalar]) -> float:
    if is_number(given):
        return float(given)
    return number(_typed(given, str, "a finite number or a formula"), known)


def _numbers(given: Any, known: dict[str, Scalar]) -> tuple[float, ...]:
    values = []
    for place, item in enumerate(_typed(given, list, "a list in square brackets"), 1):
        with located(f"entry {place}"):
            values.append(_number(item, known))
    return tuple(values)


def whole_number(value: float, minimum: float) -> int:
    nearest = round(value)
    if abs(value - nearest) > 1e-14 * abs(value):  # 1000 ** (1/3) is 9.999999999999998
        raise InputError(f"must be a whole number, not {value}; put round() around a formula")
    if not minimum <= nearest <= MAX_WHOLE:
        raise InputError(f"must be between {minimum:g} and {MAX_WHOLE:.0e}, not {value:g}")
    return nearest
