"""The one estimate of cost: a little real work is timed, and cells like it are given its pace."""

import faulthandler
import math
import os
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from hdlss_sim.errors import InputError
from hdlss_sim.runner import shrinking
from hdlss_sim.runner.blas import one_blas_thread
from hdlss_sim.runner.limits import free_memory
from hdlss_sim.runner.shrinking import Rung
from hdlss_sim.runner.task import STEP_GROWTH, WorkSpan, compute, draw_seconds, unit_of
from hdlss_sim.runner.workers import WorkerLostError, processes
from hdlss_sim.simulation.batch import Piece
from hdlss_sim.simulation.preparation import Preparer
from hdlss_sim.store.outline import Work

SHARE = 0.01  # of a run's expected time goes on timing it,
MOST_SECONDS = 4.0  # and about this at most
STEP_SECONDS = 0.03
DOUBTED_SECONDS = 120
_FAR = 1000  # the distance between two kinds of work


@dataclass(frozen=True)
class Timing:
    """For each span: its cost, its memory, and its first replication that is not in `pieces`."""

    costs: list[float]
    memories: list[float]
    starts: list[int]
    pieces: list[Piece]

    def applied(self, spans: list[WorkSpan], *, whole: bool = False) -> list[WorkSpan]:
        """What is left of the spans, or the `whole` of them, with the costs found."""
        rows = zip(spans, self.costs, self.memories, self.starts, strict=True)
        return [
            WorkSpan(
                span.work,
                span.start if whole else start,
                span.stop,
                cost,
                memory,
                start > span.start,
            )
            for span, cost, memory, start in rows
            if whole or start < span.stop
        ]


def timed(
    spans: list[WorkSpan], workers: int, preparer: Preparer | None, least: float = 0
) -> Timing:
    """Time the cheapest span, and then those that weigh most and are least like any timed so far.

    This goes on for a small share of the time that the `workers` will need, or `least` seconds.
    The `preparer` makes smaller copies of cells that are too large to time.
    """
    guesses, places = np.array([span.seconds for span in spans]), _places(spans)
    paces, distances = np.ones(len(spans)), np.full(len(spans), np.inf)
    timing = Timing([], [span.memory for span in spans], [span.start for span in spans], [])
    chosen, spent = int(np.argmin([span.cost for span in spans])), 0.0
    warm: set[float] = set()
    with one_blas_thread():
        while True:
            span, away = spans[chosen], np.abs(places - places[chosen]).sum(axis=1)
            nearer = away < distances
            cold, leverage = places[chosen, 0] not in warm, guesses[nearer].sum() / span.cost
            probe = _Probe(leverage / workers, least, 2 if cold and least else 1)
            cost, timing.memories[chosen], pieces = probe.measure(span, preparer)
            timing.pieces.extend(pieces)
            timing.starts[chosen] = pieces[-1].stop if pieces else span.start
            # The very first call of a kind of work may have been all imports and compiling. If it
            # was the only one, the next span of that kind overrules it.
            if cold and probe.calls == 1:
                away[away > 0] += _FAR / 2
            else:
                spent += probe.spent
            paces[nearer], distances[nearer] = cost / span.cost, away[nearer]
            warm.add(places[chosen, 0])
            weights = guesses * paces * distances
            if not weights.any() or spent > _allowed(guesses @ paces / workers, least):
                break
            chosen = int(weights.argmax())
    timing.costs.extend(span.cost * pace for span, pace in zip(spans, paces.tolist(), strict=True))
    return timing


def confirmed(spans: list[WorkSpan], workers: int, preparer: Preparer) -> list[WorkSpan]:
    """With real timings for the spans that seem dear or large, but were not themselves timed.

    Smaller copies can mislead, as when they fall below a phase transition. So the worst span is
    tried in a process that ends itself after a moment, and then the next, until one is too slow.
    """
    spans, room, spent = list(spans), free_memory() / workers, 0.0
    doubts = {
        place: max(span.seconds / workers / DOUBTED_SECONDS, span.memory / room)
        for place, span in enumerate(spans)
        if not span.timed and not _surely_slow(span.work)
    }
    if doubted := sorted((it for it in doubts if doubts[it] > 1), key=doubts.__getitem__):
        with suppress(WorkerLostError, MemoryError, InputError), processes(1) as pool:
            while doubted and spent < MOST_SECONDS:
                place = doubted.pop()
                work = spans[place].work
                small = shrinking.smaller_copies(work, preparer)[:1]
                cost, memory = pool.answer(partial(_briefly, work, small))
                spans[place] = replace(spans[place], cost=cost, memory=memory, timed=True)
                spent += 3 * cost * unit_of(work) + STEP_SECONDS
    return spans


