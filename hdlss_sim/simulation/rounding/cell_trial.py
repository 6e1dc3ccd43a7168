"""A few replications of one cell, computed twice to see what rounding does to them.

The second time, the data are nudged for users' code. Built-in statistics keep their relative
accuracy on built-in models, so there it is their values that are nudged.
"""

import ast
import copy
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple, NoReturn

import numpy as np

from hdlss_sim.errors import InputError
from hdlss_sim.experiment.axes import in_cell
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.formulas.evaluation import number, parse
from hdlss_sim.formulas.trees import names_in
from hdlss_sim.models.draw import Drawn
from hdlss_sim.models.samplers import Need
from hdlss_sim.models.samplers.growing.sampler import GrowingDraw
from hdlss_sim.simulation.batch import Batch
from hdlss_sim.simulation.cell import Simulation
from hdlss_sim.simulation.records import Call
from hdlss_sim.simulation.rounding import formulas
from hdlss_sim.simulation.rounding.nudging import Shift, is_short, nudged_data, nudged_values
from hdlss_sim.simulation.rounding.steps import rounding_decides
from hdlss_sim.statistics import STATISTICS

_FEW, _SOME, _MANY = 2, 8, 32  # replications
_QUICK_SECONDS = 0.004  # for the few, if many are to follow
_REPEATS = 4  # of the nudges to built-in statistics, which cost little

_OWN_CODE = (
    "In your own code, take np.linalg.svd(x, compute_uv=False) ** 2 for the eigenvalues of "
    "x @ x.T, invert no singular matrix, and subtract no nearly equal numbers. If it magnifies "
    "the last digits by design, declare it with @statistic(chaotic=True)"
)


class Guarded(NamedTuple):
    """A formula of stored variables, under a `key` of the file."""

    key: str
    tree: ast.expr
    where: str | None = None


