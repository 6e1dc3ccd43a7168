"""The kinds of figure. Each is one function, registered in KINDS."""

from dataclasses import replace

from hdlss_sim.experiment.report_schema import Figure
from hdlss_sim.report.estimation import Study
from hdlss_sim.report.figures.boxes import box_figure
from hdlss_sim.report.figures.content import Content
from hdlss_sim.report.figures.curves import curve_figure
from hdlss_sim.report.figures.maps import phase_figure
from hdlss_sim.report.figures.samples import (
    ecdf_figure,
    histogram_figure,
    qq_figure,
    scatter_figure,
    scree_figure,
)
from hdlss_sim.report.quantities import placed_cells
from hdlss_sim.report.text.captions import remarks
from hdlss_sim.report.text.markup import for_figure
from hdlss_sim.report.text.naming import sentence

KINDS = {
    "qq": qq_figure,
    "histogram": histogram_figure,
    "spectrum": histogram_figure,
    "ecdf": ecdf_figure,
    "box": box_figure,
    "scatter": scatter_figure,
    "scree": scree_figure,
    "convergence": curve_figure,
    "curve": curve_figure,
    "power": curve_figure,
    "phase": phase_figure,
}


def content_of(study: Study, figure: Figure) -> Content:
    """The figure's panels, numbers and caption, with the user's own labels and limits."""
    cells = placed_cells(figure, study.experiment)
    content = KINDS[figure.kind](study, figure, cells)
    own = {key: getattr(figure, key) for key in ("xlabel", "ylabel", "xlim", "ylim")}
    own = {key: it for key, it in own.items() if it is not None and not content.is_overview}
    more = remarks(study.data, study.experiment, figure, cells)
    caption = sentence(for_figure(figure.caption), content.caption, more)
    return replace(content, plot=replace(content.plot, title=figure.title, **own), caption=caption)
