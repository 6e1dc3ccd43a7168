"""Finding the replication that crashed a process, so that it fails and the study goes on."""

import itertools
import math
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from hdlss_sim.runner.progress import say
from hdlss_sim.runner.task import Store, WorkSpan, perform
from hdlss_sim.runner.watcher import Whereabouts, whereabouts_in
from hdlss_sim.runner.workers import Pool, WorkerLostError
from hdlss_sim.simulation import whereabouts
from hdlss_sim.simulation.batch import Batch, Piece
from hdlss_sim.store.locks import in_use, signed, try_lock
from hdlss_sim.store.result import CHECKPOINTS
from hdlss_sim.store.tally import CRASHED

MOST_CRASHES = 100
MOST_UNEXPLAINED = 3


class Crashes:
    """When one worker dies joblib ends them all, so what each was computing is tried alone."""

    def __init__(self, pool: Pool, store: Store) -> None:
        self._pool, self._store = pool, store
        self._crashes = self._unexplained = 0

    def sifted(self, spans: list[WorkSpan], error: WorkerLostError) -> list[WorkSpan]:
        """Deal with the suspects among the lost spans, and return the rest."""
        suspects = []
        for found in self._places():
            for span in (span for span in spans if _includes(span, found)):
                edges = span.start, found.start, min(found.stop, span.stop), span.stop
                before, suspect, after = (
                    replace(span, start=start, stop=stop)
                    for start, stop in itertools.pairwise(edges)
                )
                suspects.append(suspect)
                rest = [part for part in (before, after) if part.start < part.stop]
                spans = [*rest, *(other for other in spans if other is not span)]
                break
        self._crashes += 1
        self._unexplained = 0 if suspects else self._unexplained + 1
        if self._crashes > MOST_CRASHES or self._unexplained > MOST_UNEXPLAINED:
            raise WorkerLostError(f"{error}, and that has now happened {self._crashes} times")
        say("A worker process died. What the workers were computing is tried again, one by one.")
        for suspect in suspects:
            self._try_alone(suspect)
        return spans

    def _places(self) -> list[Whereabouts]:
        paths = [*self._pool.places.iterdir()] if self._pool.places else []
        found = [*filter(None, map(whereabouts_in, paths))]
        for path in paths:
            path.unlink()
        return found

    def _try_alone(self, span: WorkSpan) -> None:
        """Narrow a crash down to one record in one replication, so that the others keep theirs."""
        work, count = span.work, span.stop - span.start
        if count == 1 and len(work.keys) > 1:
            for key in work.keys.values():
                self._try_alone(replace(span, work=work.only([key])))
            return
        try:
            ((piece, _),) = self._pool.answer(partial(perform, [span], math.inf))
        except WorkerLostError:
            self._places()
            if count > 1:
                self._try_alone(replace(span, stop=span.start + count // 2))
                self._try_alone(replace(span, start=span.start + count // 2))
                return
            ((record, key),) = work.keys.items()
            say(
                f"{record} crashes in replication {span.start} at {work.cell.label}; it has failed."
            )
            outputs = work.simulation.outputs.values()
            values = {it.part: np.full((1, 1)[: 1 + it.vector], np.nan) for it in outputs}
            piece = Piece(span.start, span.stop, {key: Batch(1, values, {0: CRASHED})})
        self._store([piece])
        if piece.stop < span.stop:
            self._try_alone(replace(span, start=piece.stop))


def place_in(directory: Path) -> Path:
    """The file in which this thread keeps its whereabouts during a run into the directory."""
    return directory / CHECKPOINTS / signed(threading.get_ident(), ".place")


@contextmanager
def leaving_a_trace(directory: Path) -> Iterator[None]:
    """If this process dies inside, the next run can tell what it was computing."""
    path = place_in(directory)
    with ExitStack() as stack:
        with suppress(OSError):  # a place that cannot be written is refused elsewhere
            for folder in reversed(
                [*itertools.takewhile(lambda it: not it.exists(), path.parents)]
            ):
                folder.mkdir(exist_ok=True)
                stack.callback(_remove_if_empty, folder)
            stack.callback(_remove_if_empty, path.parent)
            file = path.open("w+b", buffering=0)
            stack.callback(path.unlink, missing_ok=True)
            try_lock(stack.enter_context(file), exclusive=True)
            stack.enter_context(whereabouts.kept_in(file))
        yield


def last_seen(directory: Path, spans: list[WorkSpan]) -> Whereabouts | None:
    """Where an earlier run died, if that is among the spans."""
    for path in (directory / CHECKPOINTS).glob("hdlss-*.place"):
        with suppress(OSError):
            found = None if in_use(path) else whereabouts_in(path)
            if found and any(_includes(span, found) for span in spans):
                return found
    return None


def forget_traces(directory: Path) -> None:
    """Once the result is whole."""
    for path in (directory / CHECKPOINTS).glob("hdlss-*.place"):
        with suppress(OSError):
            if in_use(path) is False:
                path.unlink()
    _remove_if_empty(directory / CHECKPOINTS)


def _includes(span: WorkSpan, found: Whereabouts) -> bool:
    numbers = map(whereabouts.number_of, span.work.keys.values())
    return span.start <= found.start < span.stop and found.key in numbers


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
