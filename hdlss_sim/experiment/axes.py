"""The values of one swept name, from a list or a range, and how they are written."""

import math
import re
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np

from hdlss_sim.errors import InputError, suggestion
from hdlss_sim.formulas import rounding
from hdlss_sim.formulas.evaluation import number, parse

Scalar = float | bool | str

MAX_CELLS = 1_000_000
_RANGE_KEYS = ("from", "to", "count", "step", "scale")


def axis_values(given: Any, *, whole: bool) -> list[Any]:
    """The values as typed. A range of a `whole` parameter is rounded to whole numbers."""
    if isinstance(given, dict):
        values = _range(given, whole)
    else:
        values = given if isinstance(given, list) else [given]
    if not values:
        raise InputError("the list is empty; give at least one value")
    require_alike(values)
    value, times = Counter(map(stored, values)).most_common(1)[0]
    if times > 1:
        mend = "lower its count" if isinstance(given, dict) else "remove the duplicate"
        hint = "" if isinstance(value, str | dict) else " (decimals take a point, not a comma)"
        raise InputError(f"the value {shown(value)} appears {times} times; {mend}{hint}")
    return values


def unquoted(name: str, given: Any) -> Any:
    """An entry of [sweep], with quoted numbers such as "100" and "1/3" read as numbers."""
    if name == "cases" and isinstance(given, list) and all(type(it) is dict for it in given):
        keys = {key for case in given for key in case}
        columns = {k: iter(unquoted(k, [case[k] for case in given if k in case])) for k in keys}
        return [{key: next(columns[key]) for key in case} for case in given]
    if name in ("label", "where", "cases", "row_scale"):
        return given
    with suppress(InputError):  # one text that is no number keeps the whole list as it is
        if isinstance(given, dict):
            return {key: it if key == "scale" else _number(it) for key, it in given.items()}
        return [*map(_number, given)] if isinstance(given, list) else _number(given)
    return given


def _number(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if parse(value).names - {"pi"} or re.search(r"\d-\d|True|False", value):  # "1-2" names a group
        raise InputError("this is text")
    return number(value, {})


def require_alike(values: list[Any]) -> None:
    for value in values:
        if not isinstance(value, str | bool | list) and not is_number(value):
            raise InputError(f"{value!r:.60} is not a finite number, a text, a list, true or false")
    if len({float if is_number(value) else type(value) for value in values}) > 1:
        raise InputError("the values must be all numbers, all text, all lists, or true and false")


def stored(value: Any) -> Scalar:
    """A swept value as its coordinate holds it. A list becomes text."""
    if isinstance(value, list):
        return shown(value)
    return value if isinstance(value, str | bool) else float(value)


def shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(shown, value))}]"
    if not is_number(value):
        return str(value).lower() if isinstance(value, bool) else str(value)
    short = f"{value:g}"
    if float(short) != value:
        return f"{value:.13g}"
    return short.replace("e+0", "e").replace("e+", "e")


def label(values: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {shown(it)}" for name, it in values.items()) or "the only cell"


def in_cell(swept: dict[str, Scalar]) -> str:
    """The end of a message about one cell."""
    return f" (in the cell {label(swept)})" if swept else ""


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e308


def is_undefined(value: Any) -> bool:
    """A name under [let] is NaN in a cell where its formula gives no number."""
    return isinstance(value, float) and math.isnan(value)


def _range(given: dict[str, Any], whole: bool) -> list[Any]:
    for key, value in given.items():
        if key not in _RANGE_KEYS:
            raise InputError(f"unknown key '{key}'. {suggestion(str(key), _RANGE_KEYS)}")
        if key != "scale" and not is_number(value):
            raise InputError(f"'{key}' must be a finite number, not {value!r:.60}")
    if not {"from", "to"} <= given.keys() or ("count" in given) == ("step" in given):
        raise InputError("a range needs 'from', 'to', and either 'count' or 'step'")
    start, stop, scale = float(given["from"]), float(given["to"]), given.get("scale", "linear")
    if scale not in ("linear", "log"):
        raise InputError(f'scale must be "linear" or "log", not {scale!r:.60}')
    if scale == "log" and (min(start, stop) <= 0 or "step" in given):
        raise InputError("a log range needs 'from' and 'to' above 0, and a 'count'")
    count = given["count"] if "count" in given else (stop - start) / (given["step"] or math.nan) + 1
    if count > MAX_CELLS:
        raise InputError(f"{count:,.0f} values are more than the limit of {MAX_CELLS:,} cells")
    if not count >= 1 or abs(count - round(count)) > 1e-9 * count or (count == 1 and start != stop):
        raise InputError("'count' (2 or more) or 'step' must lead from 'from' to 'to' exactly")
    if scale == "log":
        exponents = np.linspace(rounding.log10(start), rounding.log10(stop), round(count))
        grid = np.array([start, *(rounding.power(10.0, it) for it in exponents[1:-1]), stop])
        grid = grid[: round(count)]
    else:
        grid = np.linspace(start, stop, round(count))
        grid[np.abs(grid) < 1e-14 * max(abs(start), abs(stop))] = 0
    # Rounded, so that .sel(alpha=0.3) finds the value that 0.1 + 0.2 was meant to be.
    values = [float(f"{value:.13g}") for value in grid]
    counting = type(given["from"]) is int and all(value.is_integer() for value in values)
    return [round(value) for value in values] if whole or counting else values
