"""Arrays and DataFrames, read as matrices that remember their labels."""

import warnings
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hdlss_sim.errors import InputError
from hdlss_sim.methods.inputs import Array, as_matrix
from hdlss_sim.methods.labels import check_rows, row_labels, shown
from hdlss_sim.methods.span import Span, coarseness, span_of

MOST_INDICATOR_ENTRIES = 2**28


class Header(NamedTuple):
    """The columns as they were given, and by position the levels of those that hold groups."""

    width: int
    labels: pd.Index | None
    levels: dict[int, pd.Index]

    @property
    def names(self) -> pd.Index:
        return pd.RangeIndex(self.width) if self.labels is None else self.labels

    @property
    def variables(self) -> pd.Index:
        """The names, with `column_level` for each indicator, as in `pandas.get_dummies`."""
        return pd.Index(list(self._expanded())) if self.levels else self.names

    @property
    def target(self) -> pd.Index | int:
        """What `aligned` needs to know of the variables."""
        return self.width if self.labels is None and not self.levels else self.variables

    def _expanded(self) -> Iterator[Hashable]:
        for place, name in enumerate(self.names):
            levels = self.levels.get(place)
            yield from [name] if levels is None else (f"{name}_{level}" for level in levels)


class Variables(NamedTuple):
    """An argument as a finite matrix, with a row per observation and a column per variable."""

    name: str
    values: Array
    rows: pd.Index | None
    columns: Header

    def span(self, *, center: bool = True) -> Span:
        return span_of(self.values, center=center, magnitude=coarseness(self.values))


class Groups(NamedTuple):
    """An argument as each row's group number, with the groups' labels in order."""

    name: str
    values: np.ndarray
    rows: pd.Index | None
    levels: list[Any]


def read(data: Any, name: str, *, like: Header | None = None, groups: bool = True) -> Variables:
    """`data` as variables. A column of categories or text becomes an indicator for each level.

    With `like`, the columns must be those of an earlier reading. Without `groups`, they must all
    hold numbers.
    """
    frame = as_frame(data)
    if frame is None and like is not None and like.levels:
        frame = pd.DataFrame(as_matrix(data, name))
    rows, labels = None, None
    if frame is None:
        values, levels = as_matrix(data, name), {}
        width = values.shape[1]
    else:
        width = frame.shape[1]
        if _is_labelled(data):
            rows, labels = frame.index, frame.columns
    if isinstance(names := getattr(data, "columns", None), list) and {*map(type, names)} == {str}:
        labels = pd.Index(names)  # Polars names its columns, but not its rows
    if like is not None:
        _check_columns(name, width, labels, like)
    if frame is not None:
        levels = _levels(frame, name, like, groups)
        values = _numbers(frame, name, levels)
    return Variables(name, values, rows, Header(width, labels, levels))


def read_together(**named: Any) -> list[Variables]:
    """Arguments that hold the same observations."""
    found = [read(data, name) for name, data in named.items()]
    check_rows(*found)
    return found


def read_groups(labels: Any, name: str) -> Groups:
    """One label for each row, as groups."""
    column = as_frame(labels) if _is_labelled(labels) else np.asarray(labels, dtype=object)
    if column is None or column.ndim == 0 or column.shape[1:] not in [(), (1,)]:
        raise InputError(f"{name} must be one label per row, but has shape {np.shape(labels)}.")
    rows = row_labels(column)
    series = column.iloc[:, 0] if isinstance(column, pd.DataFrame) else column.ravel()
    codes, levels = pd.factorize(series, sort=True)
    codes[np.ma.getmask(labels).ravel() if np.ma.is_masked(labels) else []] = -1
    if (codes < 0).any():
        row = codes.argmin() if rows is None else rows[codes.argmin()]
        raise InputError(
            f"{name} has a missing label (NaN) in row {shown(row)}. Drop or label that row."
        )
    return Groups(name, codes, rows, list(levels))


def as_frame(data: Any) -> pd.DataFrame | None:
    """`data` as a DataFrame if it has labels, categories or objects; None for plain numbers."""
    if isinstance(data, pd.DataFrame):
        return data
    if _is_labelled(data):
        return pd.DataFrame(data if isinstance(data, pd.Series) else data.to_pandas())
    if isinstance(data, pd.Index | pd.api.extensions.ExtensionArray):
        return pd.DataFrame(pd.Series(data))
    try:
        array = np.asarray(data)
    except ValueError:  # rows of unequal length, which as_matrix reports
        return None
    if array.dtype.kind in "OUS" and array.ndim in (1, 2):
        return pd.DataFrame(np.asarray(data, dtype=object), dtype=object)
    return None


