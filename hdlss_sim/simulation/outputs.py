"""The variables that each record is stored as."""

import ast
from collections.abc import Collection, Mapping

import numpy as np

from hdlss_sim.errors import InputError
from hdlss_sim.experiment.section import checked_name
from hdlss_sim.experiment.sweep import RESERVED
from hdlss_sim.formulas.evaluation import Values, call_name, evaluate
from hdlss_sim.models.population import Layout
from hdlss_sim.simulation.cell import Output
from hdlss_sim.simulation.records import Record
from hdlss_sim.statistics import STATISTICS

# The shape of each named result of a user's statistic; "" names a lone result.
Shapes = dict[str, tuple[int, ...]]


def outputs_of(
    name: str,
    record: Record,
    parameters: Values,
    shapes: Mapping[str, Shapes],
    layout: Layout | None,
) -> dict[str, Output]:
    lengths: dict[str, int] = {}
    for node in record.nodes:
        called = call_name(node)
        if called not in shapes:
            if length := STATISTICS[called].length:
                lengths[ast.unparse(node)] = length(layout) if layout else 1
        elif "" not in shapes[called]:
            if node is not record.formula.tree:
                raise InputError(
                    f'{called}() returns named numbers; record it alone, as "{called}()", and use '
                    f"{name}_{next(iter(shapes[called]))} and the others in a check"
                )
            return {
                checked_name(f"{name}_{part}"): Output(
                    name, bool(shape), max(shape, default=1), part=part
                )
                for part, shape in shapes[called].items()
            }
        elif shapes[called][""]:
            lengths[ast.unparse(node)] = shapes[called][""][0]
    if len(lengths) > 1:
        raise InputError(f"{' and '.join(lengths)} are vectors; record each by itself")
    if not lengths:
        return {name: Output(name)}
    built_in = "spectrum()" in lengths and "spectrum" not in shapes
    zeros = layout.d - lengths["spectrum()"] if layout and built_in else 0
    if zeros:
        _require_zero_stays(record, parameters)
    return {name: Output(name, True, max(lengths.values()), zeros=float(zeros))}


def _require_zero_stays(record: Record, parameters: Values) -> None:
    def probe(node: ast.Call) -> np.ndarray:
        return np.zeros(2) if call_name(node) == "spectrum" else np.array([0.37, 1.9])

    if (evaluate(record.formula.tree, parameters, probe) != 0).any():
        raise InputError(
            "the spectrum's zeros are not stored, so this formula must take 0 to 0; "
            'record "spectrum()" and transform it in the check or figure'
        )


def require_distinct_names(outputs: Mapping[str, Output], parameters: Collection[str]) -> None:
    vectors = [name for name, output in outputs.items() if output.vector]
    derived = {f"{name}_{suffix}" for name in vectors for suffix in ("index", "zeros")}
    for name in derived & {*parameters}:
        raise InputError(f"'{name}' is the name of a vector's coordinate; choose another")
    for name, output in outputs.items():
        if name in parameters or name in RESERVED or name in derived:
            raise InputError(
                f"record.{output.record}: the name '{name}' is a parameter's or is reserved; "
                "choose another"
            )