class CellTrial:
    """`derived` are the formulas of checks, figures and tables that may cancel."""

    def __init__(
        self, experiment: Experiment, cell: Cell, simulation: Simulation, derived: list[Guarded]
    ) -> None:
        self.experiment, self.cell, self.drawer = experiment, cell, simulation.drawer
        steady = {k: replace(v, steady=True) for k, v in simulation.records.functions.items()}
        self.records = replace(simulation.records, functions=steady)
        defined = self.records.records
        self.outputs = {k: v for k, v in simulation.outputs.items() if v.record in defined}
        self.own = {
            call
            for call in self.records.calls.values()
            if (simulation.own_model or call.name in steady)
            and not (call.name in steady and steady[call.name].declared.chaotic)
        }
        self.guarded: list[Guarded] = []
        for name, output in self.outputs.items():
            record = Guarded(f"record.{output.record}", parse(name).tree)
            formula = defined[output.record].formula
            if formulas.may_cancel(formula.tree) or self._calls(record) & self.own:
                self.guarded.append(record)
        for it in derived:
            with suppress(InputError):  # a cell in which `where` is undefined is not selected
                if it.where is None or number(it.where, cell.parameters):
                    self.guarded.append(it)
        used = {name for it in self.guarded for name in names_in(it.tree)}
        self.outputs = {name: output for name, output in self.outputs.items() if name in used}
        self.records = self.records.only({output.record for output in self.outputs.values()})
        self.own &= {*self.records.calls.values()}

    def excess(self) -> float:
        """How near the cell comes to being refused, which it is above 1."""
        if not self.guarded:
            return 0.0
        began = time.perf_counter()
        shifts = self._shifts(draws := self._draws(_FEW))
        quick = time.perf_counter() - began < _QUICK_SECONDS
        # A 0 or 1 does not move until it flips, so only more replications can show anything.
        still = bool(self.own) and any(not shift.moved.any() for shift in shifts.values())
        if _worst(shifts) > 0.01 or (still and quick):
            shifts = self._shifts(draws := self._draws(_MANY if quick else _SOME))
        if _worst(shifts) > 1:
            shifts = self._without_zeros(shifts, draws)
        for it, shift in shifts.items():
            if shift.excess.max() > 1:
                self._refuse(it, shift.finding(int(shift.excess.argmax())))
        for it in (it for it, shift in shifts.items() if not shift.moved.any()):
            for call in self._calls(it) & self.own:
                if call.name in self.records.functions and self._flips(call, draws):
                    self._refuse(it, f"rounding error decides what {call.name}() returns")
        return _worst(shifts)

    def _draws(self, count: int) -> list[Drawn]:
        rng, drawer = np.random.default_rng(0), copy.copy(self.drawer)
        if drawer.batch_size == drawer.block_size > count:  # it would draw its block whole
            vars(drawer)["block_size"] = count
        parts = (slice(0, min(drawer.block_size, n)) for n in range(count, 0, -drawer.block_size))
        draws = [draw for part in parts for draw in drawer.draws(rng.spawn(1)[0], part)]
        return [draw for draw in draws if not isinstance(draw, BaseException)]

    def _shifts(self, draws: list[Drawn]) -> dict[Guarded, Shift]:
        if not draws:
            return {}
        rng, count = np.random.default_rng(0), _REPEATS * sum(draw.count for draw in draws)
        results = self._measured(self.records.calls.values(), *draws)
        moved = results | self._measured(self.own, *(it.perturbed(nudged_data) for it in draws))
        old, new = self._values(results, count, None), self._values(moved, count, rng)
        return {
            it: Shift.between(old[it], new[it], constant=self._is_constant(it))
            for it in old
            if it in new
        }

    def _measured(self, wanted: Collection[Call], *draws: Drawn) -> dict[Call, Batch]:
        calls = {node: call for node, call in self.records.calls.items() if call in wanted}
        found = [replace(self.records, calls=calls).measure(draw) for draw in draws]
        return {call: Batch.joined([it[call] for it in found]) for call in found[0]}

    def _values(
        self, results: dict[Call, Batch], count: int, rng: np.random.Generator | None
    ) -> dict[Guarded, np.ndarray]:
        """The replications several times over. With `rng`, each mention of a value is nudged."""

        def of_vectors(name: str, rows: np.ndarray) -> np.ndarray:
            return nudged_values(rows, rng, saturates=False) if rng and rows.ndim == 2 else rows

        mentions, apart = {}, {}
        for place, (node, call) in enumerate(self.records.calls.items()):
            mentions[node] = mention = replace(call, args=(place,))
            values = (batch := Batch.joined([results[call]] * _REPEATS)).values
            for part, rows in values.items():
                if rng and call.name not in self.records.functions:
                    values[part] = nudged_values(rows, rng, saturates=formulas.saturates(call.name))
                else:
                    values[part] = of_vectors(part, rows)
            apart[mention] = batch
        batches = replace(self.records, calls=mentions).combine(apart, count)
        stored = {
            name: np.where(batch.failed, np.nan, batch.values[output.part].T).T
            for name, output in self.outputs.items()
            if output.part in (batch := batches[output.record]).values
        }
        found, parameters = {}, self.cell.parameters
        for it in self.guarded:
            with suppress(InputError):  # a record that it uses is undefined here, or has failed
                found[it] = formulas.on_records(it.tree, parameters, stored, count, of_vectors)
        return found

    def _calls(self, it: Guarded) -> set[Call]:
        names = names_in(it.tree) & self.outputs.keys()
        records = (self.records.records[self.outputs[name].record] for name in names)
        return {self.records.calls[node] for record in records for node in record.nodes}

    def _is_constant(self, it: Guarded) -> bool:
        return all(
            call.name not in self.records.functions and STATISTICS[call.name].need is Need.NOTHING
            for call in self._calls(it)
        )

    def _without_zeros(
        self, shifts: dict[Guarded, Shift], draws: list[Drawn]
    ) -> dict[Guarded, Shift]:
        """A tiny value that is rounding error on harmless data too is one that is truly 0."""
        if isinstance(draws[0], GrowingDraw):  # on other entries it might grow for hours
            return shifts
        for it, there in self._shifts([draw.perturbed(_harmless) for draw in draws]).items():
            shift = None if self._is_constant(it) else shifts.get(it)
            if shift and len(there.excess) == len(shift.excess):
                tiny = shift.size < formulas.NEGLIGIBLE * max(1, shift.size.max())
                shift.excess[tiny & (there.excess > 1)] = 0
        return shifts

    def _flips(self, call: Call, draws: list[Drawn]) -> bool:
        measured = partial(self._measured, [call])
        singles = [draw.only(row) for draw in draws for row in range(draw.count)][:_FEW]
        return any(rounding_decides(lambda it: measured(it)[call], one) for one in singles)

    def _refuse(self, it: Guarded, finding: str) -> NoReturn:
        own = any(call.name in self.records.functions for call in self._calls(it))
        mend = _OWN_CODE if own else formulas.safer_form(it.tree, self.experiment)
        raise InputError(
            f"{self.experiment.origin}: {it.key}: {finding}{in_cell(self.cell.swept)}. {mend}"
        )


def _worst(shifts: dict[Guarded, Shift]) -> float:
    return max((float(shift.excess.max(initial=0)) for shift in shifts.values()), default=0.0)


def _harmless(data: np.ndarray) -> np.ndarray:
    """Entries of one size in place of all but labels."""
    labels = data.dtype.kind not in "fc" or is_short(data).all()
    made = np.random.default_rng(data.size).uniform(0.1, 2, data.shape)
    return data if labels else made.astype(data.dtype)
