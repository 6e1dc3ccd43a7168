"""What the labels of a DataFrame's rows and columns say about which entries belong together.

The labels 0, 1, 2, ... in order are pandas' default, so they may mean no more than positions. They
contradict only the same numbers in another order.
"""

import itertools
from typing import Protocol

import numpy as np
import pandas as pd

from hdlss_sim.errors import InputError, suggestion
from hdlss_sim.methods.inputs import Array


class Observed(Protocol):
    """An argument with an entry for each observation. `rows` is None if they have no labels."""

    @property
    def name(self) -> str: ...
    @property
    def values(self) -> np.ndarray: ...
    @property
    def rows(self) -> pd.Index | None: ...


def row_labels(data: object) -> pd.Index | None:
    return data.index if isinstance(data, pd.Series | pd.DataFrame) else None


def check_rows(*arguments: Observed) -> None:
    """Refuse arguments whose rows are not the same observations in the same order.

    They are not reordered: a shuffled index is as often left over as it is meant.
    """
    if len({len(argument.values) for argument in arguments}) > 1:
        counts = " and ".join(f"{each.name} has {len(each.values)}" for each in arguments)
        raise InputError(f"The numbers of rows differ: {counts}. Give one row per observation.")
    labelled = [(each.name, each.rows) for each in arguments if each.rows is not None]
    for place, (name, rows) in enumerate(labelled):
        for earlier, reference in labelled[:place]:
            if _contradict(reference, rows):
                row = int(np.argmax(_texts(reference) != _texts(rows)))
                raise InputError(
                    f"The rows of {earlier} and {name} are labelled differently: in position {row} "
                    f"{earlier} has {shown(reference[row])} and {name} has {shown(rows[row])}. To "
                    f"match them by label, pass {name}.loc[{earlier}.index]; to match them by "
                    f"position, pass {name}.set_axis({earlier}.index)."
                )


def aligned(values: Array, labels: pd.Index | None, to: pd.Index | int, what: str) -> Array:
    """`values` with its rows, which have `labels`, in the order of `to`; zero for those left out.

    `to` is a count if the other side has no labels. Without labels on both sides, rows are taken in
    their order, and the caller checks their number. `what` names the two sides in a message.
    """
    known = pd.RangeIndex(to) if isinstance(to, int) else to
    if labels is None or labels.equals(known):
        return values
    if _is_default(labels) or (isinstance(to, int) and len(labels) == to):
        if _contradict(labels, known):
            raise InputError(
                f"Cannot tell whether to match {what} by label or by position, as one side has the "
                "numbers 0, 1, ... in another order. Name both sides, or pass arrays."
            )
        return values
    names, wanted = _texts(labels), _texts(known)
    if _is_default(known) and len(labels) == len(known) and not _contradict(labels, known):
        return values
    if not (names.is_unique and wanted.is_unique):
        raise InputError(f"Cannot match {what}: some labels occur twice. Give each its own.")
    places = wanted.get_indexer(names)
    if (places < 0).any():
        name = names[places.argmin()]
        raise InputError(f"Cannot match {what}: {name!r} is unknown. {suggestion(name, wanted)}")
    result = np.zeros((len(known), values.shape[1]))
    result[places] = values
    return result


def shown(label: object) -> str:
    """A label as it would be typed."""
    return repr(label.item() if isinstance(label, np.generic) else label)


def _contradict(first: pd.Index, second: pd.Index) -> bool:
    """Whether some label is on both sides, although the sides differ."""
    if max(first.nlevels, second.nlevels) > 1 and not _texts(first).isin(_texts(second)).any():
        return _levels_contradict(first, second)
    if first.equals(second) or (one := _texts(first)).equals(other := _texts(second)):
        return False
    if _is_default(first) or _is_default(second):
        return set(one) == set(other)
    return bool(one.isin(other).any())


def _levels_contradict(first: pd.Index, second: pd.Index) -> bool:
    """One level of an index may hold the labels of the other index, or of one of its levels."""
    levels = (map(it.get_level_values, range(it.nlevels)) for it in (first, second))
    pairs = [*itertools.product(*levels)]
    at_odds = [(a, b) for a, b in pairs if _contradict(a, b)]
    if any(a.is_unique and b.is_unique for a, b in at_odds):
        return True
    agree = any(_texts(a).equals(_texts(b)) for a, b in pairs)
    return not agree and any({*_texts(a)} == {*_texts(b)} for a, b in at_odds)


def _is_default(labels: pd.Index) -> bool:
    return labels.equals(pd.RangeIndex(len(labels)))


def _texts(labels: pd.Index) -> pd.Index:
    """The labels as text, in which 7, 7.0 and "7" are the same, as they are in a file."""
    return pd.Index([str(label).removesuffix(".0") for label in labels], dtype=object)
