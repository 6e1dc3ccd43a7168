"""Checkpoints. Each run appends its pieces to a file of its own, so runs need no common lock.

A frame is three little-endian 32-bit numbers (the bytes of JSON, the bytes of values, the CRC-32
of both), the JSON and the values. A kill or a full disk tears only the last frame.
"""

import json
import math
import os
import struct
import sys
import time
import uuid
import zlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from hdlss_sim.simulation.batch import Batch, Piece
from hdlss_sim.store.folder import sync
from hdlss_sim.store.locks import in_use, signed, try_lock
from hdlss_sim.store.result import CHECKPOINTS
from hdlss_sim.store.versions import current_versions

SYNC_SECONDS = 2.0
_PREFIX = struct.Struct("<III")


@dataclass(frozen=True, slots=True)
class Entry:
    """Where one piece lies in a journal. `noted` says that it has failures or warnings."""

    path: Path
    offset: int
    keys: tuple[str, ...]
    start: int
    stop: int
    noted: bool

    def read(self, keys: Collection[str], start: int, stop: int) -> Piece:
        with self.path.open("rb") as file:
            file.seek(self.offset)
            frame = _next_frame(file)
        if frame is None:
            raise OSError(f"{self.path} was damaged during the run")
        batches, flat = {}, np.frombuffer(frame[1], dtype="<f8")
        for key, (shapes, *notes) in frame[0]["batches"].items():
            values = {}
            for part, shape in shapes.items():
                values[part], flat = (
                    flat[: math.prod(shape)].reshape(shape),
                    flat[math.prod(shape) :],
                )
            messages = ({row: text for text in kind for row in kind[text]} for kind in notes)
            batches[key] = Batch(self.stop - self.start, values, *messages)
        rows = start - self.start, stop - self.start
        return Piece(start, stop, {key: batches[key].cut(*rows) for key in keys})


@dataclass
class Journal:
    """The sound entries of one file. `damaged` says that it has other bytes too.

    A `live` journal may still grow, so it is never moved or deleted.
    """

    path: Path
    versions: dict[str, str] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)
    damaged: bool = False
    live: bool = False


class JournalWriter:
    """Nothing is created until the first piece comes."""

    def __init__(self, directory: Path) -> None:
        path = directory / CHECKPOINTS / signed(uuid.uuid4().hex[:12], ".journal")
        self.journal = Journal(path, current_versions())
        self._file: BinaryIO | None = None
        self._synced = time.monotonic()

    def append(self, pieces: Iterable[Piece]) -> list[Entry]:
        path, entries = self.journal.path, []
        for piece in pieces:
            if self._file is None:
                path.parent.mkdir(parents=True, exist_ok=True)
                self._file = path.open("xb")
                try_lock(self._file, exclusive=True)
                _write_frame(self._file, {"versions": self.journal.versions}, b"")
            batches = {key: _described(batch) for key, batch in piece.batches.items()}
            header = {"start": piece.start, "stop": piece.stop, "batches": batches}
            entries.append(_entry(path, self._file.tell(), header))
            arrays = (array for batch in piece.batches.values() for array in batch.values.values())
            _write_frame(
                self._file, header, b"".join(np.asarray(a, "<f8").tobytes() for a in arrays)
            )
        if self._file is not None:
            self._file.flush()
            if time.monotonic() - self._synced > SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
        self.journal.entries += entries
        return entries

    def close(self) -> None:
        if self._file is not None:
            with self._file:
                _write_frame(self._file, {"closed": True}, b"")
                self._file.flush()
                os.fsync(self._file.fileno())
            sync(self.journal.path.parent)


def read_journals(directory: Path) -> list[Journal]:
    journals = []
    for path in sorted((directory / CHECKPOINTS).glob("hdlss-*.journal")):
        with suppress(FileNotFoundError):  # another run has just assembled it
            journals.append(_read_journal(path))
    return journals


def _read_journal(path: Path) -> Journal:
    journal = Journal(path, live=in_use(path) is not False)
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        while (offset := file.tell()) < size:
            frame = _next_frame(file)
            if frame is None:
                journal.damaged = True
            elif "versions" in frame[0]:
                journal.versions = frame[0]["versions"]
            elif "closed" in frame[0]:
                journal.live = False
            else:
                journal.entries.append(_entry(path, offset, frame[0]))
    return journal


def _described(batch: Batch) -> list[dict[str, Any]]:
    """The shape of each part, the rows of each failure, and the rows of each warning."""
    notes: list[dict[str, Any]] = [{}, {}]
    for rows, messages in zip(notes, (batch.failures, batch.warnings), strict=True):
        for row, message in messages.items():
            rows.setdefault(message, []).append(row)
    return [{part: array.shape for part, array in batch.values.items()}, *notes]


def _entry(path: Path, offset: int, header: dict[str, Any]) -> Entry:
    # A frame of another release gets a key that nothing has, so that its journal is kept.
    batches = header.get("batches", {"": [{}]})
    noted = any(any(notes) for _, *notes in batches.values())
    keys = tuple(map(sys.intern, batches))
    return Entry(path, offset, keys, header["start"], header["stop"], noted)


def _write_frame(file: BinaryIO, header: dict[str, Any], body: bytes) -> None:
    text = json.dumps(header).encode()
    file.write(_PREFIX.pack(len(text), len(body), zlib.crc32(body, zlib.crc32(text))) + text)
    file.write(body)


def _next_frame(file: BinaryIO) -> tuple[dict[str, Any], bytes] | None:
    """None for a damaged frame. The file is left at the next frame, if one can be found."""
    prefix = file.read(_PREFIX.size)
    if len(prefix) == _PREFIX.size:
        text_size, body_size, checksum = _PREFIX.unpack(prefix)
        if text_size and text_size + body_size <= os.fstat(file.fileno()).st_size - file.tell():
            text, body = file.read(text_size), file.read(body_size)
            sound = zlib.crc32(body, zlib.crc32(text)) == checksum
            return (json.loads(text), body) if sound else None
    file.seek(0, os.SEEK_END)
    return None
