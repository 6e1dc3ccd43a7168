"""Estimates with their intervals against a parameter: convergence, size and power."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from numpy.typing import ArrayLike

from hdlss_sim.checks.estimates import NORMAL_POINT
from hdlss_sim.errors import InputError
from hdlss_sim.report.figures.drawing.lettering import wrapped
from hdlss_sim.report.figures.drawing.plot import Panel, Plot, in_legend, on_one_axes
from hdlss_sim.report.figures.drawing.style import SHADE, guide_style, line_style
from hdlss_sim.report.figures.drawing.ticks import fit_ticks

_MOST_MARKERS = 30


@dataclass(frozen=True)
class Curve:
    """Estimates `y` with intervals from `low` to `high`. `style` numbers its colour and marker.

    `flagged` points had failed replications. With `fit`, a fitted line at `x`, the points are not
    joined. Intervals of joined points are a band, unless `bars`. `crossing` is a height, and the
    lower end, estimate and upper end of where the curve reaches it.
    """

    x: np.ndarray
    y: np.ndarray
    low: np.ndarray
    high: np.ndarray
    label: str = ""
    style: int = 0
    exact: bool = False
    joined: bool = True
    bars: bool = False
    flagged: np.ndarray | None = None
    fit: np.ndarray | None = None
    crossing: tuple[float, float, float, float] | None = None


@dataclass(frozen=True)
class Guide:
    """What estimates are read against: a line at `y`, or with `high` the region up to there.

    `colour` numbers the curve that it belongs to. If it has a pole, the panel holds only `in_view`.
    """

    x: np.ndarray
    y: np.ndarray
    label: str
    high: np.ndarray | None = None
    style: int = 0
    colour: int | None = None
    in_view: np.ndarray | None = None


_REGION: dict[str, Any] = {"color": SHADE, "linewidth": 0, "zorder": 0.5}


def draw_guides(ax: Axes, guides: Sequence[Guide], *, solid: bool = False) -> None:
    """With `solid`, the first curve has no dashes. A key to several colours is grey."""
    for guide in guides:
        label = in_legend(guide.label)
        if guide.high is not None:
            ax.fill_between(guide.x, guide.y, guide.high, label=label, **_REGION)
            continue
        level = guide.colour is None and np.ptp(guide.y) == 0
        style = -1 if solid and not guide.style and not level else guide.style
        alone = all(it.colour == guide.colour for it in guides if it.label == guide.label)
        ax.plot([], [], label=label, **guide_style(style, guide.colour if alone else None))
        dash: dict[str, Any] = {"marker": "_", "ms": 12} if len(guide.x) == 1 else {}
        ax.plot(guide.x, guide.y, **guide_style(style, guide.colour) | dash)


def draw_curves(
    ax: Axes, curves: Sequence[Curve], guides: Sequence[Guide], xscale: str, yscale: str
) -> None:
    ax.set(xscale=xscale, yscale=yscale)  # a log axis draws what is not positive as far below it
    fit_ticks(ax)
    view = _limits(curves, guides, yscale == "log")
    followed = {guide.colour for guide in guides}
    draw_guides(
        ax, guides, solid=not any(it.joined for it in curves if {it.style, None} & followed)
    )
    for curve in curves:
        style = _curve_style(curve)
        colour, label, few = style["color"], in_legend(curve.label), len(curve.x) <= _MOST_MARKERS
        if not curve.joined:
            style |= {"linestyle": "none"} if few else {"linestyle": "none", "markersize": 1.5}
        elif curve.style in followed:
            style["linestyle"] = "-"  # dashes are for its curve of theory
        if curve.joined and not few and curve.fit is None:
            style["markevery"] = len(curve.x) // 10
        low, high = np.clip([curve.low, curve.high], *view)  # an end may be infinite
        if not curve.joined and not few:
            pale = 0.75 + 0.25 * np.array(to_rgb(colour))
            ax.vlines(curve.x, low, high, color=pale, lw=0.4, zorder=0.4)
        elif len(curve.x) == 1 or ((curve.bars or not curve.joined) and few):
            ax.vlines(curve.x, low, high, color=colour, lw=0.5)
            ends = np.tile(curve.x, 2), np.append(curve.low, curve.high)
            ax.plot(*ends, "_", color=colour, mew=0.5, ms=3)
        elif not curve.exact:
            ax.fill_between(curve.x, low, high, color=colour, alpha=0.2, lw=0)
        if curve.crossing is not None and np.isfinite(curve.crossing[2]):
            height, *places = curve.crossing
            at = np.clip(places, curve.x[0], curve.x[-1])
            ax.plot(at[::2], [height] * 2, "|-", color=colour, lw=1.4, ms=5, mew=0.8, zorder=3.2)
            ax.vlines(at[1], view[0], height, color=colour, lw=0.5, ls=(0, (1, 2)))
        sunk = (curve.y <= 0) & (yscale == "log")
        shown = np.where(sunk, np.nan, curve.y)
        if curve.fit is None:
            ax.plot(curve.x, shown, label=label, **style)
        else:
            ax.plot(curve.x, curve.fit, label=label, markevery=[], **style)
            ax.plot(curve.x, shown, **style)[0].set_linestyle("none")
        _mark_exceptions(ax, curve, curve.x, sunk, along="y")
    ax.set_ylim(view)


def draw_dots(
    ax: Axes,
    curves: Sequence[Curve],
    guides: Sequence[Guide],
    names: Sequence[str],
    scale: str,
) -> None:
    """Estimates across the page, one row for each of `names`; `x` holds the row numbers."""
    ax.set_xscale(scale)
    fit_ticks(ax, "x")
    for guide in guides:
        rows, label = guide.x[:, None] + [-0.5, 0.5], in_legend(guide.label)
        low = np.repeat(guide.y[:, None], 2, axis=1)
        if guide.high is None:
            strokes = list(np.stack([low, rows], axis=-1))
            ax.plot([], [], label=label, **guide_style(guide.style))
            ax.add_collection(LineCollection(strokes, **guide_style(guide.style, guide.colour)))
        else:
            high = np.repeat(guide.high, 2)
            ax.fill_betweenx(rows.ravel(), low.ravel(), high, label=label, **_REGION)
    styles = sorted({curve.style for curve in curves})
    for curve in curves:
        style = _curve_style(curve)
        style["linestyle"] = "none"
        rows = curve.x + 0.7 * ((styles.index(curve.style) + 0.5) / len(styles) - 0.5)
        sunk = (curve.y <= 0) & (scale == "log")
        ax.hlines(rows, curve.low, curve.high, color=style["color"])
        ax.plot(curve.y, rows, label=in_legend(curve.label), **style)
        _mark_exceptions(ax, curve, rows, sunk, along="x")
    room = 0.45 * 72 * ax.figure.bbox.width / ax.figure.dpi
    ax.set_yticks(range(len(names)), [wrapped(name, "ytick.labelsize", room) for name in names])
    ax.tick_params(left=any(names))
    ax.set(xlim=_limits(curves, guides, scale == "log"), ylim=(len(names) - 0.5, -0.5))


def _curve_style(curve: Curve) -> dict[str, Any]:
    style = line_style(curve.style)
    return style | {"mfc": "white" if curve.exact else style["color"], "mew": 0.7, "zorder": 3}


def _mark_exceptions(
    ax: Axes, curve: Curve, places: np.ndarray, sunk: np.ndarray, *, along: str
) -> None:
    """Mark failures, and what a log axis cannot show. Whatever has no place sits on the edge."""
    edge = ax.get_xaxis_transform() if along == "y" else ax.get_yaxis_transform()
    failed = np.zeros_like(sunk) if curve.flagged is None else curve.flagged
    placed = np.isfinite(curve.y) & ~sunk
    arrow, colour = "v" if along == "y" else "<", line_style(curve.style)["color"]
    for which, at, transform, marker, label, ink in (
        (sunk, np.zeros(len(sunk)), edge, arrow, "zero or negative", colour),
        (failed & placed, curve.y, ax.transData, "x", "replications failed", "black"),
        (failed & ~placed, np.zeros(len(sunk)), edge, "x", "replications failed", "black"),
    ):
        if which.any():
            xy = (places[which], at[which]) if along == "y" else (at[which], places[which])
            ax.plot(
                *xy, ls="none", marker=marker, ms=6, mfc="white", color=ink, mew=0.8, zorder=2.95,
                transform=transform, clip_on=transform is not edge, label=label,
            )  # fmt: skip


def _limits(curves: Sequence[Curve], guides: Sequence[Guide], log: bool) -> tuple[float, float]:
    """Limits that hold every estimate and guide. On a log axis an interval may run off below."""
    points = [ends for it in curves for ends in (it.y, it.high)]
    points += [it.y if it.in_view is None else it.in_view for it in guides]
    values = np.concatenate([[], *points, *(it.high for it in guides if it.high is not None)])
    lows = np.concatenate([[], *(curve.low for curve in curves)])
    if log:
        values = values[values > 0]
        lows = lows[lows > values.min(initial=np.inf) / 3]
    values = np.concatenate([values, lows])
    return padded(values, log=log)


def padded(values: np.ndarray, *, log: bool = False) -> tuple[float, float]:
    """Limits a little beyond the finite values. Rounding error is not blown up to fill them."""
    values = values[np.isfinite(values)]
    if not values.size:
        return (0.1, 1.0) if log else (0.0, 1.0)
    low, high = (np.log if log else np.asarray)([values.min(), values.max()])
    size = 1.0 if log else max(abs(low), abs(high))
    pad = 0.05 * (high - low if high - low > 1e-13 * size else size or 1.0)
    ends = np.array([low - pad, high + pad])
    low, high = np.exp(ends) if log else ends
    return float(low), float(high)


def error_curve(
    x: ArrayLike,
    y: ArrayLike,
    ax: Axes | None = None,
    *,
    error: ArrayLike = 0.0,
    floor: ArrayLike | None = None,
    reference: ArrayLike | None = None,
    xscale: str = "linear",
    yscale: str = "linear",
    label: str = "",
    xlabel: str = "",
    ylabel: str = "",
    title: str = "",
) -> Axes:
    """Estimates `y` against `x`, with a band of 1.96 standard errors either side.

    Args:
        x, y: the parameter's values, and the estimates.
        ax: where to draw, in your own style; by default a new figure one column wide.
            Each call on the same axes takes the next colour and marker.
        error: the standard errors.
        floor: the heights below which values are shaded as Monte Carlo noise.
        reference: the heights of a dashed line, such as a test's nominal level.
        xscale, yscale: "linear" or "log".
        label: what the legend calls the curve.
        xlabel, ylabel, title: text, with mathematics between dollar signs.

    Returns:
        The axes.

    >>> error_curve([10, 100], [0.08, 0.05], error=0.01, reference=0.05, xscale="log").get_xscale()
    'log'
    """
    given = [np.nan if it is None else it for it in (x, y, error, floor, reference)]
    try:
        columns = np.array(np.broadcast_arrays(*given), dtype=np.float64).reshape(5, -1)
    except ValueError:
        raise InputError(
            "x, y, error, floor and reference must be numbers, of one length"
        ) from None
    at, estimate, spread, noise, line = columns[:, np.argsort(columns[0])]
    spread = NORMAL_POINT * spread
    guides = [Guide(at, 0 * at, "noise floor", noise)] * (floor is not None)
    guides += [Guide(at, line, "reference")] * (reference is not None)
    style = sum(drawn.get_zorder() == 3 for drawn in ax.lines) if ax else 0
    curve = Curve(at, estimate, estimate - spread, estimate + spread, label, style)
    draw = partial(draw_curves, curves=[curve], guides=guides, xscale=xscale, yscale=yscale)
    before = ax.get_ylim() if ax and style else ()
    ax = on_one_axes(Plot([Panel(draw)], xlabel, ylabel, title), ax)
    ax.set_ylim(min(*before, *ax.get_ylim()), max(*before, *ax.get_ylim()))
    return ax
