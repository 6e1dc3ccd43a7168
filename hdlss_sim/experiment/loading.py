"""From a path, a shipped name or a dict to a validated Experiment."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hdlss_sim.errors import InputError, located, suggestion
from hdlss_sim.experiment import slips
from hdlss_sim.experiment.parameters import SIZES
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.models import MODELS

Source = str | os.PathLike[str] | Mapping[str, Any] | Experiment

MAX_BYTES = 2_000_000
MAX_NESTING = 12

_COUNTS = {"seed", "replications", "count", "bins", *SIZES} | {
    name
    for model in MODELS.values()
    for name, parameter in model.parameters.items()
    if parameter.kind == "whole"
}


def shipped_experiments() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    # A wheel carries the folder inside the package; a checkout has it beside.
    files = [*package.glob("experiments/*.toml")] or package.parent.glob("experiments/*.toml")
    return {path.stem: path for path in sorted(files)}


def load_experiment(source: Source, settings: Iterable[str] = ()) -> Experiment:
    """Read and validate an experiment, without running it or any code that it names.

    Parameters
    ----------
    source
        The path of a TOML file, the name of a shipped experiment, a dict with the file's tables,
        or an Experiment.
    settings
        Overrides of the form "KEY=VALUE", with dotted keys, as in "model.n=50".

    Returns
    -------
    The Experiment. Input that cannot be used raises InputError, with the key and the mend.

    Examples
    --------
    >>> import hdlss_sim
    >>> hdlss_sim.load_experiment("spiked_sweep", ["replications=50"]).replications
    50
    """
    settings = list(settings)
    origin, folder, text = "the experiment", None, ""
    if isinstance(source, Experiment):
        if not settings:
            return source
        origin, folder, text = source.origin, source.folder, source.text
        source = source.to_dict()
    elif not isinstance(source, Mapping):
        path = _find(os.fspath(source))
        origin, folder = os.fspath(source), path.resolve().parent
        with located(origin):
            text = _read(path)
            source = _parse(text)
            slips.refuse_misread_numbers(text, _COUNTS)
    with located(origin):
        data = _plain(source, 0)
        slips.refuse_control_characters(data)
    typed = [*data["let"]] if isinstance(data.get("let"), dict) else []
    for setting in settings:
        with located(f"--set {setting}"):
            _override(data, setting)
            slips.refuse_control_characters(data)
    for name in data["let"] if isinstance(data.get("let"), dict) else ():
        if name not in typed and re.findall(r"\w+", repr(data)).count(name) == 1:
            raise InputError(f"--set let.{name}: nothing uses this name. {suggestion(name, typed)}")
    return Experiment.from_dict(data, origin=origin, folder=folder, text=text)


def _find(name: str) -> Path:
    if os.path.isfile(name):  # noqa: PTH113 - unlike Path.is_file, it takes any text
        return Path(name)
    shipped = shipped_experiments()
    if name in shipped:
        return shipped[name]
    raise InputError(
        f"{name}: no such file or shipped experiment. {suggestion(Path(name).stem, shipped)}"
    )


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"the file is larger than the limit of {MAX_BYTES:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text; save it with the encoding UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}") from None


def _parse(text: str) -> dict[str, Any]:
    if re.search(rf"^[ \t\[]*(?:[\w-]+\.){{{MAX_NESTING}}}", text, re.MULTILINE):
        raise InputError(f"a key is nested more than {MAX_NESTING} deep")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"a value is nested more than {MAX_NESTING} deep") from None
    except ValueError as error:
        raise InputError(slips.explanation(text, error)) from None


def _plain(value: Any, depth: int) -> Any:
    """A copy in the types that TOML has, so that dicts may hold tuples, ranges and arrays."""
    if depth > MAX_NESTING:
        raise InputError(f"a value is nested more than {MAX_NESTING} deep")
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item, depth + 1) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _override(data: dict[str, Any], setting: str) -> None:
    key, equals, text = setting.partition("=")
    *tables, last = parts = [part.strip() for part in key.split(".")]
    if not equals or not all(parts) or len(parts) > MAX_NESTING:
        raise InputError("write KEY=VALUE, as in model.n=50")
    if text.strip() in ("TRUE", "FALSE"):  # as R spells them
        text = text.lower()
    try:
        value = _plain(_parse(f"value = {text}")["value"], 0)
    except InputError:
        if text.lstrip().startswith(("[", "{")):
            raise
        value = text.strip()  # the shell has removed the quotation marks of a text or formula
    else:
        slips.refuse_misread_numbers(f"{last} = {text}", _COUNTS)
    if last in ("title", "description") and not isinstance(value, str):
        value = text.strip()
    table = data
    for name in tables:
        table = table.setdefault(name, {})
        if not isinstance(table, dict):
            raise InputError(f"'{name}' is a value, not a table")
    if isinstance(table.get(last), bool):
        slips.refuse_text_as_flag(value, flag=True)
    table[last] = value
    # Fixing a swept parameter, or sweeping a fixed one, replaces its other form.
    other = data.get({"model": "sweep", "sweep": "model"}.get(".".join(tables), ""))
    cases = value if last == "cases" and isinstance(value, list) else []
    for name in (last, *(key for case in cases if isinstance(case, dict) for key in case)):
        if isinstance(other, dict):
            other.pop(name, None)
