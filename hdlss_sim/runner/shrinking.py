"""The cost of a cell that is too large to time, from copies of it with smaller sizes."""

import math
import tracemalloc
from dataclasses import replace
from typing import NamedTuple

from hdlss_sim.errors import InputError
from hdlss_sim.experiment.parameters import SIZES
from hdlss_sim.runner.task import compute, draw_seconds
from hdlss_sim.simulation.preparation import Preparer
from hdlss_sim.store.outline import Work

WIDEST = (
    32  # columns for each row; beyond that, cost is proportional to the columns or free of them
)


class Rung(NamedTuple):
    """A copy of a cell, and the seconds that one of its replications took."""

    work: Work
    seconds: float


def rows_of(work: Work) -> int:
    n = work.cell.model.get("n")
    return n if isinstance(n, int) and n > 0 else 1


def too_large(work: Work) -> bool:
    """Whether one replication may take more than a few seconds, or more memory than its draws."""
    seconds = draw_seconds(work)
    return seconds > 0.2 or (rows_of(work) > 1000 and (work.simulation.looped or seconds > 0.002))


def smaller_copies(work: Work, preparer: Preparer) -> list[Work]:
    """With the same sampler and records, from one that is surely quick up to half the size."""
    copies: list[Work] = []
    last = work
    while rows_of(last) > 256 or draw_seconds(last) > 0.02:
        n = rows_of(last)
        sizes = {k: v for k in (*SIZES, "m") if isinstance(v := last.cell.model.get(k), int)}
        narrower = {k: max(v // 8, WIDEST * n) for k, v in sizes.items() if v > WIDEST * n}
        halved = {k: v // 2 for k, v in sizes.items() if v > max(n // 8, 16)}
        copy = _resized(last, narrower, preparer)
        if copy is None or draw_seconds(copy) > 0.99 * draw_seconds(last):
            copy = _resized(last, halved, preparer)
        if copy is None:
            break
        copies.append(last := copy)
    # A loop in Python may build n x n matrices, which must stay small.
    return [it for it in copies[::-1] if not (it.simulation.looped and rows_of(it) > 5000)]


def extrapolated(rungs: list[Rung], work: Work) -> float:
    """Seconds in proportion to the draws, times the further power of n that the copies show.

    Together they make at most the third power, which is that of a decomposition.
    """
    last = rungs[-1]
    of_draws = _power({rows_of(rung.work): draw_seconds(rung.work) for rung in rungs})
    of_all = _power({rows_of(rung.work): rung.seconds for rung in rungs})
    growth = (rows_of(work) / rows_of(last.work)) ** max(of_all - of_draws, 0)
    return last.seconds * draw_seconds(work) / draw_seconds(last.work) * growth


def extrapolated_memory(rungs: list[Rung], work: Work) -> float:
    """A method may build n x n matrices from draws that are small."""
    by_rows = {rows_of(rung.work): rung.work for rung in rungs}
    if not work.simulation.looped or len(by_rows) < 2 or rows_of(work) in by_rows:
        return 0.0
    peaks = {n: peak_memory(by_rows[n]) for n in sorted(by_rows)[-2:]}
    return peaks[max(peaks)] * (rows_of(work) / max(peaks)) ** min(_power(peaks), 2)


def _resized(work: Work, sizes: dict[str, int], preparer: Preparer) -> Work | None:
    cell = replace(work.cell, model=work.cell.model | sizes)
    try:
        simulation = preparer.simulation(cell).only(work.keys)
    except InputError:  # such as an eigenvalue beyond the smaller rank
        return None
    alike = simulation.sampler == work.simulation.sampler
    whole = simulation.record_keys.keys() == work.keys.keys()
    return Work.of(cell, simulation, work.seed) if sizes and alike and whole else None


def _power(by_rows: dict[int, float]) -> float:
    """The power of n, from 0 to 3, between the two largest that were measured."""
    if len(by_rows) < 2:
        return 0.0
    before, last = sorted(by_rows)[-2:]
    return min(max(math.log(by_rows[last] / by_rows[before]) / math.log(last / before), 0), 3)


def peak_memory(work: Work) -> float:
    """The most bytes that NumPy and Python hold for one replication."""
    if tracemalloc.is_tracing():
        return 1.0
    tracemalloc.start()
    try:
        compute(work, 0, 1)
        return max(tracemalloc.get_traced_memory()[1], 1)
    finally:
        tracemalloc.stop()
