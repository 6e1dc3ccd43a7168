"""The result that a run wants in a folder: what is there, what is missing, and its assembly."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np

from hdlss_sim.simulation.batch import Piece
from hdlss_sim.store.folder import Folder
from hdlss_sim.store.inventory import Inventory, Part
from hdlss_sim.store.journal import Entry, Journal, JournalWriter, read_journals
from hdlss_sim.store.netcdf import write_result
from hdlss_sim.store.outline import Outline, Work
from hdlss_sim.store.result import RESULT, SOURCE, UnreadableResultError, stamp
from hdlss_sim.store.stored import StoredResult
from hdlss_sim.store.tally import PROBATION, Tally
from hdlss_sim.store.versions import merged

# Whether these parts of one file, which these versions made, may be used.
Trust = Callable[[list[Part], dict[str, str]], bool]


class Result:
    """The folder is only read, until pieces are added.

    `share` gives the range of replications that is wanted of each cell: all, or a shard's.
    `notices` are sentences for the user about files that could not be used.
    """

    def __init__(
        self,
        folder: Folder,
        outline: Outline,
        share: Callable[[Work], tuple[int, int]],
        trust: Trust,
    ) -> None:
        self.folder, self.outline, self.tally = folder, outline, Tally(outline)
        self.notices: list[str] = []
        self._wanted = [(work, share(work)) for work in outline.distinct()]
        self._positions = {
            key: at for at, (work, _) in enumerate(self._wanted) for key in work.keys.values()
        }
        self._inventory, self._trust = Inventory(), trust
        self._versions: list[dict[str, str]] = []
        self._distrusted: set[os.PathLike[str]] = set()
        self._stored: StoredResult | None = None
        if stamp(folder.path / RESULT):
            try:
                self._admit_result(stored := StoredResult.open(folder.path / RESULT))
                self._stored = stored
            except UnreadableResultError as error:
                self.notices.append(f"{error}; its values will be computed again.")
        self.journals = read_journals(folder.path)
        for journal in self.journals:
            self._admit_journal(journal)
        self._writer = JournalWriter(folder.path)

    def missing(self) -> list[tuple[Work, int, int]]:
        return [
            (work.only(keys), start, stop)
            for work, rows in self._wanted
            for keys, start, stop in self._inventory.gaps([*work.keys.values()], *rows)
            if not self.tally.stopped.issuperset(keys)
        ]

    def wanted(self) -> int:
        """The number of replications, over all cells."""
        return sum(stop - start for _, (start, stop) in self._wanted)

    def reuse(self) -> str:
        """A sentence on how much was found, if anything was."""
        found = sum(len(part.keys) * (part.stop - part.start) for part in self._inventory.parts)
        total = sum(len(work.keys) * (stop - start) for work, (start, stop) in self._wanted)
        return f"{found:,} of {total:,} results are already in {self.folder.path}." if found else ""

    def add(self, pieces: list[Piece]) -> None:
        for entry, piece in zip(self._writer.append(pieces), pieces, strict=True):
            self._inventory.add(Part(entry, entry.keys, entry.start, entry.stop))
            self.tally.add(piece)

    def close(self) -> None:
        """No more pieces will be added."""
        self._writer.close()
        if self._writer.journal.entries:
            self.journals.append(self._writer.journal)
            self._versions.append(self._writer.journal.versions)

    def assemble(self) -> None:
        """Replace the stored result unless it is current, and then clear the checkpoints away."""
        folder, stored, experiment = self.folder, self._stored, self.outline.experiment
        if not (
            stored is not None
            and self.outline.description.items() <= stored.data.attrs.items()
            and all(part.source is stored for part in self._inventory.parts)
        ):
            self._replace()
        elif stored is not None:
            stored.data.close()
        if self.outline.own_code or experiment.style:
            way = os.path.relpath(experiment.folder, folder.path.resolve())
            (folder.path / SOURCE).write_bytes(os.fsencode(way))
        folder.keep(journal.path for journal in self.journals if self._has_more(journal))
        folder.delete(journal.path for journal in self.journals)

    def _admit_result(self, stored: StoredResult) -> None:
        parts = [
            Part(stored, *gap)
            for work, (start, stop) in self._wanted
            for gap in self._inventory.gaps(
                self._usable(stored, work), start, min(stop, stored.replications)
            )
        ]
        if parts and self._admit(stored.path, parts, stored.versions):
            for key in {key for part in parts for key in part.keys}:
                self.tally.restore(key, stored.records[key].notes)

    def _usable(self, stored: StoredResult, work: Work) -> list[str]:
        """A cell that failed throughout its probation is worth trying again."""
        keys = [key for key in work.keys.values() if key in stored.records]
        if keys:
            stored.verify()
        if not any(stored.records[key].notes for key in keys):
            return keys
        whole, _ = self.outline.places[keys[0]][0]
        known = [key for key in whole.keys.values() if key in stored.records]
        first = stored.read(known, 0, min(PROBATION, stored.replications)).batches.values()
        if all(np.isnan(array).all() for batch in first for array in batch.values.values()):
            return []
        # Messages are stored as counts, which cannot be cut down to fewer replications.
        shorter = self.outline.experiment.replications < stored.replications
        return [key for key in keys if not (shorter and stored.records[key].notes)]

    def _admit_journal(self, journal: Journal) -> None:
        if journal.damaged:
            self.notices.append(
                f"{journal.path}: part of this checkpoint is damaged or cut short, and is not used."
            )
        parts = []
        for entry in journal.entries:
            by_cell: dict[int, list[str]] = {}
            for key in filter(self._positions.__contains__, entry.keys):
                by_cell.setdefault(self._positions[key], []).append(key)
            for position, keys in by_cell.items():
                _, (start, stop) = self._wanted[position]
                gaps = self._inventory.gaps(keys, max(entry.start, start), min(entry.stop, stop))
                parts += [Part(entry, *gap) for gap in gaps]
        if parts and self._admit(journal.path, parts, journal.versions):
            for part in parts:
                if isinstance(part.source, Entry) and part.source.noted:
                    self.tally.add(part.source.read(part.keys, part.start, part.stop))

    def _admit(self, path: os.PathLike[str], parts: list[Part], versions: dict[str, str]) -> bool:
        if not self._trust(parts, versions):
            self.notices.append(
                f"{path}: its values differ from those computed now, so they are not used. A "
                "library, or something that the experiment's own code depends on, has changed."
            )
            self._distrusted.add(path)
            return False
        self._versions.append(versions)
        for part in parts:
            self._inventory.add(part)
        return True

    def _pieces(self, parts: Iterable[Part]) -> Iterator[Piece]:
        """Without what was computed for a stopped cell after its probation."""
        for part in parts:
            stopped = self.tally.stopped.intersection(part.keys)
            going = [key for key in part.keys if key not in stopped]
            for keys, stop in ((going, part.stop), ([*stopped], PROBATION)):
                yield from replace(part, keys=keys).pieces(stop) if keys else ()

    def _replace(self) -> None:
        outline, folder, stored = self.outline, self.folder, self._stored
        path, staged, parts = folder.path / RESULT, folder.staging / RESULT, self._inventory.parts
        widths = dict.fromkeys(outline.expected_widths, 1)
        for piece in self._pieces(parts if widths else ()):
            for name, width in outline.widths_in(piece):
                widths[name] = max(widths[name], width)
        frame = outline.frame(
            widths, {"versions": merged(self._versions), **self.tally.attributes()}
        )
        write_result(staged, outline, frame, self._pieces(parts))
        lost = path.exists()
        if stored is not None:
            new = StoredResult.open(staged)
            with closing(new.data), closing(stored.data):
                lost = not self._within(stored, new)
        # Figures go first, so that old ones are never seen beside the new values.
        folder.withdraw(keep=lost)
        if lost:
            folder.keep([path])
        staged.replace(path)

    def _within(self, old: StoredResult, new: StoredResult) -> bool:
        parts = self._inventory.parts
        whole = (part for part in parts if part.stop - part.start == old.replications)
        copied = {key for part in whole if part.source is old for key in part.keys}
        try:
            old.verify()
            return all(
                key in copied or record.failures == old.replications or new.holds(old, key)
                for key, record in old.records.items()
            )
        except UnreadableResultError:
            return False

    def _has_more(self, journal: Journal) -> bool:
        """Whether it has replications that the result does not."""
        return journal.path in self._distrusted or any(
            entry.stop > self.outline.experiment.replications
            or not all(key in self._positions for key in entry.keys)
            for entry in journal.entries
        )
