"""The [record] table: formulas over statistics, bound to one cell and computed on a batch."""

import ast
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hdlss_sim.errors import FAILURES, InputError, located, suggestion
from hdlss_sim.formulas.evaluation import Formula, Values, evaluate, evaluator, parse
from hdlss_sim.formulas.operations import built_in_names
from hdlss_sim.formulas.trees import call_name, outside_calls, written_out
from hdlss_sim.models.population import Layout
from hdlss_sim.simulation.computed import Computed
from hdlss_sim.simulation.own_code.statistic import UserStatistic
from hdlss_sim.statistics import STATISTICS
from hdlss_sim.statistics.analysis import Analysis
from hdlss_sim.statistics.statistic import Measure


@dataclass(frozen=True)
class Call:
    """A statistic with its arguments; equal calls in several records are computed once."""

    name: str
    args: tuple[float, ...]
    kwargs: tuple[tuple[str, float], ...]

    @classmethod
    def of(cls, node: ast.Call, values: Values) -> "Call":
        args, kwargs = evaluator(values).arguments(node)
        # Whole numbers become int, so that a user's function can index with them.
        plain = [
            int(x) if x.is_integer() and abs(x) < 2**53 else x for x in (*args, *kwargs.values())
        ]
        named = zip(kwargs, plain[len(args) :], strict=True)
        return cls(call_name(node), tuple(plain[: len(args)]), tuple(named))

    def bind(self, layout: Layout) -> Measure:
        with located(f"{self.name}({', '.join(f'{x:g}' for x in self.args)})"):
            return STATISTICS[self.name].bind(layout, *self.args, **dict(self.kwargs))


@dataclass(frozen=True)
class Record:
    """A formula in which the names of earlier records have been written out."""

    formula: Formula
    nodes: tuple[ast.Call, ...]


def parse_records(
    table: Mapping[str, str], functions: Mapping[str, UserStatistic]
) -> dict[str, Record]:
    records: dict[str, Record] = {}
    for name, text in table.items():
        with located(f"record.{name}"):
            for used in parse(text).names & table.keys() - records.keys():
                raise InputError(f"'{used}' is not recorded yet; move it above this line")
            formula = parse(ast.unparse(written_out(parse(text).tree, table)))
            nodes = tuple(outside_calls(formula.tree))
            for node in nodes:
                _require_fitting_call(node, functions)
            records[name] = Record(formula, nodes)
    return records


def _require_fitting_call(node: ast.Call, functions: Mapping[str, UserStatistic]) -> None:
    name, keywords = call_name(node), {str(keyword.arg): 0 for keyword in node.keywords}
    if name not in functions and name not in STATISTICS:
        known = [*STATISTICS, *functions, *built_in_names()]
        raise InputError(f"unknown statistic '{name}'. {suggestion(name, known)}")
    try:
        if name in functions:
            inspect.signature(functions[name].function).bind("sample", *node.args, **keywords)
        else:
            STATISTICS[name].signature.bind(*node.args, **keywords)
    except TypeError as error:
        usage = "its function takes the sample first" if name in functions else ""
        raise InputError(
            f"{name}(): {error}; {usage or f'write {STATISTICS[name].usage}'}"
        ) from None


@dataclass(frozen=True)
class CellRecords:
    """`measures` are bound in advance unless a user's model leaves the layout open."""

    records: Mapping[str, Record]
    parameters: Values
    calls: Mapping[ast.Call, Call]
    functions: Mapping[str, UserStatistic]
    measures: Mapping[Call, Measure]
    reduced: bool

    def compute(self, batch: Analysis) -> dict[str, Computed]:
        results = {call: self._attempt(call, batch) for call in dict.fromkeys(self.calls.values())}
        with np.errstate(all="ignore"):
            return {
                name: self._combine(record, results, batch.draw.count)
                for name, record in self.records.items()
            }

    def _attempt(self, call: Call, batch: Analysis) -> Computed:
        """Where a whole batch raises, each replication is tried alone, so only the guilty fail."""
        count = batch.draw.count
        try:
            return self._statistic(call, batch)
        except MemoryError:
            raise
        except FAILURES as error:
            if count == 1:
                return Computed({}, {0: error})
        singles = [self._attempt(call, Analysis(batch.draw.only(i))) for i in range(count)]
        return Computed.joined(singles, [1] * count)

    def _statistic(self, call: Call, batch: Analysis) -> Computed:
        if function := self.functions.get(call.name):
            return function.compute(batch.data, call.args, dict(call.kwargs), reduced=self.reduced)
        with np.errstate(all="ignore"):
            value = (self.measures.get(call) or call.bind(batch.layout))(batch)
        return Computed({"": value if np.ndim(value) else np.full(batch.draw.count, value)}, {})

    def _combine(self, record: Record, results: Mapping[Call, Computed], count: int) -> Computed:
        used = {node: results[self.calls[node]] for node in record.nodes}
        if record.formula.tree in used:
            return used[record.formula.tree]
        errors = {i: error for result in used.values() for i, error in result.errors.items()}
        if not all(result.values for result in used.values()):
            return Computed({}, errors)
        columns = {node: result.values[""].reshape(count, -1) for node, result in used.items()}
        value: Any = evaluate(record.formula.tree, self.parameters, columns.__getitem__)
        for column in columns.values():  # a comparison must not hide a statistic that is not finite
            value = np.where(np.isfinite(column), value, np.nan)
        vectors = [result.values[""] for result in used.values() if result.values[""].ndim == 2]
        if not vectors:
            return Computed({"": np.broadcast_to(value, (count, 1))[:, 0]}, errors)
        # NaN pads short vectors, so one that the formula made is marked as infinite instead.
        padding = np.isnan(vectors[0])
        return Computed(
            {"": np.where(padding, np.nan, np.where(np.isnan(value), np.inf, value))}, errors
        )
