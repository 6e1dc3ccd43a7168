"""A digest of a live function: its code, and the constants and helpers that it uses."""

import hashlib
import pickle
import sys
import sysconfig
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

_INSTALLED = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[2]), "<frozen")


def is_users(file: str) -> bool:
    """Whether a source file is the user's own, as against an installed library's."""
    return not (file.startswith(_INSTALLED) or "-packages" in file or file.endswith(".pyx"))


def fingerprint(value: Any, *, folder: Path | None = None) -> str:
    """Whatever is met on the way is also prepared to travel to workers by value.

    For code from files in a `folder`, whose text is hashed apart, only the data count. The digest
    is then the same wherever the folder lies, and in any version of Python.
    """
    digest = hashlib.sha256()
    for part in _parts(value, {}, ()):
        if isinstance(part, CodeType):
            digest.update(b"" if folder else fingerprint(_instructions(part)).encode())
        else:
            text = str(part).replace(str(folder), "") if folder else str(part)
            digest.update(repr((type(part).__name__, text)).encode())
    return digest.hexdigest()


def _instructions(code: CodeType) -> tuple[Any, ...]:
    return code.co_code, code.co_consts, code.co_names


def _cached_again(function: Any, options: dict[str, Any]) -> Any:
    return lru_cache(**options)(function)


def _own_module(name: Any) -> bool:
    module = sys.modules.get(name)
    if module is None or name == "__main__":
        return True
    file = getattr(module, "__file__", None)
    if not file or not is_users(file):
        return False
    cloudpickle.register_pickle_by_value(module)
    return True


def _names(code: CodeType) -> tuple[str, ...]:
    inner = (name for c in code.co_consts if isinstance(c, CodeType) for name in _names(c))
    return tuple(sorted({*code.co_names, *inner}))


def _parts(value: Any, seen: dict[Any, Any], names: tuple[str, ...]) -> Iterator[Any]:
    """`names` are those in the function that refers to `value`; they select from a module."""
    if value is None or isinstance(value, int | float | complex | str | bytes | Path | CodeType):
        yield value
        return
    key = (id(value), names if isinstance(value, ModuleType) else None)
    if key not in seen:
        seen[key] = value  # kept alive, so that its id is not used again
        if isinstance(value, FunctionType):
            names = _names(value.__code__)
        yield type(value).__name__
        for part in _contents(value, names):
            yield from _parts(part, seen, names)


def _selected(space: dict[str, Any], names: tuple[str, ...]) -> list[Any]:
    return [(name, space[name]) for name in names if name in space]


def _contents(value: Any, names: tuple[str, ...]) -> list[Any]:
    match value:
        case list() | tuple():
            return [*value]
        case set() | frozenset():
            return sorted(value, key=repr)
        case dict():
            return [*value.items()]
        case np.ndarray() if value.dtype.kind != "O":
            return [str(value.dtype), str(value.shape), hashlib.sha256(value.tobytes()).digest()]
        case partial():
            return [value.func, value.args, value.keywords]
        case MethodType():
            return [value.__func__, value.__self__]
        case property():
            return [value.fget]
        case ModuleType():
            own = _own_module(value.__name__)
            return _selected(vars(value), names) if own else [value.__name__]
        case FunctionType() if is_users(value.__code__.co_filename):
            _own_module(value.__module__)
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            used = _selected(value.__globals__, names)
            return [
                value.__code__,
                value.__defaults__,
                value.__kwdefaults__,
                vars(value),
                cells,
                used,
            ]
        case _ if not isinstance(value, type) and hasattr(value, "__wrapped__"):
            if hasattr(value, "cache_parameters") and _own_module(value.__module__):
                again = _cached_again, (value.__wrapped__, value.cache_parameters())
                value.__reduce_ex__ = lambda protocol: again  # it would be pickled by name
            return [value.__wrapped__]
        case type() if _own_module(value.__module__):
            members = vars(value).items()
            plain = [v for k, v in members if not k.startswith("_") or isinstance(v, FunctionType)]
            return [value.__bases__, plain]
        case FunctionType() | type():
            return [value.__module__, value.__qualname__]
    if _own_module(type(value).__module__) and hasattr(value, "__dict__"):
        return [type(value), vars(value)]
    if hasattr(value, "dist") and hasattr(value, "kwds"):  # SciPy's frozen laws hold a random state
        return [type(value.dist), value.args, value.kwds]
    try:
        return [hashlib.sha256(pickle.dumps(value)).digest()]
    except Exception:  # an open file or a lock holds nothing that a result could depend on
        return []
