"""Opening a stored result."""

import itertools
import json
import math
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from hdlss_sim.errors import InputError
from hdlss_sim.store.locks import try_lock

if TYPE_CHECKING:
    import xarray

    from hdlss_sim.experiment.schema import Experiment
    from hdlss_sim.experiment.sweep import Design

FORMAT_VERSION = 2
RESULT = "replications.nc"
CHECKPOINTS = "checkpoints"
PREVIOUS = "previous"
SOURCE = ".hdlss-source"  # the way to the experiment's folder, which a published file must not hold
FOLDER = "experiment_folder"
SMALL_BYTES = 64 * 2**20
NO_LOCKS = (
    "this file system has no locks, which netCDF expects; set the environment variable "
    "HDF5_USE_FILE_LOCKING=FALSE and try again"
)
_KEYS = {"1": "cell_keys", "2": "contents"}  # the attribute that has them, in each format

# The netCDF library crashes when two threads use it at once, even on different files.
netcdf_lock = threading.RLock()


class UnreadableResultError(InputError):
    """The file is damaged, or something else wrote it."""


def load(directory: str | os.PathLike[str]) -> "xarray.Dataset":
    """Read the replications that a run stored. No code of the experiment is run.

    Parameters
    ----------
    directory
        The folder that the run wrote, or its file `replications.nc`.

    Returns
    -------
    xarray.Dataset
        One variable for each record, over the swept names and `replication`. A result under 64 MB
        is read into memory and its file is closed. A larger one is opened lazily: select a cell
        before reducing it.

    Examples
    --------
    >>> import tempfile, hdlss_sim
    >>> experiment = {"seed": 1, "replications": 50, "record": {"top": "eigenvalue(1)"},
    ...               "model": {"kind": "covariance", "n": 5}, "sweep": {"d": [10, 100]}}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = hdlss_sim.run(experiment, out=folder, report=False)
    ...     hdlss_sim.load(folder).top.shape
    (2, 50)
    """
    with netcdf_lock:
        data = opened(directory)
        if is_large(data):
            return data
        with reading(Path(data.encoding["source"])), data:
            data = data.load()
    for variable in data.variables.values():
        variable.encoding = {}
    return data


def opened(directory: str | os.PathLike[str]) -> "xarray.Dataset":
    """Lazily, with each variable's `encoding` saying how it is stored."""
    import pandas
    import xarray

    with reading(Path(directory)):
        path = _result_in(Path(directory))
    require_text(path)
    # netCDF opens it in C, unseen by whoever notes the files that users' code reads.
    sys.audit("open", str(path), "r", os.O_RDONLY)
    with reading(path):
        manager = xarray.backends.CachingFileManager(_open, path.absolute(), stamp(path), mode="r")
        store = xarray.backends.NetCDF4DataStore(manager, mode="r")
        file = xarray.open_dataset(store, engine="store", cache=False, drop_variables="replication")
    version = str(file.attrs.get("format_version"))
    if _KEYS.get(version) in file.attrs and "replication" in file.sizes:
        # A range takes no memory, however many replications there are.
        data = file.assign_coords(replication=pandas.RangeIndex(file.sizes["replication"]))
        data.set_close(file.close)
        data.encoding = {"source": str(path), FOLDER: _experiment_folder(path.parent)}
        return data
    file.close()
    if "experiment" in file.attrs and version not in (*_KEYS, "None"):
        raise InputError(
            f"{path}: it has format_version {version}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade hdlss_sim"
        )
    raise UnreadableResultError(f"{path}: hdlss_sim did not write this file")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Say why the file cannot be read, if it cannot."""
    try:
        yield
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    except (OSError, RuntimeError, ValueError, AttributeError) as error:
        with suppress(OSError), path.open("rb") as file:  # HDF5 words all three causes alike
            if (lock := try_lock(file)) == "busy":
                raise InputError(
                    f"{path}: it is open for writing, perhaps in a notebook; close it there first"
                ) from None
            if lock == "no locks" and hdf5_locks():
                raise InputError(f"{path}: {NO_LOCKS}") from None
        reason = getattr(error, "strerror", None) or error
        raise UnreadableResultError(f"{path}: the file is damaged ({reason})") from None


def require_text(path: Path) -> None:
    """netCDF takes no other path."""
    try:
        str(path.absolute()).encode()
    except UnicodeEncodeError:
        name = os.fsencode(path.absolute()).decode(errors="backslashreplace")
        raise InputError(f"{name}: netCDF needs a path in UTF-8; rename the folder") from None


def hdf5_locks() -> bool:
    return os.environ.get("HDF5_USE_FILE_LOCKING") not in ("FALSE", "0")


def _experiment_folder(directory: Path) -> str:
    """A result under previous/ shares the note of the folder from which it came."""
    directory = directory.resolve()
    for folder in (directory, directory.parent.parent)[: 1 + (directory.parent.name == PREVIOUS)]:
        with suppress(OSError):
            return os.path.normpath(folder / os.fsdecode((folder / SOURCE).read_bytes()))
    return ""


def _result_in(directory: Path) -> Path:
    path = directory if directory.is_file() else directory / RESULT
    if path.is_file():
        return path
    if (directory / CHECKPOINTS).is_dir():
        raise InputError(
            f"{directory}: the run there is not finished, or its shards are not assembled; "
            "repeat the 'hdlss run' command, without --shard"
        )
    raise InputError(f"{directory}: no {RESULT} there; give the folder that a run wrote")


def stamp(path: Path) -> tuple[int, int] | None:
    """Something that changes whenever the file is replaced."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _open(path: Path, first_stamp: tuple[int, int], mode: Literal["r"]) -> Any:
    """xarray opens a lazy dataset's file again by its name, after closing or pickling it."""
    import netCDF4

    if stamp(path) != first_stamp:
        raise InputError(f"{path}: the result has been replaced since it was loaded; load it again")
    file = netCDF4.Dataset(path, mode)
    for variable in file.variables.values():
        if variable.ndim and (chunk := variable.chunking()) != "contiguous":
            variable.set_var_chunk_cache(cache_bytes(chunk))
    return file


