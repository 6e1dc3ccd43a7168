"""A digest of a function: its code, and the constants, helpers and modules that it uses."""

import dis
import hashlib
import math
import os
import random
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from importlib.util import resolve_name
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from hdlss_sim.errors import FAILURES
from hdlss_sim.simulation.own_code.excerpt import INDIRECT
from hdlss_sim.simulation.own_code.ownership import is_users, library_mark, source_of

# The files that a function names are taken for its inputs, unless it has one of these words.
_WRITING = ("write", "save", "dump", "touch", "unlink", "to_csv", "to_parquet", "to_netcdf")
_WRITING_MODES = {"w", "wb", "w+", "a", "ab", "a+", "x", "xb"}
_LOOKING = {
    "exists",
    "is_file",
    "isfile",
    "glob",
    "listdir",
    "iterdir",
    "FileNotFoundError",
    "OSError",
}
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
# Their states are no part of a function, though each of SciPy's laws holds the first.
_GLOBAL_GENERATORS = [it.random.__self__ for it in (np.random, random)]


class Survey:
    """A walk over all that a function refers to. What it meets is prepared to travel by value.

    `folder` is given for code from files, whose text is hashed apart. Then only the data count,
    and only to seven digits, so that `digest` is the same on any processor and in any folder.
    `imports` are the modules that functions import when called, and `texts` may be files' names.
    `random` says that it may draw random numbers of its own, and `looks` that it may ask whether
    a file exists.
    """

    def __init__(self, function: object, folder: Path | None = None) -> None:
        self.imports: set[str] = set()
        self.texts: set[str] = set()
        self.random = self.looks = False
        self._folder = folder
        self._library_mark = lru_cache(library_mark)
        digest = hashlib.sha256()
        for part in self._parts(function):
            digest.update(repr((type(part).__name__, self._shown(part))).encode())
        self.digest = digest.hexdigest()

    def _shown(self, part: object) -> object:
        if not self._folder:
            return str(part)
        if isinstance(part, float) and part and math.isfinite(part):
            return part > 0, round(1e7 * math.log(abs(part)))
        return str(part).replace(str(self._folder), "")

    def _parts(self, function: object) -> Iterator[object]:
        seen: dict[Any, tuple[int, object]] = {}  # each is kept alive, so its id is not used again
        # The names in the function that refers to a value select from it, if it is a module.
        pending: list[tuple[Any, tuple[str, ...]]] = [(function, ())]
        while pending:
            value, names = pending.pop()
            if value is None or isinstance(value, int | float | str | bytes | PurePath):
                yield value
                continue
            key = (id(value), names if isinstance(value, ModuleType) else None)
            if key in seen:
                yield f"again {seen[key][0]}"
                continue
            if not isinstance(value, tuple):
                seen[key] = len(seen), value
            if isinstance(value, FunctionType):
                names = _names(value.__code__)
            self.random |= isinstance(value, _GENERATORS) and value is not _GLOBAL_GENERATORS[0]
            contents = self._contents(value, names)
            yield f"{type(value).__name__} {len(contents)}"
            pending += [(part, names) for part in contents]

    def _contents(self, value: Any, names: tuple[str, ...]) -> list[Any]:
        match value:
            case list() | tuple():
                return [*value]
            case set() | frozenset():
                return sorted(value, key=repr)
            case dict():
                return [*value.items()]
            case np.ndarray() | np.generic():
                return [str(value.dtype), value.shape, *self._numbers(np.asarray(value))]
            case CodeType():
                return [] if self._folder else [value.co_code, value.co_consts, value.co_names]
            case partial():
                return [value.func, value.args, value.keywords]
            case MethodType():
                return [value.__func__, value.__self__]
            case property():
                return [value.fget]
            case cached_property():
                return [value.func]
            case ModuleType() if _is_own(value.__name__, value):
                return _selected(vars(value), names)
            case ModuleType():
                return [value.__name__, self._library_mark(value.__name__)]
            case FunctionType() if is_users(value.__code__.co_filename):
                return self._of_function(value, names)
            case _ if not isinstance(value, type) and hasattr(value, "__wrapped__"):
                _empty_cache(value)
                return [value.__wrapped__]
            case type() if _is_own(value.__module__):
                members = vars(value).items()
                kept = [v for k, v in members if k[:2] != "__" or isinstance(v, FunctionType)]
                return [value.__bases__, kept]
            case FunctionType() | type():
                home = str(value.__module__)
                return [home, value.__qualname__, self._library_mark(home)]
        if _is_own(type(value).__module__) and hasattr(value, "__dict__"):
            return [type(value), vars(value)]
        if value is os.environ or any(value is it for it in _GLOBAL_GENERATORS):
            return []
        try:
            recipe = value.__reduce_ex__(4)
            return [[*part] if isinstance(part, Iterator) else part for part in recipe]
        except Exception:  # an open file or a lock holds nothing that a result could depend on
            return []

    def _numbers(self, array: np.ndarray) -> list[Any]:
        if array.dtype.kind == "O":
            return array.ravel().tolist()
        if not self._folder or array.dtype.kind not in "fc":
            return [hashlib.sha256(array.tobytes()).digest()]
        entries = np.nan_to_num((array.real + array.imag / 3).ravel(), posinf=1, neginf=-1)
        largest = float(np.abs(entries).max(initial=0))
        mixed = np.dot(entries / (largest or 1), np.sin(np.arange(1, entries.size + 1)))
        return [largest, round(1e7 * float(mixed) / math.sqrt(entries.size or 1))]

    def _of_function(self, function: FunctionType, names: tuple[str, ...]) -> list[Any]:
        _is_own(function.__module__)
        code = function.__code__
        used = _selected(function.__globals__, names)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # it has no value yet
                used.append((name, cell.cell_contents))
        self.random |= "default_rng" in names or ("random" in names and "generator" not in names)
        self.looks |= not _LOOKING.isdisjoint(names)
        texts = {*_constants(code)}
        if not texts & _WRITING_MODES and not any(name.startswith(_WRITING) for name in names):
            values = (*(value for _, value in used), *(function.__defaults__ or ()))
            self.texts |= texts | {str(v) for v in values if isinstance(v, str | PurePath)}
        imported = [*_imported(code, function.__globals__)]
        self.imports |= {*imported}
        modules = [sys.modules[name] for name in imported]
        defaults = function.__defaults__, function.__kwdefaults__
        if "environ" in names or "getenv" in names:
            used += [(name, os.environ[name]) for name in sorted(texts & {*os.environ})]
        return [code, defaults, vars(function), used, modules]