def _surely_slow(work: Work) -> bool:
    """The other samplers draw only as much as a replication turns out to need."""
    return work.simulation.sampler in ("full", "streamed", "bartlett") and draw_seconds(work) > 1


def _briefly(work: Work, small: list[Work]) -> tuple[float, float]:
    """The seconds and bytes of a replication. The process ends unless they are found at once."""
    with one_blas_thread(), Path(os.devnull).open("w") as nowhere:
        for copy in small:  # loads the kernels
            compute(copy, 0, 1)
        faulthandler.dump_traceback_later(MOST_SECONDS, file=nowhere, exit=True)
        try:
            cost, _ = _Probe(0, 0, 2).best(WorkSpan.of(work, 0, 2 * unit_of(work)))
            return cost, shrinking.peak_memory(work)
        finally:
            faulthandler.cancel_dump_traceback_later()


def _allowed(expected: float, least: float) -> float:
    return min(max(SHARE * expected, least), MOST_SECONDS)


@dataclass
class _Probe:
    """The timing of one span. The run takes `leverage` seconds for each of a replication's."""

    leverage: float
    least: float
    fewest_calls: int
    spent: float = 0.0
    calls: int = 0

    def measure(
        self, span: WorkSpan, preparer: Preparer | None
    ) -> tuple[float, float, list[Piece]]:
        """The seconds for a replication, the bytes for a worker, and any pieces computed."""
        work = span.work
        if preparer is not None and shrinking.too_large(work):
            rungs = self._climb(shrinking.smaller_copies(work, preparer), work)
            cost = shrinking.extrapolated(rungs, work) if rungs else span.cost
            if cost * unit_of(work) > MOST_SECONDS / 2 or span.memory > free_memory():
                return cost, max(span.memory, shrinking.extrapolated_memory(rungs, work)), []
        cost, pieces = self.best(span)
        return cost, span.memory, pieces

    def _climb(self, copies: list[Work], work: Work) -> list[Rung]:
        """Time ever larger copies, while the next is affordable and the cell itself is not."""
        rungs: list[Rung] = []
        for copy in copies:
            if len(rungs) > 1:
                cost, step = (
                    shrinking.extrapolated(rungs, it) * unit_of(it) for it in (work, copy)
                )
                allowed = min(_allowed(self.leverage * cost, self.least), MOST_SECONDS / 4)
                if cost < MOST_SECONDS / 8 or step > allowed:
                    break
            seconds, (piece, *_) = self.best(WorkSpan.of(copy, 0, 2 * unit_of(copy)))
            if any(batch.failed.all() for batch in piece.batches.values()):
                continue  # users' code may refuse the smaller sizes
            rungs.append(Rung(copy, seconds))
        return rungs

    def best(self, span: WorkSpan) -> tuple[float, list[Piece]]:
        """Early calls may import, compile or tabulate, and small ones have a large overhead.

        So calls go on until the cost settles, longer when more rests on it, and the best counts.
        """
        unit = unit_of(span.work)
        pieces: list[Piece] = []
        position, count, best, spent = span.start, unit, math.inf, 0.0
        while True:
            began = time.perf_counter()
            piece = compute(span.work, position, min(span.stop, position + count))
            seconds = max(time.perf_counter() - began, 1e-9)
            spent, self.calls = spent + (seconds if pieces else 0), self.calls + 1
            if not pieces or piece.start == pieces[-1].stop:
                pieces.append(piece)
            cost = seconds / (piece.stop - piece.start)
            settled, best = cost > 0.8 * best, min(best, cost)
            allowed = _allowed(self.leverage * best, self.least / 20)
            wasted = best * unit if piece.stop == span.stop else 0  # the next call is a repeat
            enough = settled or spent + wasted > allowed or allowed < 0.005
            if enough and self.calls >= self.fewest_calls:
                self.spent += spent + best * unit
                return best, pieces
            count = math.ceil(min(STEP_GROWTH * count, STEP_SECONDS / best) / unit) * unit
            position = piece.stop if piece.stop < span.stop else span.start


def _places(spans: list[WorkSpan]) -> np.ndarray:
    """Points that lie close together for spans that are likely to have the same pace."""
    kinds: dict[tuple[str, ...], int] = {}
    rows = [
        (
            _FAR * kinds.setdefault((work.simulation.sampler, *work.keys), len(kinds)),
            math.log(draw_seconds(work)),
            2 * math.log(shrinking.rows_of(work)),
            math.log(min(span.stop - span.start, work.simulation.block_size)),
            *work.cell.index,
        )
        for span in spans
        for work in [span.work]
    ]
    places = np.array(rows)
    places[:, 4:] /= np.maximum(places[:, 4:].max(axis=0), 1)
    return places
