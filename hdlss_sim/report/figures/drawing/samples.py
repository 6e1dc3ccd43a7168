"""Box plots, empirical distribution functions and scatter plots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba

from hdlss_sim.formulas.distributions.protocol import Distribution
from hdlss_sim.report.figures.drawing.curves import padded
from hdlss_sim.report.figures.drawing.lettering import em
from hdlss_sim.report.figures.drawing.plot import in_legend
from hdlss_sim.report.figures.drawing.qq import drawn_ranks
from hdlss_sim.report.figures.drawing.style import BAND, COMPARISON, SAMPLE, line_style
from hdlss_sim.report.figures.drawing.ticks import fit_ticks
from hdlss_sim.report.text.markup import printed_width

_THEORY_MARKERS = "x+1*"


class Look(NamedTuple):
    """How one sample is drawn. Alone it has no `style`; overlaid, that numbers its colour.

    `laws` names its law and its second law. They take its colour if they are its `own`.
    """

    label: str = "sample"
    laws: Sequence[str] = ()
    style: int | None = None
    own: bool = False

    @property
    def colour(self) -> str:
        return BAND if self.style is None else line_style(self.style)["color"]

    def draw_laws(self, ax: Axes, curves: Sequence[tuple[np.ndarray, np.ndarray]]) -> None:
        first: dict[str, Any] = {"color": SAMPLE if self.style is None else "black", "ls": "-"}
        for curve, name, style in zip(curves, self.laws, (first, COMPARISON), strict=False):
            own: dict[str, Any] = {"color": self.colour} if self.own else {}
            ax.plot([], [], lw=1, zorder=2.6, label=in_legend(name), **style)  # for the legend
            ax.plot(*curve, lw=1, zorder=2.6, **style | own)


@dataclass(frozen=True)
class Box:
    """`five` are the whisker, quartiles and whisker, from below. `theory` is by label."""

    five: np.ndarray
    beyond: np.ndarray
    slot: int
    style: int
    label: str
    theory: Mapping[str, float]


def box_of(
    values: np.ndarray, slot: int, style: int, label: str, theory: Mapping[str, float]
) -> Box:
    """Tukey's box. Of many values beyond a whisker, the furthest and an even spread are kept."""
    ordered = np.sort(values) if len(values) else np.full(1, np.nan)
    lower, median, upper = np.quantile(ordered, [0.25, 0.5, 0.75])
    below, above = ordered < lower - 1.5 * (upper - lower), ordered > upper + 1.5 * (upper - lower)
    inside = ordered[~below & ~above]
    beyond = [it[drawn_ranks(len(it), 6) - 1] for it in (ordered[below], ordered[above])]
    five = np.array([min(inside[0], lower), lower, median, upper, max(inside[-1], upper)])
    return Box(five, np.concatenate(beyond), slot, style, label, theory)


def draw_boxes(
    ax: Axes, boxes: Sequence[Box], ticks: Sequence[str], abreast: int, scale: str
) -> None:
    """Each slot has room for `abreast` boxes, in the order of their styles."""
    ax.set_yscale(scale)
    fit_ticks(ax, "y")
    step = (0.8 if abreast > 1 else 0.6) / abreast
    labels = [*{label: None for box in boxes for label in box.theory}]
    for style in sorted({box.style for box in boxes}):
        own, colour = [box for box in boxes if box.style == style], line_style(style)["color"]
        x = np.array([box.slot for box in own]) + step * (style % abreast - (abreast - 1) / 2)
        least, lower, median, upper, most = np.array([box.five for box in own]).T
        left, right = x - 0.42 * step, x + 0.42 * step
        corners = np.array([[left, lower], [right, lower], [right, upper], [left, upper]])
        name = in_legend(own[0].label) if abreast > 1 else ""
        fill = {"facecolors": [to_rgba(colour, 0.15 + 0.25 * (style % 3))], "edgecolors": colour}
        ax.add_collection(
            PolyCollection([*corners.transpose(2, 0, 1)], lw=0.6, zorder=3, label=name, **fill)
        )
        ax.vlines([*x, *x], [*least, *upper], [*lower, *most], color=colour, lw=0.6)
        ax.hlines(median, left, right, color=colour, lw=1.2, zorder=3)
        dots = (
            np.repeat(x, [len(box.beyond) for box in own]),
            np.concatenate([it.beyond for it in own]),
        )
        ax.plot(*dots, "o", color=colour, ms=1.2, mew=0)
        for place, label in enumerate(labels):
            heights = [box.theory.get(label, np.nan) for box in own]
            marker = _THEORY_MARKERS[place % len(_THEORY_MARKERS)]
            ax.plot(
                x, heights, marker, color="black", ms=4, mew=0.8, zorder=3.1, label=in_legend(label)
            )
    seen = np.array([it for box in boxes for it in (*box.five, *box.beyond, *box.theory.values())])
    log = scale == "log"
    ax.set(xlim=(-0.5, len(ticks) - 0.5), ylim=padded(seen[seen > 0] if log else seen, log=log))
    room = 0.9 * ax.bbox.width * 72 / ax.figure.dpi / len(ticks)
    crowded = max(map(printed_width, ticks)) * em("xtick.labelsize") > room
    ax.set_xticks(range(len(ticks)), ticks, rotation=90 * crowded)


