"""The output folder: its lock, the list of files that runs wrote there, and `previous/`."""

import hashlib
import itertools
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hdlss_sim.errors import InputError
from hdlss_sim.store.result import CHECKPOINTS, PREVIOUS

LOCK = ".hdlss.lock"
MANIFEST = ".hdlss-files.json"
STAGING = ".hdlss-staging"


class Folder:
    """Files are written in `staging` and then moved in, so none is ever seen half written.

    The manifest has the hash of every figure, table and page. Only a file that still has that
    hash is ever deleted; any other that is in the way goes under `previous/`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.staging = path / STAGING
        self.set_aside: Path | None = None

    def create(self) -> None:
        """Refuses a place where nothing can be written."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()
        except OSError as error:
            raise InputError(f"{self.path}: cannot write there: {error.strerror}") from None
        for path in (self.path / name for name in (CHECKPOINTS, PREVIOUS, STAGING)):
            if path.is_file():
                raise InputError(f"{path}: a run needs this name for a folder; rename the file")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other runs out. The system drops the lock however this process ends."""
        self.create()
        try:
            lock = FileLock(self.path / LOCK).acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"{self.path}: another run is using this folder; wait for it, or choose another "
                "with -o"
            ) from None
        with lock:
            shutil.rmtree(self.staging, ignore_errors=True)
            self.staging.mkdir()
            try:
                yield
            finally:
                shutil.rmtree(self.staging, ignore_errors=True)

    def keep(self, paths: Iterable[Path]) -> None:
        """Move files to this run's folder under `previous/`."""
        for path in paths:
            if self.set_aside is None:
                names = (self.path / PREVIOUS / f"{number:03}" for number in itertools.count(1))
                self.set_aside = next(name for name in names if not name.exists())
            target = self.set_aside / path.relative_to(self.path)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, target)
            self._prune(path.parent)

    def delete(self, paths: Iterable[Path]) -> None:
        for path in paths:
            path.unlink(missing_ok=True)
            self._prune(path.parent)

    def withdraw(self, *, keep: bool = False) -> None:
        """Remove what was derived from the result; with `keep`, move it under `previous/`."""
        manifest = self._manifest()
        present = [name for name in manifest if (self.path / name).is_file()]
        if keep and present:
            self.keep([*(self.path / name for name in present), self.path / MANIFEST])
            return
        for name in present:
            path = self.path / name
            (self.delete if _hash(path) == manifest[name] else self.keep)([path])
        (self.path / MANIFEST).unlink(missing_ok=True)

    def publish(self, *, whole: bool) -> None:
        """Move the staged files in. Unless they are the `whole` report, others may stay current."""
        staged = {
            path.relative_to(self.staging).as_posix(): _hash(path)
            for path in sorted(self.staging.rglob("*"))
            if path.is_file()
        }
        manifest = self._manifest()
        if whole or not staged.items() <= manifest.items():
            self.withdraw()
            manifest = staged
        for name, digest in staged.items():
            if (self.path / name).parent.is_file():
                self.keep([(self.path / name).parent])
            if (path := self.path / name).exists() and not (
                path.is_file() and _hash(path) == digest
            ):
                self.keep([path])
        (self.staging / MANIFEST).write_text(json.dumps(manifest, indent=0), encoding="utf-8")
        for name in (MANIFEST, *staged):
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self.staging / name, self.path / name)

    def _manifest(self) -> dict[str, str]:
        try:
            listed = dict(json.loads((self.path / MANIFEST).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}
        # A folder may come from someone else, so its list must not reach outside it.
        inside = self.path.resolve()
        return {
            name: digest
            for name, digest in listed.items()
            if (self.path / name).resolve().is_relative_to(inside)
        }

    def _prune(self, folder: Path) -> None:
        if folder != self.path:
            with suppress(OSError):  # it holds other files
                folder.rmdir()


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
