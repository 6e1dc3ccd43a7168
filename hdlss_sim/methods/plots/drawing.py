"""Colours, axes and plain-text labels for the plots."""

from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from hdlss_sim.methods.frames import read

# Okabe and Ito's colours, which stay distinct under colour blindness.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
GREY = "#B8B8B8"
# Users' labels are shown as written, never read as TeX.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (7, 4.5)) -> Axes:
    return plt.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def as_table(values: Any, name: str) -> pd.DataFrame:
    """A finite numeric table from a DataFrame, a dict of columns or an array."""
    if isinstance(values, dict | pd.Series):
        values = pd.DataFrame(values)
    given = read(values, name, groups=False)
    return pd.DataFrame(given.values, index=given.rows, columns=given.columns.labels)


def texts(labels: Iterable[Any]) -> list[str]:
    return [f"{label:.12g}" if isinstance(label, float) else str(label) for label in labels]


def column_texts(table: pd.DataFrame) -> list[str]:
    prefix = "" if table.columns.name is None else f"{table.columns.name} = "
    return [prefix + text for text in texts(table.columns)]


def add_legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[str], **options: Any) -> None:
    # Matplotlib would hide labels that start with an underscore, so they are set afterwards.
    legend = ax.legend(handles, ["label"] * len(handles), fontsize="small", **options)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **PLAIN)