def ecdf_of(values: np.ndarray, restored: np.ndarray, weight: float) -> dict[str, np.ndarray]:
    """The corners of the steps, thinned but for the tails. Each of `restored` counts `weight`."""
    everything = np.concatenate([values, restored] if weight else [values])
    order = np.argsort(everything)
    shares = np.cumsum(np.where(order < len(values), 1.0, weight))
    shares /= shares[-1]
    by_share = np.searchsorted(shares, np.linspace(0, 1, 1001)[1:-1])
    kept = np.union1d(drawn_ranks(len(order), 100) - 1, by_share)
    ordered = everything[order]
    kept = np.unique(np.searchsorted(ordered, ordered[kept], side="right") - 1)  # the last of ties
    return {"value": ordered[kept], "share": shares[kept]}


def draw_ecdf(
    ax: Axes, steps: Mapping[str, np.ndarray], laws: Sequence[Distribution], look: Look, scale: str
) -> None:
    ax.set_xscale(scale)
    fit_ticks(ax)
    x, share, log = steps["value"], steps["share"], scale == "log"
    chances = np.linspace(0.001, 0.999, 300)
    curves = [(np.asarray(law.ppf(chances)), chances) for law in laws]
    look.draw_laws(ax, curves)
    seen = np.concatenate([x, *(at[3:-3] for at, _ in curves)])
    if not log:  # a few far values would squeeze the rest into one upright line
        low, high = x[np.searchsorted(share, [0.01, 0.99])]
        seen = np.append(x.clip(3 * low - 2 * high, 3 * high - 2 * low), seen[len(x) :])
    left, right = padded(seen[seen > 0] if log else seen, log=log)
    dashes = "-" if look.style is None or look.own else line_style(look.style)["linestyle"]
    ax.step(
        [min(left, x[0]), *x, max(right, x[-1])], [0, *share, 1], where="post", color=look.colour,
        lw=1.6 if look.own else 1.1, alpha=0.5 if look.own else 1, ls=dashes,
        zorder=2.7, label=in_legend(look.label),
    )  # fmt: skip
    ax.set(xlim=(left, right), ylim=(-0.02, 1.02))


def draw_scatter(ax: Axes, x: np.ndarray, y: np.ndarray, look: Look, scales: Sequence[str]) -> None:
    ax.set(xscale=scales[0], yscale=scales[1])
    fit_ticks(ax)
    marker, size = line_style(look.style or 0)["marker"], 3 if len(x) <= 200 else 1.7
    ax.plot(x, y, marker, color=look.colour, ms=size, mew=0, alpha=0.8 if len(x) <= 200 else 0.45)
    if look.style is not None:
        ax.plot([], [], marker, color=look.colour, zorder=3, label=in_legend(look.label))
    for name, values, scale in zip("xy", (x, y), scales, strict=True):
        log = scale == "log"
        ax.set(**{f"{name}lim": padded(values[values > 0] if log else values, log=log)})
