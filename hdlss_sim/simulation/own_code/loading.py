"""Loading a user's function, with a digest that changes whenever its code does."""

import hashlib
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from hdlss_sim.errors import FAILURES, InputError, suggestion
from hdlss_sim.simulation.own_code.fingerprint import fingerprint, is_users


@dataclass(frozen=True)
class UserCode:
    name: str
    function: Callable[..., Any]
    digest: str


class CodeLoader:
    """Runs each file once per experiment, and afresh for the next, so that edits are seen."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[Path, tuple[ModuleType, str]] = {}

    def load(self, reference: str | Callable[..., Any]) -> UserCode:
        if callable(reference):
            name = getattr(reference, "__name__", type(reference).__name__)
            return UserCode(name, reference, fingerprint(reference))
        file, _, name = reference.rpartition(":")
        if file == "<python>":
            raise InputError(f"{name} was given as a Python object; pass the function itself again")
        path = self._folder / file
        if path not in self._files:
            self._files[path] = _run_file(path)
        module, digest = self._files[path]
        functions = {key: value for key, value in vars(module).items() if callable(value)}
        if name not in functions:
            raise InputError(f"{file} has no function '{name}'. {suggestion(name, functions)}")
        # The constants that it uses count too, since the file may have read them from elsewhere.
        data = fingerprint(functions[name], folder=path.parent)
        return UserCode(name, functions[name], f"{name}:{digest}:{data}")


def describe(error: BaseException) -> str:
    """An exception in one line, with the place in the user's code where it arose."""
    message = " ".join(str(error).split())[:300]
    text = message if isinstance(error, InputError) else f"{type(error).__name__}: {message}"
    if isinstance(error, ModuleNotFoundError):
        text += "; a module beside your file must be imported at the top of that file"
    frames = [f for f in traceback.extract_tb(error.__traceback__) if is_users(f.filename)]
    return (
        f"{text} ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else text
    )


def _run_file(path: Path) -> tuple[ModuleType, str]:
    try:
        source = path.read_bytes()
    except (OSError, ValueError):
        raise InputError(f"cannot read {path}; paths start from the experiment's folder") from None
    module = ModuleType(f"hdlss_user_{path.stem}")
    module.__file__ = str(path)
    before, caching = set(sys.modules), sys.dont_write_bytecode
    sys.modules[module.__name__], sys.dont_write_bytecode = module, True
    sys.path.insert(0, str(path.parent))
    try:
        exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    except FAILURES as error:
        raise InputError(f"{path.name} does not load: {describe(error)}") from None
    finally:
        sys.path.remove(str(path.parent))
        sys.dont_write_bytecode = caching
        # Modules that are not in sys.modules travel to workers by value, and are never stale.
        files = {
            name: getattr(sys.modules[name], "__file__", None) for name in {*sys.modules} - before
        }
        own = {name: Path(str(file)) for name, file in files.items() if _beside(file, path)}
        for name in own:
            del sys.modules[name]
    texts = sorted(file.read_bytes().replace(b"\r\n", b"\n") for file in own.values())
    return module, hashlib.sha256(b"\0".join(texts)).hexdigest()


def _beside(file: Any, path: Path) -> bool:
    own = isinstance(file, str) and file.endswith(".py") and is_users(file)
    return file == str(path) or (own and Path(file).is_relative_to(path.parent))
