"""From an experiment to one Simulation for each cell, refusing whatever cannot run."""

import ast
import hashlib
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from hdlss_sim.errors import InputError, located
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.experiment.sweep import Cell, in_cell
from hdlss_sim.formulas.evaluation import built_in_names, call_name, evaluate
from hdlss_sim.models import MODELS
from hdlss_sim.models.samplers import Need
from hdlss_sim.simulation.cell import Output, Simulation
from hdlss_sim.simulation.misspellings import refuse_misspellings
from hdlss_sim.simulation.outputs import Shapes, outputs_of, require_distinct_names
from hdlss_sim.simulation.own_code.loading import CodeLoader
from hdlss_sim.simulation.own_code.statistic import UserStatistic
from hdlss_sim.simulation.own_code.trial import try_statistic
from hdlss_sim.simulation.records import Call, CellRecords, parse_records
from hdlss_sim.simulation.sources import BuiltInSource, Source, UserSource
from hdlss_sim.statistics import STATISTICS

# A block, its centred and reduced forms, and the products and copies that statistics make.
_COPIES = 6


def prepare(experiment: Experiment) -> list[Simulation]:
    """In the order of `experiment.design.cells`. This loads and tries the user's code."""
    cells = experiment.design.cells
    with located(experiment.origin):
        preparer = _Preparer(experiment)
        simulations = []
        for cell in cells:
            try:
                simulations.append(preparer.simulation(cell))
            except InputError as error:
                raise InputError(f"{error}{in_cell(cell.swept)}") from None
        require_distinct_names(simulations[0].outputs, cells[0].parameters)
    return simulations


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


class _Preparer:
    def __init__(self, experiment: Experiment) -> None:
        loader, cells = CodeLoader(experiment.folder), experiment.design.cells
        kind = experiment.model["kind"]
        if isinstance(kind, str) and kind in MODELS:
            self.source: Source = BuiltInSource(kind)
        else:
            with located("model.kind"):
                code = loader.load(kind)
            self.source = UserSource(code, cells)
        refuse_misspellings(experiment, self.source)

        self.functions: dict[str, UserStatistic] = {}
        self.digests: dict[str, str] = {}
        for name, reference in experiment.functions.items():
            with located(f"functions.{name}"):
                if name in built_in_names():
                    raise InputError("a built-in function has this name; choose another")
                code = loader.load(reference)
            self.functions[name], self.digests[name] = UserStatistic(code.function), code.digest
        self.records = parse_records(experiment.record, self.functions)

        nodes = [node for record in self.records.values() for node in record.nodes]
        called = {call_name(node) for node in nodes}
        self.functions = {name: f for name, f in self.functions.items() if name in called}
        self.statistics = [STATISTICS[name] for name in called - self.functions.keys()]
        self.needs = {statistic.need for statistic in self.statistics}
        self.needs |= {Need.SMALL if f.invariant else Need.FULL for f in self.functions.values()}
        if experiment.sampler == "full":
            self.needs.add(Need.FULL)

        self.shapes: dict[str, Shapes] = {}
        for name, function in self.functions.items():
            reduced = self.source.sampler(cells[0], self.needs)[0].name != "full"
            with located(f"functions.{name}"):
                uses: dict[Call, list[Cell]] = {}
                for node, cell in product((n for n in nodes if call_name(n) == name), cells):
                    uses.setdefault(Call.of(node, cell.parameters), []).append(cell)
                self.shapes[name] = try_statistic(function, self.source, uses, reduced=reduced)
            form = {part: len(shape) for part, shape in self.shapes[name].items()}
            self.functions[name] = replace(function, form=form)

    def simulation(self, cell: Cell) -> Simulation:
        sampler, layout, model = self.source.sampler(cell, self.needs)
        stream_key = _digest(model, sampler.name)
        sized = layout
        if isinstance(self.source, UserSource) and self.statistics:
            sized = self.source.layout(cell)  # this calls the model, to learn the sample's size
        calls: dict[ast.Call, Call] = {}
        outputs: dict[str, Output] = {}
        measures, keys = {}, {}
        for name, record in self.records.items():
            with located(f"record.{name}"):
                own = {node: Call.of(node, cell.parameters) for node in record.nodes}
                for call in own.values():
                    if sized and call.name not in self.functions and call not in measures:
                        measures[call] = call.bind(sized)
                for used in record.formula.names - cell.parameters.keys():
                    if used in STATISTICS or used in self.functions:
                        raise InputError(
                            f"a statistic is a call; write {used}(), with its k if any"
                        )
                value = evaluate(record.formula.tree, cell.parameters, lambda _: np.full(1, 0.5))
                if not own and not np.isfinite(value):
                    raise InputError(f"this constant is {value}, not a finite number")
                stored = outputs_of(name, record, cell.parameters, self.shapes, sized)
                for clash in stored.keys() & outputs.keys():
                    raise InputError(f"another record is stored as '{clash}' too; rename one")
            outputs |= stored
            calls |= own
            values = sorted((k, v) for k, v in cell.parameters.items() if k in record.formula.names)
            code = [self.source.digest, *(self.digests.get(call.name) for call in own.values())]
            keys[name] = _digest(stream_key, record.formula.text, values, code)
        reduced = sampler.name != "full"
        looped = any(statistic.looped for statistic in self.statistics)
        lengths = sum(output.length for output in outputs.values())
        at_once = sampler.block_size if layout else 1
        return Simulation(
            sampler,
            CellRecords(
                self.records,
                cell.parameters,
                calls,
                self.functions,
                measures if layout else {},
                reduced,
            ),
            outputs,
            stream_key,
            keys,
            identity=_digest(sorted(keys.items())),
            seconds=sampler.seconds + 1e-9 * sampler.entries + 2e-4 * looped,
            memory=8 * _COPIES * (sampler.entries + lengths) * at_once,
            holds_gil=looped or bool(self.functions) or layout is None,
        )
