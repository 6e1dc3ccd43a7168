"""A function from a notebook keeps its identity when running it changes what it refers to.

A statistic that refits a module-level estimator has another fingerprint after a run, though it
computes the same values. So the fingerprint after each run is noted, with the one before it.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

from hdlss_sim.simulation.own_code.inputs import Inputs, digest_of

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_in_use: ContextVar[list[tuple[object, str, Inputs]]] = ContextVar("functions in use")
_before: dict[str, tuple[str, dict[Path, str]]] = {}


def keeps_identity(entry: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """For an entry point that calls users' functions."""

    @wraps(entry)
    def wrapped(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        token = _in_use.set([])
        try:
            return entry(*args, **kwargs)
        finally:
            for function, mark, inputs in _in_use.get():
                from hdlss_sim.simulation.own_code.fingerprint import Survey

                if (after := Survey(function).digest) != mark:
                    _before[after] = mark, inputs.digests
            _in_use.reset(token)

    return wrapped


def as_first_seen(function: object, mark: str, inputs: Inputs) -> str:
    """The function's fingerprint from before any run changed its state.

    That state may hold what it read then, so those files must be unchanged, and stay inputs.
    """
    earlier, files = _before.get(mark, (mark, {}))
    if all(digest_of(path) == digest for path, digest in files.items()):
        mark = earlier
        inputs.digests |= files
    _in_use.get([]).append((function, mark, inputs))
    return mark
