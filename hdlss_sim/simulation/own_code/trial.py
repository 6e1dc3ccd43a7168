"""Trying a user's statistic, and its promises, before any work depends on it."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from hdlss_sim.errors import FAILURES, InputError
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.models.draw import Draw
from hdlss_sim.models.samplers.reduction import joined
from hdlss_sim.simulation.outputs import Shapes
from hdlss_sim.simulation.own_code.loading import describe
from hdlss_sim.simulation.own_code.statistic import UserStatistic
from hdlss_sim.simulation.records import Call
from hdlss_sim.simulation.sources import Source, spread

Result = dict[str, np.ndarray] | BaseException

_DRAWS = 4
_MOST_CALLS = 50
_NOISE_TO_SIGNAL = (1, 30)


def try_statistic(
    function: UserStatistic, source: Source, uses: dict[Call, list[Cell]], *, reduced: bool
) -> Shapes:
    """Try the function with each set of arguments that it is used with, in that call's cells."""
    calls = list(uses)[:: -(-len(uses) // _MOST_CALLS)]
    found: list[Shapes] = []
    errors: list[BaseException] = []
    for call in calls:
        shapes = _try_call(function, source, call, spread(uses[call]), errors, reduced)
        if shapes is None and reduced:
            cause = describe(errors[-1]) if errors else "a full draw would be too large"
            raise InputError(f"its invariance could not be tried on any full draw: {cause}")
        if shapes is not None:
            found.append(shapes)
            if not reduced:
                break
    if not found and errors and all(isinstance(error, InputError) for error in errors):
        raise InputError(describe(errors[0]))
    return found[0] if found else {"": ()}  # one that only ever raises is taken for a number


def _try_call(
    function: UserStatistic,
    source: Source,
    call: Call,
    cells: list[Cell],
    errors: list[BaseException],
    reduced: bool,
) -> Shapes | None:
    """In the first two cells where it works at all. Exceptions are added to `errors`."""
    shapes, worked = None, set()
    for cell in cells:
        for draw, other in pairwise(source.trial_draws(cell, _DRAWS + 1)):
            whole = _result(function, call, draw, reduced=False)
            if isinstance(whole, BaseException):
                errors.append(whole)
                continue
            if shapes is None:
                shapes = _shapes(whole)
                _require_repeatable(function, call, draw, other, whole)
            if not reduced:
                return shapes
            _require_invariant(call, whole, _result(function, call, draw, reduced=True))
            for ratio in _NOISE_TO_SIGNAL if cell.index not in worked else ():
                wide, narrow = (
                    _result(function, call, d, reduced=True) for d in _louder(draw, ratio)
                )
                if not isinstance(wide, BaseException):
                    _require_invariant(call, wide, narrow)
            worked.add(cell.index)
        if len(worked) == 2:
            break
    return shapes


def _louder(draw: Draw, ratio: float) -> tuple[Draw, Draw]:
    """The draw's noise spread over many columns and over few, at `ratio` times the signal's size.

    At a huge d the reduced noise is large, and a modest draw's signal could hide what it does.
    """
    wide, narrow = [], []
    for full, side, signals in zip(draw.full or (), draw.small, draw.signals, strict=True):
        signal, noise = np.split(side, [signals], axis=2)
        if signal.any() and noise.any():
            noise = noise * ratio * np.sqrt(np.square(signal).mean() / np.square(noise).mean())
        k = noise.shape[2]
        columns = min(4 * k, full.shape[2] - signals)
        turn = np.linalg.qr(np.random.default_rng(0).standard_normal((max(columns, k), k)))[0]
        wide.append(joined(signal, noise @ turn.T))
        narrow.append(joined(signal, noise))
    return Draw(draw.layout, 1, lambda: tuple(wide)), Draw(draw.layout, 1, lambda: tuple(narrow))


def _shapes(result: dict[str, np.ndarray]) -> Shapes:
    return {name: values.shape[1:] for name, values in result.items()}


def _result(function: UserStatistic, call: Call, draw: Draw, *, reduced: bool) -> Result:
    try:
        computed = function.compute(draw, call.args, dict(call.kwargs), reduced=reduced)
    except FAILURES as error:
        return error
    return next(iter(computed.errors.values()), computed.values)


def _agree(one: dict[str, np.ndarray], other: Result) -> bool:
    """To six digits, in the first replication; a vector's entries also to nine of its largest."""
    if isinstance(other, BaseException) or _shapes(one) != _shapes(other):
        return False
    for name, (values,) in one.items():
        largest = np.abs(values).max(initial=0, where=np.isfinite(values))
        if not np.allclose(other[name][0], values, 1e-6, 1e-9 * largest + 1e-13, equal_nan=True):
            return False
    return True


def _require_repeatable(
    function: UserStatistic, call: Call, draw: Draw, other: Draw, first: dict[str, np.ndarray]
) -> None:
    if not _agree(first, _result(function, call, draw, reduced=False)):
        raise InputError(
            "it gave two different values for one sample, so its results could not be reproduced; "
            "take any random numbers from sample.generator()"
        )
    if function.batched and draw.full and other.full and other.layout.d == draw.layout.d:
        both = tuple(map(np.concatenate, zip(draw.full, other.full, strict=True)))
        together = _result(function, call, replace(draw, count=2, full=both), reduced=False)
        alone = _result(function, call, other, reduced=False)
        if not _agree(first, together) and not isinstance(alone, BaseException):
            raise InputError(
                "with batched=True its value for one replication depends on the others; "
                "the first axis of sample.x is the replication, so reduce over the later axes only"
            )


def _require_invariant(call: Call, whole: dict[str, np.ndarray], small: Result) -> None:
    if _agree(whole, small):
        return

    def shown(result: Result) -> str:
        if isinstance(result, BaseException):
            return describe(result)
        return ", ".join(np.array2string(v[0], threshold=4, edgeitems=2) for v in result.values())

    raise InputError(
        f"{call.name} is declared invariant, but it gives {shown(whole)} on a full draw and "
        f"{shown(small)} on the same draw's reduced form. Use sample.d in place of the number of "
        "columns and no single noise column, or remove invariant=True"
    )
