"""From an experiment to one Simulation for each cell, refusing whatever cannot run."""

import ast
import hashlib
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from hdlss_sim.errors import InputError, located
from hdlss_sim.experiment.axes import label
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.experiment.sweep import Cell, in_cell
from hdlss_sim.formulas.evaluation import evaluator
from hdlss_sim.formulas.operations import built_in_names
from hdlss_sim.formulas.trees import call_name
from hdlss_sim.models import MODELS
from hdlss_sim.models.population import Layout
from hdlss_sim.models.samplers import Need
from hdlss_sim.simulation.cell import Simulation
from hdlss_sim.simulation.misspellings import refuse_misspellings
from hdlss_sim.simulation.outputs import (
    Extent,
    Output,
    Shapes,
    declared_outputs,
    require_distinct_names,
    require_zero_stays,
    tried,
)
from hdlss_sim.simulation.own_code.loading import CodeLoader
from hdlss_sim.simulation.own_code.statistic import UserStatistic
from hdlss_sim.simulation.own_code.trial import try_statistic
from hdlss_sim.simulation.records import Call, CellRecords, Record, parse_records
from hdlss_sim.simulation.sources import BuiltInSource, Source, UserSource
from hdlss_sim.simulation.undefined import require_some_cell
from hdlss_sim.statistics import STATISTICS
from hdlss_sim.statistics.statistic import Measure

# A block, its centred and reduced forms, and the products and copies that statistics make.
_COPIES = 6
_REMEMBERED = 2**14


def prepare(experiment: Experiment) -> list[Simulation]:
    """In the order of `experiment.design.cells`. This loads and tries the user's code."""
    return [*Preparer(experiment).simulations()]


class _Use(NamedTuple):
    """A record as the parameters that it names decide it. Cells that agree in those share it."""

    record: Record
    values: tuple[tuple[str, Any], ...]
    calls: tuple[Call, ...]  # one for each of the record's nodes


class _Binding(NamedTuple):
    """A cell's statistics. `undefined` has the reason for each record that is not in `uses`."""

    layout: Layout | None
    uses: dict[str, _Use]
    measures: dict[Call, Measure]
    undefined: dict[str, str]


