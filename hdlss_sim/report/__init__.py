"""Figures, tables and the page. Matplotlib is loaded only by what draws."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hdlss_sim.report.figures.drawing.curves import error_curve as error_curve
    from hdlss_sim.report.figures.drawing.histogram import histogram as histogram
    from hdlss_sim.report.figures.drawing.phase import phase_map as phase_map
    from hdlss_sim.report.figures.drawing.qq import qq_envelope as qq_envelope
    from hdlss_sim.report.figures.drawing.scree import scree_plot as scree_plot
    from hdlss_sim.report.on_request import figure as figure
    from hdlss_sim.report.on_request import table as table
    from hdlss_sim.report.pages.index import write_index as write_index
    from hdlss_sim.report.pages.verdicts import verdict_table as verdict_table
    from hdlss_sim.report.tables.csv_file import write_csv as write_csv
    from hdlss_sim.report.validation import validate as validate
    from hdlss_sim.report.writing import Written as Written
    from hdlss_sim.report.writing import write_report as write_report

_HOMES = {
    "Written": "writing",
    "error_curve": "figures.drawing.curves",
    "figure": "on_request",
    "histogram": "figures.drawing.histogram",
    "phase_map": "figures.drawing.phase",
    "qq_envelope": "figures.drawing.qq",
    "scree_plot": "figures.drawing.scree",
    "table": "on_request",
    "validate": "validation",
    "verdict_table": "pages.verdicts",
    "write_csv": "tables.csv_file",
    "write_index": "pages.index",
    "write_report": "writing",
}
_FOR_STUDY = ("validate", "verdict_table", "write_csv")  # no user needs these
__all__ = [name for name in _HOMES if name not in _FOR_STUDY]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