def _is_labelled(data: Any) -> bool:
    """Whether it is a Series, a DataFrame, or one of xarray's arrays of that shape."""
    return isinstance(data, pd.Series | pd.DataFrame) or len(getattr(data, "dims", ())) in (1, 2)


def _check_columns(name: str, width: int, labels: pd.Index | None, like: Header) -> None:
    problem = f"it has {width}"
    if width == like.width:
        if width == 1 or labels is None or like.labels is None or labels.equals(like.labels):
            return
        place = int(np.argmax([a != b for a, b in zip(labels, like.labels, strict=True)]))
        problem = f"it has {shown(labels[place])} in the place of {shown(like.labels[place])}"
    raise InputError(
        f"{name} must have the {like.width} columns that it had in fit, in that order, but "
        f"{problem}."
    )


def _levels(
    frame: pd.DataFrame, name: str, like: Header | None, groups: bool
) -> dict[int, pd.Index]:
    """The levels of each column that holds groups."""
    kinds = [dtype.kind for dtype in frame.dtypes.to_numpy()]
    places = [place for place, kind in enumerate(kinds) if kind not in "biuf"]
    levels = {} if like is None else like.levels
    if not places:
        return levels
    dtypes = frame.dtypes.to_numpy()
    for place, entries in zip(places, frame.iloc[:, places].to_numpy(object).T, strict=True):
        where = f"Column {shown(frame.columns[place])} of {name}"
        categorical = isinstance(dtypes[place], pd.CategoricalDtype)
        if kinds[place] in "cmM":
            raise InputError(f"{where} must hold real numbers, not {dtypes[place]}.")
        if place in levels or not (categorical or any(isinstance(e, str) for e in entries)):
            continue
        if like is not None or not groups:
            raise InputError(
                f"{where} holds {'categories' if categorical else 'text'}, but must hold numbers. "
                "Drop it, or convert it with pd.to_numeric."
            )
        levels[place] = dtypes[place].categories if categorical else _text_levels(entries, where)
    if len(frame) * sum(map(len, levels.values())) > MOST_INDICATOR_ENTRIES:
        raise InputError(f"The categories of {name} have too many levels to expand. Merge some.")
    return levels


def _text_levels(entries: np.ndarray, where: str) -> pd.Index:
    """The distinct texts, unless they look like measurements or the names of the rows."""
    levels = pd.Index(pd.factorize(entries, sort=True)[1], dtype=object)
    numbers = pd.to_numeric(levels.astype(str).str.replace(",", "."), errors="coerce").dropna()
    mend = "Convert it with pd.to_numeric if it holds numbers, or astype('category') if groups."
    examples = ", ".join(map(shown, [*levels[:2], *levels[2:][-1:]]))
    if 2 * len(levels) > len(entries) or (numbers % 1 != 0).any():
        raise InputError(f"{where} is text that does not look like groups: {examples}. {mend}")
    if len(numbers):
        warnings.warn(
            f"{where} is text ({examples}), so it is read as groups. {mend}", stacklevel=5
        )
    return levels


def _numbers(frame: pd.DataFrame, name: str, levels: dict[int, pd.Index]) -> Array:
    """The frame's numbers, with indicators in the place of each column of groups."""
    plain = frame
    if levels:
        plain = frame.iloc[:, [place for place in range(frame.shape[1]) if place not in levels]]
    values = np.empty(plain.shape)
    if plain.shape[1] or not levels:
        values = plain.to_numpy()
        if values.dtype == object:  # pd.NA has no float
            values = np.where(pd.isna(values), np.nan, values)
        values = as_matrix(values, name, (plain.index, plain.columns))
    pieces, start = [], 0
    for done, (place, known) in enumerate(levels.items()):
        pieces += [values[:, start : place - done], _indicators(frame.iloc[:, place], known, name)]
        start = place - done
    return np.hstack([*pieces, values[:, start:]]) if levels else values


def _indicators(column: pd.Series, levels: pd.Index, name: str) -> Array:
    codes = levels.get_indexer(column.to_numpy(object))
    if (codes < 0).any():
        entry, row = column.iloc[codes.argmin()], column.index[codes.argmin()]
        where = f"in row {shown(row)}, column {shown(column.name)}"
        if pd.isna(entry):
            raise InputError(f"{name} has a missing value (NaN) {where}. Drop or label that row.")
        raise InputError(
            f"{name} has the group {shown(entry)} {where}, which it did not have in fit. Convert "
            "the column with astype('category') before you split the rows."
        )
    return (codes[:, None] == np.arange(len(levels))).astype(np.float64)
