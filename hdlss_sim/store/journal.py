"""Checkpoints. Each run appends its pieces to a file of its own, so runs need no common lock.

A frame is three little-endian 32-bit numbers (the bytes of JSON, the bytes of values, the CRC-32
of both), the JSON and the values. A kill or a full disk tears only the last frame.
"""

import json
import os
import struct
import time
import uuid
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from hdlss_sim.simulation.piece import Failed, Piece
from hdlss_sim.store.result import CHECKPOINTS
from hdlss_sim.store.versions import current_versions

SYNC_SECONDS = 2.0
_PREFIX = struct.Struct("<III")


@dataclass(frozen=True, slots=True)
class Entry:
    """Where one piece lies in a journal."""

    path: Path
    offset: int
    key: str
    start: int
    stop: int
    failed: bool
    widths: dict[str, int]

    def read(self, start: int, stop: int) -> Piece:
        with self.path.open("rb") as file:
            file.seek(self.offset)
            frame = _next_frame(file)
        if frame is None:
            raise OSError(f"{self.path} was damaged during the run")
        header, body = frame
        values, flat = {}, np.frombuffer(body, dtype="<f8")
        for name, shape in header["shapes"].items():
            size = shape[0] * (shape[1] if len(shape) == 2 else 1)
            values[name], flat = flat[:size].reshape(shape), flat[size:]
        failures = [Failed(record, text, np.array(at)) for record, text, at in header["failures"]]
        piece = Piece(self.key, self.start, self.stop, values, failures)
        return piece if (start, stop) == (self.start, self.stop) else piece.cut(start, stop)


@dataclass
class Journal:
    """The sound entries of one file. `damaged` says that it has other bytes too."""

    path: Path
    versions: dict[str, str]
    entries: list[Entry]
    damaged: bool = False


class JournalWriter:
    """Nothing is created until the first piece comes."""

    def __init__(self, directory: Path) -> None:
        path = directory / CHECKPOINTS / f"hdlss-{uuid.uuid4().hex[:16]}.journal"
        self.journal = Journal(path, current_versions(), [])
        self._file: BinaryIO | None = None
        self._synced = time.monotonic()

    def append(self, pieces: list[Piece]) -> list[Entry]:
        if not pieces:
            return []
        path = self.journal.path
        if self._file is None:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("xb")
            _write_frame(self._file, {"versions": self.journal.versions}, b"")
        entries = []
        for piece in pieces:
            header = {
                "key": piece.key,
                "start": piece.start,
                "stop": piece.stop,
                "shapes": {name: array.shape for name, array in piece.values.items()},
                "failures": [
                    (f.record, f.message, f.replications.tolist()) for f in piece.failures
                ],
            }
            entries.append(_entry(path, self._file.tell(), header))
            body = b"".join(np.asarray(array, "<f8").tobytes() for array in piece.values.values())
            _write_frame(self._file, header, body)
        self._file.flush()
        if time.monotonic() - self._synced > SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced = time.monotonic()
        self.journal.entries += entries
        return entries

    def close(self) -> None:
        if self._file is not None:
            self._file.close()


def read_journals(directory: Path) -> list[Journal]:
    paths = sorted((directory / CHECKPOINTS).glob("hdlss-*.journal"))
    return [_read_journal(path) for path in paths]


def _read_journal(path: Path) -> Journal:
    journal = Journal(path, {}, [])
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        while (offset := file.tell()) < size:
            frame = _next_frame(file)
            if frame is None:
                journal.damaged = True
            elif "key" in frame[0]:
                journal.entries.append(_entry(path, offset, frame[0]))
            else:
                journal.versions = frame[0]["versions"]
    return journal


def _entry(path: Path, offset: int, header: dict[str, Any]) -> Entry:
    widths = {name: shape[1] for name, shape in header["shapes"].items() if len(shape) == 2}
    failed = bool(header["failures"])
    return Entry(path, offset, header["key"], header["start"], header["stop"], failed, widths)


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
