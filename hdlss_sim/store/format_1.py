"""The migration of format 1, which has one key for each cell and none for its records."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from hdlss_sim.errors import InputError
from hdlss_sim.models import MODELS
from hdlss_sim.statistics import STATISTICS
from hdlss_sim.store.outline import Work, drawn_by
from hdlss_sim.store.result import stored_experiment

if TYPE_CHECKING:
    import xarray


def contents_of(data: "xarray.Dataset") -> dict[str, Any]:
    """The attribute "contents" of format 2, and the cells' `labels`. The file stays as it is.

    Built-in records get today's keys wherever the draws are still the same. Users' code is not
    loaded, so its values get keys that match nothing.
    """
    experiment, cell_keys = stored_experiment(data), json.loads(data.attrs["cell_keys"])
    design, names = experiment.design, [str(name) for name in data.data_vars]
    draws = [key.partition("-")[0] for key in cell_keys]
    keys: dict[str, list[str | None]] = {n: [f"{key} {n}" for key in cell_keys] for n in names}
    if not experiment.functions and experiment.model["kind"] in MODELS:
        samplers = data.variables["sampler"].to_numpy()
        positions = {cell.index: position for position, cell in enumerate(design.cells)}
        for sampler in set(samplers.flat) - {""}:
            cells = (cell for cell in design.cells if samplers[cell.index] == sampler)
            with suppress(InputError):  # it may use a form that is now refused
                for work in drawn_by(sampler, experiment, cells):
                    position = positions[work.cell.index]
                    for name in work.keys.keys() & keys if work.draws == draws[position] else ():
                        if not _revised(work, name, experiment.model["kind"]):
                            keys[name][position] = work.keys[name]
        names = list(experiment.record)
    return {
        "coordinates": design.coordinates | design.cases,
        "replications": experiment.replications,
        "draws": draws,
        "variables": {name: {"": name} for name in names},
        "keys": keys,
        "labels": {cell.label: cell.index for cell in design.cells},
    }


def _revised(work: Work, name: str, kind: str) -> bool:
    """Whether the record uses a statistic that had other values in release 0.1.0."""
    layout = MODELS[kind].population(work.cell.model).layout
    calls = work.simulation.records.only([name]).calls.values()
    return any(call.on(STATISTICS[call.name].revision, layout) > 1 for call in calls)
