"""What a worker does: simulate some spans of replications, within a time allowance."""

import math
import time
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from hdlss_sim.runner.seeds import block_generator
from hdlss_sim.simulation.piece import PIECE_VALUES, Failed, Piece, joined

if TYPE_CHECKING:
    from hdlss_sim.simulation.cell import Simulation

STEP_SECONDS = 0.25
STEP_GROWTH = 16


@dataclass(frozen=True)
class Span:
    """Replications `start` to `stop` of one cell, expected to take `cost` seconds each.

    `step` is how many of them users' code may be given at once, as far as is known.
    """

    key: str
    simulation: "Simulation"
    seed: int
    start: int
    stop: int
    cost: float
    step: int = 1

    @property
    def seconds(self) -> float:
        return self.cost * (self.stop - self.start)


@dataclass(frozen=True)
class Progressed:
    """How far a span got: `piece` is its start, and `rate` the seconds per replication lately."""

    piece: Piece
    seconds: float
    rate: float
    step: int


@cache
def _keep_freed_memory() -> None:
    """glibc hands freed memory back to the system unless it has seen a larger piece freed.

    Every block would then fault its pages in afresh, which can double the time of a simulation.
    """
    np.empty(31 * 2**20, np.uint8)


def simulate(span: Span, deadline: float = np.inf) -> Progressed:
    """Work through the span until it ends or `time.perf_counter()` passes the deadline."""
    _keep_freed_memory()
    simulation, size = span.simulation, span.simulation.block_size
    # Users' code may take any time, so it starts with few replications and the clock is read often.
    step = span.step if simulation.holds_gil else size
    chunks: dict[str, list[np.ndarray]] = {name: [] for name in simulation.outputs}
    failures = []
    position, count = span.start, 0
    began = before = time.perf_counter()
    while True:
        block, first = divmod(position, size)
        last = min(size, first + step, span.stop - block * size)
        outcome = simulation.run(
            block_generator(span.seed, simulation.stream_key, block), first, last
        )
        for name, arrays in chunks.items():
            arrays.append(outcome.values[name])
            count += arrays[-1].size
        for failure in outcome.failures:
            replications = block * size + np.asarray(failure.positions, dtype=np.int64)
            failures.append(Failed(failure.record, failure.message, replications))
        position = block * size + last
        now = time.perf_counter()
        rate, before = max(now - before, 1e-9) / (last - first), now
        if simulation.holds_gil:
            step = min(size, STEP_GROWTH * step, math.ceil(STEP_SECONDS / rate))
        if position == span.stop or now > deadline or count > PIECE_VALUES:
            break
    values = {name: joined(arrays) for name, arrays in chunks.items()}
    return Progressed(
        Piece(span.key, span.start, position, values, failures), now - began, rate, step
    )


def perform(spans: list[Span], allowance: float) -> list[Progressed]:
    """The spans in order. Those not reached in `allowance` seconds are left out."""
    deadline = time.perf_counter() + allowance
    done, count = [], 0
    for span in spans:
        done.append(simulate(span, deadline))
        count += sum(array.size for array in done[-1].piece.values.values())
        if time.perf_counter() > deadline or count > PIECE_VALUES:
            break
    return done


def remainder(span: Span, progressed: Progressed) -> list[Span]:
    """What is left of the span: nothing, or one span."""
    start = progressed.piece.stop
    return [replace(span, start=start, step=progressed.step)] if start < span.stop else []
