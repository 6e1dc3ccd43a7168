"""A first few replications, run here: they load the kernels and time users' code. They are kept."""

import time
from dataclasses import replace

import numpy as np

from hdlss_sim.runner.task import Progressed, Span, remainder, simulate
from hdlss_sim.simulation.piece import Piece

DEAREST_BLOCK_SECONDS = 0.3
SPAN_SECONDS = 0.05
TRIAL_SECONDS = 1.0
MOST_REPLICATIONS = 256
RETIMING_SHARE = 0.005
RETIMING_SECONDS = 2.0


def trial(spans: list[Span]) -> tuple[list[Span], list[Piece]]:
    """The spans that are left, with better costs, and the pieces that were computed."""
    cheap = sorted(
        (i for i, span in enumerate(spans) if _block_seconds(span) < DEAREST_BLOCK_SECONDS),
        key=lambda i: spans[i].simulation.seconds,
    )
    own = [i for i in cheap if spans[i].simulation.holds_gil]
    chosen = dict.fromkeys([own[0], own[-1], own[len(own) // 2]] if own else cheap[:1])
    looping = sum(span.stop - span.start for span in spans if span.simulation.holds_gil)
    left: dict[int, list[Span]] = {}
    pieces, rates = [], {}
    began = time.perf_counter()
    for i in chosen:
        span, size = spans[i], spans[i].simulation.block_size
        if own:
            done = _timed(span, looping)
        else:
            done = [simulate(replace(span, stop=min(span.stop, (span.start // size + 1) * size)))]
        pieces += [progressed.piece for progressed in done]
        left[i] = remainder(span, done[-1])
        rates[span.simulation.seconds] = min(progressed.rate for progressed in done)
        if time.perf_counter() - began > TRIAL_SECONDS:
            break
    rest = [part for i, span in enumerate(spans) for part in left.get(i, [span])]
    return _recosted(rest, rates) if own else rest, pieces


def _timed(span: Span, replications: int) -> list[Progressed]:
    """Early calls may import, compile or tabulate, and small ones have a large overhead.

    So the longer that all the `replications` seem to take, the longer the timing goes on.
    """
    count = span.stop - span.start
    share = min(MOST_REPLICATIONS, -(-count // 8))
    half = replace(span, stop=span.start + min(count, max(2, count // 2)))
    done = [simulate(replace(span, stop=span.start + share), time.perf_counter() + SPAN_SECONDS)]
    began = time.perf_counter()
    while rest := remainder(half, done[-1]):
        expected = replications * min(progressed.rate for progressed in done)
        patience = min(RETIMING_SHARE * expected, RETIMING_SECONDS)
        if expected < TRIAL_SECONDS or time.perf_counter() - began > patience:
            break
        done.append(simulate(rest[0], time.perf_counter() + SPAN_SECONDS))
    return done


def _block_seconds(span: Span) -> float:
    return span.simulation.seconds * span.simulation.block_size


def _recosted(spans: list[Span], rates: dict[float, float]) -> list[Span]:
    """Between the timed cells, the time is taken to be a power of the built-in estimate."""
    known, timed = np.log(sorted(rates.items())).T
    guesses = [span.simulation.seconds for span in spans]
    costs = np.exp(np.interp(np.log(guesses), known, timed))
    return [
        replace(span, cost=max(span.simulation.seconds, float(cost)))
        if span.simulation.holds_gil
        else span
        for span, cost in zip(spans, costs, strict=True)
    ]
