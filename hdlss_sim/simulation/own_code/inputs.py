"""The files that users' code reads. Their contents are part of a result's identity."""

import hashlib
import os
import stat
import time
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType

from hdlss_sim.errors import InputError
from hdlss_sim.simulation.own_code.ownership import is_users

_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/lib/", "/usr/share/")
# These open files for their own ends: to quote a line of source, or to keep a cache.
_BOOKKEEPERS = {"linecache", "numba", "joblib.memory", "joblib._store_backends"}


@dataclass(eq=False)
class Inputs:
    """Collects files while the code is loaded and tried. Once `sealed`, it admits no others.

    `opened` says that a call has looked for a file, so that other cells may need other files.
    `written` are the code's own outputs and scratch files, which are no inputs.
    """

    digests: dict[Path, str] = field(default_factory=dict)
    written: set[Path] = field(default_factory=set)
    began: float = field(default_factory=time.time)
    loading: bool = False
    opened: bool = False
    sealed: bool = False

    def seal(self) -> str:
        """A digest of the files' names and contents, wherever they lie."""
        if not self.sealed:
            self.digests = {p: d for p, d in self.digests.items() if p not in self.written}
            self.sealed = True
        paths = sorted(self.digests, key=lambda path: (path.name, path))
        contents = [(path.name, self.digests[path]) for path in paths]
        return hashlib.sha256(repr(contents).encode()).hexdigest()

    def add(self, path: Path) -> None:
        """Count the file as an input, if there is one by that name."""
        if path not in self.digests and (digest := digest_of(path)):
            self.digests[path] = digest

    def notice(self, file: str, flags: int, frame: FrameType | None) -> None:
        """The code, in the stack from `frame` up, is about to open a file."""
        path = Path(file).absolute()
        if str(path).startswith(_SYSTEM) or not is_users(str(path.parent / "_")):
            return
        if flags & (os.O_WRONLY | os.O_CREAT):
            self.written.add(path)
            return
        while frame and not is_users(frame.f_code.co_filename):
            module = frame.f_globals.get("__name__", "")
            if {module, module.partition(".")[0]} & _BOOKKEEPERS:
                return
            if frame.f_code.co_filename.startswith("<frozen importlib"):
                if self.loading or path.suffix not in (".py", ".pyc"):
                    return  # the text of what a file imports as it loads is hashed apart
                path = Path(source_from_cache(path)) if path.parent.name == "__pycache__" else path
            frame = frame.f_back
        self._read(path)

    def _read(self, path: Path) -> None:
        self.opened |= not self.loading
        if path in self.written or (path not in self.digests and self._is_new(path)):
            return
        if not self.sealed:
            self.add(path)
        elif (digest := digest_of(path)) and digest != self.digests.get(path):
            if path in self.digests:
                raise InputError(f"{path.name} has changed since the run began; run it again")
            if digest not in self.digests.values():  # a worker may have its copy elsewhere
                raise InputError(
                    f"{path.name} was not read when this code was tried, so a change in it would "
                    "go unnoticed; read it at the top of your file, or before the run"
                )

    def _is_new(self, path: Path) -> bool:
        """Written during this run, as by a program that the code calls."""
        try:
            return self.began < path.stat().st_mtime <= time.time()
        except (OSError, ValueError):
            return False


def digest_of(path: Path) -> str:
    """Of a file's contents. It is empty for whatever is no ordinary file, or cannot be read."""
    try:
        status = path.stat()
        stamp = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        settled = time.time() - status.st_ctime > 2  # an edit in the same tick has the same stamp
        hashed = _hashed if settled else _hashed.__wrapped__
        return hashed(path, stamp) if stat.S_ISREG(status.st_mode) else ""
    except (OSError, ValueError):
        return ""


@lru_cache(maxsize=1024)
def _hashed(path: Path, stamp: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
