"""The one estimate of cost: a little real work is timed, and cells like it are given its pace."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hdlss_sim.runner.blas import one_blas_thread
from hdlss_sim.runner.task import STEP_GROWTH, Span, compute, draw_seconds, unit_of
from hdlss_sim.simulation.batch import Piece

SHARE = 0.01  # of a run's expected time goes on timing it,
MOST_SECONDS = 4.0  # and about this at most
STEP_SECONDS = 0.03


@dataclass(frozen=True)
class Timing:
    """For each span: its cost, its memory, and its first replication that is not in `pieces`."""

    costs: list[float]
    memories: list[float]
    starts: list[int]
    pieces: list[Piece]

    def applied(self, spans: list[Span]) -> list[Span]:
        """What is left of the spans, with the costs found."""
        rows = zip(spans, self.costs, self.memories, self.starts, strict=True)
        return [
            Span(span.work, start, span.stop, cost, memory, start > span.start)
            for span, cost, memory, start in rows
            if start < span.stop
        ]


def timed(spans: list[Span], workers: int, least: float = 0.0) -> Timing:
    """Time the cheapest span, and then those that weigh most and are least like any timed so far.

    This goes on for a small share of the time that the `workers` will need, or `least` seconds.
    """
    guesses, places = np.array([span.seconds for span in spans]), _places(spans)
    paces, distances = np.ones(len(spans)), np.full(len(spans), np.inf)
    memories, starts = [span.memory for span in spans], [span.start for span in spans]
    pieces: list[Piece] = []
    chosen, spent = int(np.argmin([span.cost for span in spans])), 0.0
    with one_blas_thread():
        while True:
            span, away = spans[chosen], np.abs(places - places[chosen]).sum(axis=1)
            nearer = away < distances
            # The seconds of the run that rest on each second that a replication takes here.
            leverage = guesses[nearer].sum() / span.cost / workers

            def patience(cost: float, leverage: float = leverage) -> float:
                return min(max(SHARE * leverage * cost, least / 20), MOST_SECONDS)

            cost, seconds, found = (
                best_cost(span, patience) if draw_seconds(span.work) < 1 else (span.cost, 0, [])
            )
            pieces += found
            starts[chosen] = found[-1].stop if found else span.start
            paces[nearer], distances[nearer] = cost / span.cost, away[nearer]
            spent += seconds
            weights = guesses * paces * distances
            if not weights.any() or spent > min(
                max(SHARE * guesses @ paces / workers, least), MOST_SECONDS
            ):
                break
            chosen = int(weights.argmax())
    costs = [span.cost * pace for span, pace in zip(spans, paces.tolist(), strict=True)]
    return Timing(costs, memories, starts, pieces)


def best_cost(span: Span, patience: Callable[[float], float]) -> tuple[float, float, list[Piece]]:
    """The least seconds for a replication, the seconds that finding it took, and the pieces.

    Early calls may import, compile or tabulate, and small ones have a large overhead. So calls
    follow until the cost settles, or for the seconds that `patience` gives for the cost so far.
    """
    unit = unit_of(span.work)
    pieces: list[Piece] = []
    position, count, best, spent = span.start, unit, math.inf, 0.0
    for number in range(10**6):
        began = time.perf_counter()
        piece = compute(span.work, position, min(span.stop, position + count))
        seconds = max(time.perf_counter() - began, 1e-9)
        if not pieces or piece.start == pieces[-1].stop:
            pieces.append(piece)
        cost = seconds / (piece.stop - piece.start)
        settled, best = cost > 0.8 * best, min(best, cost)
        spent += seconds if number else 0
        wasted = best * unit if piece.stop == span.stop else 0  # the next call would be a repeat
        if settled or spent + wasted > patience(best) or patience(best) < 0.005:
            break
        wanted = min(STEP_GROWTH * count, STEP_SECONDS / best)
        count = math.ceil(wanted / unit) * unit
        position = piece.stop if piece.stop < span.stop else span.start
    return best, spent + best * unit, pieces


def _places(spans: list[Span]) -> np.ndarray:
    """Points that lie close together for spans that are likely to have the same pace."""
    kinds: dict[tuple[str, ...], int] = {}
    rows = [
        (
            1000 * kinds.setdefault((work.simulation.sampler, *work.keys), len(kinds)),
            math.log(draw_seconds(work)),
            2 * math.log(n if isinstance(n := work.cell.model.get("n"), int) and n else 1),
            math.log(min(span.stop - span.start, work.simulation.block_size)),
            *work.cell.index,
        )
        for span in spans
        for work in [span.work]
    ]
    places = np.array(rows)
    places[:, 4:] /= np.maximum(places[:, 4:].max(axis=0), 1)
    return places
