"""What each kind of figure returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from hdlss_sim.report.arrangement import Facets
from hdlss_sim.report.figures.drawing.plot import Panel, Plot

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Content:
    """An overview stands in for a figure that would have too many panels, and has its own axes."""

    plot: Plot
    numbers: pd.DataFrame
    caption: str
    is_overview: bool = False


def plot_of(facets: Facets, panels: list[Panel], **rest: Any) -> Plot:
    """Each panel in the place of its facet."""
    placed = [
        replace(panel, row=facet.row, column=facet.column, title=facet.title)
        for facet, panel in zip(facets.panels, panels, strict=True)
    ]
    return Plot(placed, row_titles=facets.row_titles, column_titles=facets.column_titles, **rest)