class Preparer:
    """What the cells of an experiment share: the model, the records and the user's functions."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, cells = experiment, experiment.design.cells
        self._use = lru_cache(_REMEMBERED)(self._new_use)
        self._output = lru_cache(_REMEMBERED)(self._new_output)
        with located(experiment.origin):
            self._load()
            for name in experiment.let.keys() & {*self.source.parameter_names}:
                raise InputError(f"let.{name}: the model takes '{name}'; put it under [model]")
            refuse_misspellings(experiment, self.source)
            self.records = parse_records(experiment.record, self.callables, cells[0].parameters)
            self.called = {call_name(node) for it in self.records.values() for node in it.nodes}
            self.shapes: dict[str, Shapes] = {}
            self._try_functions()
            self.vectors = {
                name
                for name in self.called
                if (self.shapes[name].get("") if name in self.shapes else STATISTICS[name].length)
            }
            self.outputs = self._declared()
            require_distinct_names(self._flat(self.outputs), cells[0].parameters)

    def simulations(self) -> Iterator[Simulation]:
        """One for each cell. What proves to be undefined in them all is refused after the last."""
        reasons: dict[str, dict[tuple[int, ...], str]] = defaultdict(dict)
        for cell in self.experiment.design.cells:
            yield (simulation := self.simulation(cell))
            for record, reason in simulation.undefined.items():
                for name in self.outputs[record]:
                    reasons[name][cell.index] = reason
        with located(self.experiment.origin):
            require_some_cell(self.experiment, reasons)

    def simulation(self, cell: Cell) -> Simulation:
        try:
            return self._simulation(cell)
        except InputError as error:
            raise InputError(f"{self.experiment.origin}: {self._placed(error, cell)}") from None

    def _load(self) -> None:
        experiment = self.experiment
        loader, kind = CodeLoader(experiment.folder), experiment.model["kind"]
        if isinstance(kind, str) and kind in MODELS:
            self.source: Source = BuiltInSource(kind)
        else:
            with located("model.kind"):
                code = loader.load(kind)
            self.source = UserSource(code, experiment.design.cells)
        self.functions: dict[str, UserStatistic] = {}
        self.digests: dict[str, str] = {}
        for name, reference in experiment.functions.items():
            with located(f"functions.{name}"):
                if name in built_in_names():
                    raise InputError("a built-in function has this name; choose another")
                code = loader.load(reference)
            self.functions[name], self.digests[name] = UserStatistic(code.function), code.digest
        self.callables = {name: it.function for name, it in self.functions.items()}

    def _try_functions(self) -> None:
        uses: dict[str, dict[Call, list[Cell]]] = {
            n: {} for n in self.callables if n in self.called
        }
        reduced = set()
        for cell in self.experiment.design.cells if uses else ():
            try:
                binding = self._binding(cell)
                own = dict.fromkeys(c for it in binding.uses.values() for c in it.calls)
                full = self._sampler(cell, binding)[0].name == "full"
            except InputError as error:
                raise InputError(self._placed(error, cell)) from None
            for call in (it for it in own if it.name in uses):
                uses[call.name].setdefault(call, []).append(cell)
                reduced |= set() if full else {call.name}
        for name, calls in uses.items():
            self.shapes[name] = {"": ()}
            if calls:
                with located(f"functions.{name}"):
                    function = self.functions[name]
                    shapes = try_statistic(function, self.source, calls, reduced=name in reduced)
                form = {part: len(shape) for part, shape in shapes.items()}
                self.functions[name], self.shapes[name] = replace(function, form=form), shapes

    def _declared(self) -> dict[str, dict[str, Output]]:
        """The variables of each record."""
        parameters = self.experiment.design.cells[0].parameters
        lists = [name for name, value in parameters.items() if isinstance(value, tuple)]
        outputs, taken = {}, set[str]()
        for name, record in self.records.items():
            with located(f"record.{name}"):
                outputs[name] = declared_outputs(name, record, self.shapes, self.vectors, lists)
                for clash in outputs[name].keys() & taken:
                    raise InputError(f"another record is stored as '{clash}' too; rename one")
            taken |= outputs[name].keys()
        return outputs

    @staticmethod
    def _flat(outputs: dict[str, dict[str, Output]]) -> dict[str, Output]:
        return {name: output for own in outputs.values() for name, output in own.items()}

    def _placed(self, error: InputError, cell: Cell) -> str:
        """A refusal of the model as a whole also shows the numbers that the model was given."""
        given = {k: v for k, v in cell.model.items() if k in self.experiment.model}
        numbers = {k: v for k, v in given.items() if type(v) in (int, float, tuple)}
        whole = str(error).startswith("model: ") and numbers
        return f"{error}{f'. Here {label(numbers)}' if whole else ''}{in_cell(cell.swept)}"

    def _new_use(self, name: str, values: tuple[tuple[str, Any], ...]) -> _Use:
        known = dict(values)
        record = self.records[name]
        if (tree := evaluator(known).decided(record.formula.tree)) is not record.formula.tree:
            record = Record.of(tree)
        for used in (it for it in sorted(record.formula.names) if known.get(it) is math.nan):
            raise InputError(f"'{used}' is not a number")
        return _Use(
            record, values, tuple(Call.of(it, known, self.callables) for it in record.nodes)
        )

    def _binding(self, cell: Cell) -> _Binding:
        # A user's model is called to learn the sample's size, so only where that is needed.
        layout = None
        if self.called - self.callables.keys():
            layout = self.source.sampler(cell, [])[1] or self.source.layout(cell)  # type: ignore
        binding, known = _Binding(layout, {}, {}, {}), cell.parameters
        for name, record in self.records.items():
            values = tuple((it, known[it]) for it in sorted(record.formula.names) if it in known)
            try:
                use = self._use(name, values)
                for call in use.calls:
                    if layout and call.name not in self.callables and call not in binding.measures:
                        binding.measures[call] = call.bind(layout)
                binding.uses[name] = use
            except InputError as error:
                binding.undefined[name] = str(error)
        return binding

    def _sampler(self, cell: Cell, binding: _Binding) -> tuple[Any, Layout | None, Any]:
        names = {call.name for use in binding.uses.values() for call in use.calls}
        needs = {STATISTICS[name].need for name in names - self.callables.keys()}
        own = [self.functions[name] for name in names & self.callables.keys()]
        needs |= {Need.SMALL if it.invariant else Need.FULL for it in own}
        if self.experiment.sampler == "full":
            needs.add(Need.FULL)
        return self.source.sampler(cell, needs)

    def _extent(self, call: Call, layout: Layout | None) -> Extent:
        if call.name in self.shapes:
            return Extent(*self.shapes[call.name][""])
        statistic = STATISTICS[call.name]
        if not layout or not statistic.length:
            return Extent(1)
        length = statistic.length(layout)
        return Extent(length, float(layout.d - length), certain=layout.population is not None)

    def _new_output(
        self, name: str, use: _Use, extents: tuple[tuple[ast.Call, Extent], ...]
    ) -> dict[str, Output] | str:
        """The record's variables with their lengths, or why it cannot be computed."""
        known, declared = dict(use.values), self.outputs[name]
        if name not in declared:
            return declared
        try:
            extent = tried(use.record, known, dict(extents))
        except InputError as error:
            return str(error)
        with located(f"record.{name}"):
            if declared[name].vector != (extent is not None):
                raise InputError("its branches must be all numbers or all vectors")
            if extent and extent.zeros:
                require_zero_stays(use.record, known, dict(extents))
        return {name: Output(name, True, extent.length, extent.zeros)} if extent else declared

    def _simulation(self, cell: Cell) -> Simulation:
        binding = self._binding(cell)
        sampler, layout, model = self._sampler(cell, binding)
        stream_key = _digest(model, sampler.name)
        outputs, records, calls, keys, longest = dict(self.outputs), {}, {}, {}, 0
        for name, use in binding.uses.items():
            own = dict(zip(use.record.nodes, use.calls, strict=True))
            extents = {
                n: self._extent(c, binding.layout) for n, c in own.items() if c.name in self.vectors
            }
            found = self._output(name, use, tuple(extents.items()))
            if isinstance(found, str):
                binding.undefined[name] = found
                continue
            outputs[name], records[name] = found, use.record
            calls |= own
            keys[name] = self._key(stream_key, use, cell)
            longest = max([longest, *(it.length for it in extents.values())])
        stored = self._flat(outputs)
        lengths = max(longest, sum(output.length for output in stored.values()))
        measures = binding.measures if layout else {}
        functions = {
            it.name: self.functions[it.name] for it in calls.values() if it.name in self.shapes
        }
        reduced = sampler.name != "full"
        bound = CellRecords(
            records, cell.parameters, calls, functions, measures, reduced, self.vectors
        )
        looped = any(
            STATISTICS[it.name].looped for it in calls.values() if it.name not in functions
        )
        return Simulation(
            sampler,
            bound,
            stored,
            stream_key,
            keys,
            identity=_digest(sorted(keys.items())),
            seconds=sampler.seconds + 1e-9 * sampler.entries + 2e-4 * looped,
            memory=8
            * _COPIES
            * (sampler.entries + lengths)
            * (sampler.block_size if layout else 1),
            own_model=layout is None,
            undefined=binding.undefined,
        )

    def _key(self, stream_key: str, use: _Use, cell: Cell) -> str:
        """What fixes a record's values, apart from the seed."""
        formula = use.record.formula
        values = [(k, cell.recipes.get(k, v)) for k, v in use.values if k in formula.names]
        code = [self.source.digest, *(self.digests.get(call.name) for call in use.calls)]
        code += [self.digests[method] for call in use.calls for method in call.methods]
        return _digest(stream_key, formula.text, values, code)


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