def cache_bytes(chunk: list[int]) -> int:
    """Room for two chunks. The library's default would keep 64 MB of every variable."""
    return 2 * 8 * math.prod(chunk)


def is_large(data: "xarray.Dataset") -> bool:
    return sum(data.variables[name].nbytes for name in data.data_vars) > SMALL_BYTES


def cell_indices(data: "xarray.Dataset") -> np.ndarray:
    """A row for each cell that `where` left in, in the order of the experiment's cells."""
    return np.argwhere(data.variables["sampler"].to_numpy() != "")


def verify(data: "xarray.Dataset") -> None:
    """Read a lazily opened result through, so that its checksums are tested."""
    with reading(Path(data.encoding["source"])), ExitStack() as if_damaged:
        if_damaged.callback(data.close)
        indices = cell_indices(data)
        swept = indices.shape[1]
        for variable in (data.variables[name] for name in data.data_vars):
            if chunk := variable.encoding.get("chunksizes"):
                corners = (indices // chunk[:swept] * chunk[:swept]).tolist()
                rest = [range(0, *ends) for ends in zip(variable.shape, chunk, strict=True)][swept:]
                for corner, *inner in itertools.product(set(map(tuple, corners)), *rest):
                    variable[(*corner, *inner)].load()
        if_damaged.pop_all()


def stray_coordinate(data: "xarray.Dataset", sweep: "Design | dict[str, list[Any]]") -> str | None:
    """A swept name whose values in the dataset are not those of the sweep, if there is one."""
    for name, values in (
        sweep if isinstance(sweep, dict) else sweep.coordinates | sweep.cases
    ).items():
        found = data.variables[name].to_numpy().tolist() if name in data.coords else None
        if found != values and not _nearly(found, values):
            return name
    return None


def _nearly(found: Any, values: list[Any]) -> bool:
    """The last digit of a logarithmic range may differ between processors."""
    both = np.asarray(found), np.asarray(values)
    alike = both[0].shape == both[1].shape and both[0].dtype == both[1].dtype == float
    return alike and np.allclose(*both, rtol=1e-12, atol=0)


def listed(data: "xarray.Dataset", kind: str) -> list[dict[str, Any]]:
    """The entries of the attribute "failures", "warnings" or "undefined"."""
    return json.loads(data.attrs.get(kind, "[]"))


def stored_experiment(data: "xarray.Dataset") -> "Experiment":
    """The experiment of a result, with its text and the folder in which its paths start."""
    from hdlss_sim.experiment.schema import Experiment

    folder = Path(
        data.encoding.get(FOLDER) or data.attrs.get(FOLDER, "")
    )  # format 1 has the latter
    stored, text = data.attrs["experiment"], data.attrs.get("experiment_text", "")
    return Experiment.from_json(stored, folder=folder if folder.is_dir() else None, text=text)
