"""The shape of a result: its dimensions, coordinates and attributes, and where each piece goes."""

import hashlib
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.models import MODELS
from hdlss_sim.store.failures import FailureLog
from hdlss_sim.store.result import FORMAT_VERSION

if TYPE_CHECKING:
    import xarray

    from hdlss_sim.simulation.cell import Simulation


def cell_key(seed: int, simulation: "Simulation") -> str:
    """DRAWS-VALUES: equal first halves mean the same draws, and equal keys the same values."""
    records = {
        name: (simulation.record_keys[output.record], output.vector)
        for name, output in simulation.outputs.items()
    }
    return f"{_digest(seed, simulation.stream_key)}-{_digest(simulation.identity, records)}"


def draws_of(key: str) -> str:
    return key.partition("-")[0]


class Layout:
    """Cells with equal keys are simulated once, and stored in each of their places."""

    def __init__(self, experiment: Experiment, simulations: "list[Simulation]") -> None:
        self.experiment = experiment
        self.design = experiment.design
        self.outputs = simulations[0].outputs
        self.own_code = bool(experiment.functions) or str(experiment.model["kind"]) not in MODELS
        self.keys = [cell_key(experiment.seed, simulation) for simulation in simulations]
        self.simulations = dict(zip(self.keys, simulations, strict=True))
        self.places: dict[str, list[tuple[int, ...]]] = {}
        for key, cell in zip(self.keys, self.design.cells, strict=True):
            self.places.setdefault(key, []).append(cell.index)

    def dimensions(self, name: str) -> tuple[str, ...]:
        along = (f"{name}_index",) if self.outputs[name].vector else ()
        return (*self.design.dimensions, "replication", *along)

    def shape(self, name: str, widths: Mapping[str, int]) -> tuple[int, ...]:
        along = (widths.get(name, 1),) if self.outputs[name].vector else ()
        return (*self.design.shape, self.experiment.replications, *along)

    def expected_widths(self) -> dict[str, int]:
        return {
            name: max(simulation.outputs[name].length for simulation in self.simulations.values())
            for name, output in self.outputs.items()
            if output.vector
        }

    def expected_bytes(self) -> float:
        widths = self.expected_widths()
        return 8 * sum(np.prod(self.shape(name, widths), dtype=float) for name in self.outputs)

    def description(self) -> dict[str, str]:
        """The attributes that follow the experiment's wording, whatever the values are."""
        experiment = self.experiment
        names_files = self.own_code or experiment.style
        return {
            "experiment": experiment.to_json(),
            "experiment_text": experiment.text,
            "experiment_folder": str(experiment.folder) if names_files else "",
            "cell_keys": json.dumps(self.keys),
        }

    def frame(
        self, widths: Mapping[str, int], failures: FailureLog, versions: dict[str, str]
    ) -> "xarray.Dataset":
        """The dataset without its data variables."""
        import pandas
        import xarray

        design, replications = self.design, self.experiment.replications
        cells = list(zip(design.cells, self.keys, strict=True))
        samplers = np.full(design.shape, "", dtype=object)
        for cell, key in cells:
            samplers[cell.index] = self.simulations[key].sampler
        coordinates: dict[str, Any] = {
            **{name: _column(values) for name, values in design.coordinates.items()},
            **{name: ("case", _column(values)) for name, values in design.cases.items()},
            "replication": pandas.RangeIndex(replications),
            "sampler": (design.dimensions, samplers),
        }
        for name in (name for name, output in self.outputs.items() if output.vector):
            zeros = np.full(design.shape, np.nan)
            for cell, key in cells:
                zeros[cell.index] = self.simulations[key].outputs[name].zeros
            coordinates[f"{name}_index"] = np.arange(widths.get(name, 1)) + 1
            coordinates[f"{name}_zeros"] = (design.dimensions, zeros)
        failed = [
            {"cell": cell.label, **entry}
            for cell, key in cells
            for entry in failures.entries(key, replications)
        ]
        attributes = {
            "format_version": FORMAT_VERSION,
            "seed": self.experiment.seed,
            "samplers": ", ".join(sorted({s.sampler for s in self.simulations.values()})),
            "versions": json.dumps(versions),
            "failures": json.dumps(failed),
            **self.description(),
        }
        return xarray.Dataset(coords=coordinates, attrs=attributes)


def _column(values: list[Any]) -> np.ndarray:
    return np.array(values, dtype=object if isinstance(values[0], str) else None)


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]