def _is_own(name: Any, module: ModuleType | None = None) -> bool:
    """Whether the module is the user's. If so, it travels to workers by value from now on."""
    module = module or sys.modules.get(name)
    if module is None or name == "__main__" or sys.modules.get(name) is not module:
        return True
    folders = () if vars(module).get("__file__") else vars(module).get("__path__", ())
    own = bool(source_of(module)) or any(is_users(f"{folder}/_") for folder in folders)
    if own:
        cloudpickle.register_pickle_by_value(module)
    return own


def _empty_cache(wrapper: Any) -> None:
    """A cache around a user's function may hold what it read before an edit."""
    if hasattr(wrapper, "cache_parameters") and _is_own(wrapper.__module__):
        wrapper.cache_clear()
        again = _cached_again, (wrapper.__wrapped__, wrapper.cache_parameters())
        wrapper.__reduce_ex__ = lambda protocol: again  # it would be pickled by name


def _cached_again(function: Any, options: dict[str, Any]) -> Any:
    return lru_cache(**options)(function)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _names(code: CodeType) -> tuple[str, ...]:
    return tuple(sorted({name for part in _nested(code) for name in part.co_names}))


def _constants(code: CodeType) -> Iterator[str]:
    for constant in (constant for part in _nested(code) for constant in part.co_consts):
        items = constant if isinstance(constant, tuple) else (constant,)
        yield from (item for item in items if isinstance(item, str))


def _selected(space: dict[str, Any], names: tuple[str, ...]) -> list[Any]:
    if INDIRECT.intersection(names):  # any function may be meant
        found = [key for key, value in space.items() if isinstance(value, FunctionType)]
        names = tuple(sorted({*names, *found}))
    return [(name, space[name]) for name in names if name in space]


def _imported(code: CodeType, space: dict[str, Any]) -> Iterator[str]:
    """Import now what the code would import when called, and give the modules' names."""
    for part in _nested(code):
        steps = [step for step in dis.get_instructions(part) if step.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                with suppress(*FAILURES):  # the call will meet the same error, or handle it
                    name = resolve_name("." * level.argval + step.argval, space.get("__package__"))
                    __import__(name, fromlist=members.argval or ())
                    names = [name.partition(".")[0], name]
                    names += [f"{name}.{member}" for member in members.argval or ()]
                    yield from (name for name in names if name in sys.modules)
