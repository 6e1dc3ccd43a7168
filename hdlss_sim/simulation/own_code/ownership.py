"""Telling the user's own files and modules from installed libraries."""

import hashlib
import sys
import sysconfig
from functools import cache
from itertools import islice
from pathlib import Path
from types import ModuleType

_HOMES = (Path(sysconfig.get_path("stdlib")), Path(__file__).parents[2])
# A result stores the versions of these, and its values are computed again before they are reused.
_RECORDED = {"hdlss_sim", "numpy", "scipy", "numba", *sys.stdlib_module_names}
_SMALL_LIBRARY = 100  # files


@cache
def is_users(file: str) -> bool:
    """Whether a file is the user's own, as against one of Python, a library or this package."""
    if file.startswith("<frozen") or file.endswith(".pyx"):
        return False
    return not any(_holds_libraries(folder) for folder in Path(file).parents)


@cache
def _holds_libraries(folder: Path) -> bool:
    if folder in _HOMES or folder.name in ("site-packages", "dist-packages"):
        return True
    return any(folder.glob("numpy-*.dist-info"))  # as `pip install --target` leaves it


def source_of(module: ModuleType | None) -> Path | None:
    """The file of a module that the user wrote in Python."""
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file) if isinstance(file, str) and file.endswith(".py") and is_users(file) else None


def own_modules() -> dict[str, ModuleType]:
    """The user's modules that are imported now, with the plain folders that hold them."""
    modules = sys.modules.copy()
    own = {name for name in modules if source_of(modules[name]) and not name.startswith("__")}
    folders = {name[:place] for name in own for place, sign in enumerate(name) if sign == "."}
    return {name: modules[name] for name in sorted(own | folders) if name in modules}


def library_mark(module: str) -> str:
    """What changes when a library does: its version, and its text too if it is small.

    A small library may be the user's own package, which is edited without a new version.
    """
    name = module.partition(".")[0]
    if name in _RECORDED or name not in sys.modules:
        return ""
    members = vars(sys.modules[name])
    files = [Path(members["__file__"])] if members.get("__file__") else []
    for folder in members.get("__path__", ()):
        files += islice(Path(folder).rglob("*.py"), _SMALL_LIBRARY)
    small = [file for file in files if file.is_file()] if len(files) <= _SMALL_LIBRARY else []
    texts = b"".join(file.read_bytes() for file in sorted(small) if file.suffix == ".py")
    return f"{members.get('__version__')}:{hashlib.sha256(texts).hexdigest()}"
