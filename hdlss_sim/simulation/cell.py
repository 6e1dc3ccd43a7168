"""One cell's simulation: the whole of what the runner needs to know about an experiment."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from hdlss_sim.errors import InputError
from hdlss_sim.models.samplers import Sampler
from hdlss_sim.simulation.computed import Computed
from hdlss_sim.simulation.own_code.loading import describe
from hdlss_sim.simulation.records import CellRecords
from hdlss_sim.statistics.analysis import Analysis


@dataclass(frozen=True)
class Output:
    """A stored variable: a record, or one named `part` of it.

    `length` is an estimate for vectors. `zeros` counts the zeros that a spectrum leaves out.
    """

    record: str
    vector: bool = False
    length: int = 1
    zeros: float = 0.0
    part: str = ""


@dataclass(frozen=True)
class Failure:
    record: str
    message: str
    positions: np.ndarray


@dataclass(frozen=True)
class Outcome:
    """A failed value is NaN throughout; NaN at the end of a vector is padding."""

    values: dict[str, np.ndarray]
    failures: list[Failure]


@dataclass(frozen=True)
class Simulation:
    """`stream_key` stands for the model and sampler, and `identity` for all that fixes the values
    but the seed. `seconds` (a replication) and `memory` (a block) are rough estimates."""

    drawer: Sampler
    records: CellRecords
    outputs: dict[str, Output]
    stream_key: str
    record_keys: dict[str, str]
    identity: str
    seconds: float
    memory: float
    holds_gil: bool

    @property
    def sampler(self) -> str:
        return self.drawer.name

    @property
    def block_size(self) -> int:
        return self.drawer.block_size

    def run(self, rng: np.random.Generator, start: int, stop: int) -> Outcome:
        """Positions start:stop of the block that the fresh `rng` fixes, however it is cut."""
        batches, counts = [], []
        for draw in self.drawer.draws(rng, slice(start, stop)):
            if isinstance(draw, BaseException):
                batches.append(dict.fromkeys(self.records.records, Computed({}, {0: draw})))
            else:
                batches.append(self.records.compute(Analysis(draw)))
            counts.append(1 if isinstance(draw, BaseException) else draw.count)
        outcome = Outcome({}, [])
        for record in self.records.records:
            computed = Computed.joined([batch[record] for batch in batches], counts)
            self._settle(record, computed, range(start, stop), outcome)
        return outcome

    def replay(self, rng: np.random.Generator, position: int) -> dict[str, np.ndarray]:
        """What the sampler drew at one position of the block."""
        draw = next(self.drawer.draws(rng, slice(position, position + 1)))
        if isinstance(draw, BaseException):
            raise InputError(f"the model drew nothing for this replication: {describe(draw)}")
        return draw.shown()

    def _settle(self, record: str, computed: Computed, positions: range, outcome: Outcome) -> None:
        """Add a record's values to the outcome, with each failure as NaN and a message."""
        messages = {i: describe(error) for i, error in computed.errors.items()}
        for name, output in self.outputs.items():
            if output.record != record:
                continue
            values = computed.values.get(output.part)
            if values is None:
                values = np.full((len(positions), 1)[: 1 + output.vector], np.nan)
            outcome.values[name] = values = np.array(values, dtype=float)
            if computed.errors or not np.isfinite(values).all():
                rows = values.reshape(len(values), -1)
                holes = np.isnan(rows[:, :-1]) & ~np.isnan(rows[:, 1:])
                failed = np.isnan(rows[:, 0]) | np.isinf(rows).any(axis=1) | holes.any(axis=1)
                failed[[*computed.errors]] = True
                values[failed] = np.nan
                for i in np.flatnonzero(failed).tolist():
                    messages.setdefault(i, "the value is not finite")
        grouped = defaultdict(list)
        for i in sorted(messages):
            grouped[messages[i]].append(positions[i])
        outcome.failures.extend(Failure(record, text, np.array(at)) for text, at in grouped.items())
