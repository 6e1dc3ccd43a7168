"""Breaking labels into lines. Matplotlib's own wrapping would break inside mathematics."""

import matplotlib as mpl
from matplotlib.font_manager import FontProperties

from hdlss_sim.report.text.markup import lines_of


def points(setting: str) -> float:
    """The size of the font that a setting such as "legend.fontsize" names."""
    return FontProperties(size=mpl.rcParams[setting]).get_size_in_points()  # type: ignore[index]


def em(setting: str) -> float:
    """The points in one em of `printed_width`. Most fonts are wider than our own."""
    return points(setting) * (0.92 if mpl.rcParams["font.family"][0] == "STIXGeneral" else 1.25)


def wrapped(label: str, setting: str, room: float) -> str:
    """A label for Matplotlib, in lines of at most `room` points."""
    return "\n".join(lines_of(label, room / em(setting)))
