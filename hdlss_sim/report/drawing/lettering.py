"""Measuring and wrapping labels, so that a figure is laid out without being drawn first."""

import re
from functools import cache, lru_cache

import matplotlib as mpl
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.cbook import is_math_text
from matplotlib.font_manager import FontProperties

from hdlss_sim.report.text.markup import for_figure

LINE = 1.3  # the height of a line, in font sizes
_DPI = 288
_WORD = re.compile(r"(?:\\\$|\$[^$]*\$|[^ ]){1,24} *")


def points(setting: str) -> float:
    """The size of the font that a setting such as "legend.fontsize" names."""
    return FontProperties(size=mpl.rcParams[setting]).get_size_in_points()  # type: ignore[index]


def width(text: str, size: float) -> float:
    """The width in points of the longest line of a text that is ready for Matplotlib."""
    font = FontProperties(size=size)
    return max(_line_width(line, font) for line in text.split("\n"))


def spacing(text: str) -> float:
    """From one line of this text to the next, in font sizes."""
    return 1.75 if r"\frac" in text or r"\sum" in text else 1.15


def height(text: str, size: float) -> float:
    return (text.count("\n") + 1) * size * (spacing(text) + LINE - 1.15) if text else 0.0


def wrapped(label: str, size: float, room: float) -> str:
    """A label ready for Matplotlib, broken into lines of at most `room` points.

    It breaks after commas where it can, and never inside mathematics.
    """
    text = for_figure(label)
    if not text or width(text, size) <= room:
        return text
    lines = [""]
    for clause in _clauses(text):
        whole = width(clause.rstrip(), size) <= room and len(clause) < 32
        for word in [clause] if whole else _WORD.findall(clause):
            if lines[-1] and width(lines[-1] + word.rstrip(), size) > room:
                lines.append("")
            lines[-1] += word
    return "\n".join(line.rstrip() for line in lines)


def _clauses(text: str) -> list[str]:
    clauses = [""]
    for word in _WORD.findall(text):
        clauses[-1] += word
        if word.endswith((", ", "; ")):
            clauses.append("")
    return [clause for clause in clauses if clause]


@cache
def renderer(dpi: float) -> RendererAgg:
    """For measuring only."""
    return RendererAgg(1, 1, dpi)


@lru_cache(maxsize=4096)
def _line_width(line: str, font: FontProperties) -> float:
    math = is_math_text(line)
    shown = line if math else line.replace(r"\$", "$")
    return renderer(_DPI).get_text_width_height_descent(shown, font, math)[0] * 72 / _DPI
