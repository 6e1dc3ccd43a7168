"""What a folder already holds of the replications that a run wants."""

import time
from bisect import bisect_right, insort
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from hdlss_sim.runner.progress import say
from hdlss_sim.runner.spot_check import reproduced
from hdlss_sim.runner.task import Span
from hdlss_sim.simulation.piece import Shelf
from hdlss_sim.store.failures import FailureLog
from hdlss_sim.store.journal import Entry, Journal, read_journals
from hdlss_sim.store.layout import Layout
from hdlss_sim.store.result import RESULT, UnreadableResultError, stamp
from hdlss_sim.store.stored import StoredResult
from hdlss_sim.store.versions import current_versions
from hdlss_sim.study.preparation import span_of

CHECKED_JOURNALS = 20
OTHER_CELLS_SECONDS = 0.25


@dataclass(frozen=True, slots=True)
class Part:
    key: str
    start: int
    stop: int
    shelf: Shelf


class Inventory:
    """`parts` has each cell key's trusted ranges, disjoint and in order. The disk is only read.

    `wanted` gives the range of each key: all of it, or a shard's share.
    """

    def __init__(self, directory: Path, layout: Layout, wanted: Mapping[str, tuple[int, int]]):
        self.layout = layout
        self.parts: dict[str, list[Part]] = {key: [] for key in wanted}
        self.failures = FailureLog()
        self.versions: list[dict[str, str]] = []
        self.distrusted: set[Path] = set()
        self.stored: StoredResult | None = None
        self._wanted = wanted
        if stamp(directory / RESULT):
            try:
                self.stored = StoredResult(directory / RESULT)
            except UnreadableResultError as error:
                say(f"{error}; its values will be computed again.")
            else:
                self._admit_result(self.stored)
        self.journals = read_journals(directory)
        for journal in self.journals:
            self._admit_journal(journal)

    def missing(self) -> list[Span]:
        return [
            span_of(self.layout, key, start, stop)
            for key, wanted in self._wanted.items()
            if key not in self.failures.stopped
            for start, stop in self._gaps(key, *wanted)
        ]

    def count(self) -> int:
        return sum(part.stop - part.start for parts in self.parts.values() for part in parts)

    def add(self, entries: list[Entry]) -> None:
        for entry in entries:
            self._insert(Part(entry.key, entry.start, entry.stop, entry))

    def _insert(self, part: Part) -> None:
        insort(self.parts[part.key], part, key=lambda part: part.start)

    def _admit_result(self, stored: StoredResult) -> None:
        # Failures are stored as counts, which cannot be cut down to fewer replications.
        shorter = self.layout.experiment.replications < stored.replications
        parts = [
            Part(key, start, min(stop, stored.replications), cell)
            for key, (start, stop) in self._wanted.items()
            if (cell := stored.cells.get(key))
            and start < min(stop, stored.replications)
            and not (shorter and cell.failures)
        ]
        wanted = sum(stop - start for start, stop in self._wanted.values())
        complete = sum(part.stop - part.start for part in parts) == wanted
        # Built-in values that are joined to no others stand, unless a release may have mended them.
        unchanged = (
            not self.layout.own_code
            and stored.widths.keys() == self.layout.outputs.keys()
            and stored.versions["hdlss_sim"] == current_versions()["hdlss_sim"]
        )
        if parts and ((complete and unchanged) or self._trusted(stored.path, parts)):
            self.versions.append(stored.versions)
            for part in parts:
                self._insert(part)
                self.failures.restore(part.key, stored.cells[part.key].failures)

    def _admit_journal(self, journal: Journal) -> None:
        if journal.damaged:
            say(
                f"{journal.path}: part of this checkpoint is damaged or cut short, and is not used."
            )
        found = [
            (entry, Part(entry.key, start, stop, entry))
            for entry in journal.entries
            if (wanted := self._wanted.get(entry.key))
            for start, stop in self._gaps(
                entry.key, max(entry.start, wanted[0]), min(entry.stop, wanted[1])
            )
        ]
        # A thousand shards of a slow function cannot all be tried, but every installation is.
        familiar = journal.versions in self.versions and not self.distrusted
        hurried = familiar and len(self.versions) > CHECKED_JOURNALS
        if found and (hurried or self._trusted(journal.path, [part for _, part in found])):
            self.versions.append(journal.versions)
            for entry, part in found:
                self._insert(part)
                if entry.failed:
                    self.failures.add(entry.read(part.start, part.stop))

    def _trusted(self, path: Path, parts: list[Part]) -> bool:
        simulations, seed = self.layout.simulations, self.layout.experiment.seed
        tried = self._to_try(parts)
        if all(reproduced(p.shelf, p.start, p.stop, simulations[p.key], seed) for p in tried):
            return True
        say(
            f"{path}: its values differ from those computed now, so they are not used. A library, "
            "or something that the experiment's own code depends on, has changed."
        )
        self.distrusted.add(path)
        return False

    def _to_try(self, parts: list[Part]) -> Iterator[Part]:
        """The cheapest cell of each sampler, and the last part unless it is much dearer.

        Users' code may read a constant for each cell, so then the others follow, for a moment.
        """
        simulations = self.layout.simulations
        by_cost = sorted(parts, key=lambda part: simulations[part.key].seconds)
        tried = [*{simulations[part.key].sampler: part for part in reversed(by_cost)}.values()]
        if simulations[parts[-1].key].seconds < 0.1 and all(parts[-1] is not p for p in tried):
            tried.append(parts[-1])
        yield from tried
        if self.layout.own_code:
            deadline = time.perf_counter() + OTHER_CELLS_SECONDS
            seen = {part.key for part in tried}
            for part in by_cost:
                if part.key not in seen and time.perf_counter() < deadline:
                    seen.add(part.key)
                    yield part

    def _gaps(self, key: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
        parts = self.parts[key]
        first = bisect_right(parts, start, key=lambda part: part.stop)
        for position in range(first, len(parts)):
            part = parts[position]
            if part.start >= stop:
                break
            if part.start > start:
                yield start, part.start
            start = part.stop
        if start < stop:
            yield start, stop
