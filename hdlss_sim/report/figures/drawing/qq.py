"""The Q-Q envelope plot of Lee's Figure 4.1, with a simultaneous band."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike
from scipy import special

from hdlss_sim.checks.band import band as band_limits
from hdlss_sim.checks.estimates import finite
from hdlss_sim.errors import InputError
from hdlss_sim.report.figures.drawing.curves import padded
from hdlss_sim.report.figures.drawing.plot import Panel, Plot, failure_note, in_legend, on_one_axes
from hdlss_sim.report.figures.drawing.style import BAND, BUNDLE, COMPARISON, LAW, SAMPLE
from hdlss_sim.report.figures.drawing.ticks import fit_ticks

_NODES = 512


@dataclass(frozen=True)
class Quantiles:
    """The plotted numbers: `columns` at the drawn ranks, and the bundle as (curve, point, xy)."""

    columns: dict[str, np.ndarray]
    bundle: np.ndarray
    band: float


def drawn_ranks(count: int, tail: int) -> np.ndarray:
    """Every rank of a small sample. Of a large one, `tail` at each end and 5 `tail` between."""
    if count <= 10 * tail:
        return np.arange(1, count + 1)
    ends = np.append(np.arange(1, tail), np.geomspace(tail, count / 2, 3 * tail // 2)).round()
    ranks = np.concatenate([ends, count + 1 - ends, np.linspace(1, count, 2 * tail).round()])
    return np.unique(ranks.astype(np.int64))


def quantiles(
    ordered: np.ndarray,
    law: Any,
    *,
    compare: Any = None,
    envelope: int,
    band: float,
    rng: np.random.Generator,
    detail: int = 50,
) -> Quantiles:
    """The i-th of R values stands against the law's quantile at (i - 1/2) / R.

    The outermost 2 `detail` values at each end are all kept, and the curves of the bundle have up
    to 3 `detail` points each.
    """
    count = len(ordered)
    ranks = drawn_ranks(count, 2 * detail)
    at = (ranks - 0.5) / count
    columns = {"rank": ranks, "probability": at, "sample": ordered[ranks - 1], "law": law.ppf(at)}
    if band:
        limits = band_limits(law, count, ranks, coverage=band)
        columns["band_lower"], columns["band_upper"] = limits
    if compare is not None:
        columns["compare"] = compare.ppf(at)
        if band:
            limits = band_limits(compare, count, ranks, coverage=band)
            columns["compare_lower"], columns["compare_upper"] = limits
    if not envelope:
        return Quantiles(columns, np.empty((0, 0, 2)), band)
    curves = _through(law, ordered_uniforms(rng, count, ranks, envelope))
    columns["envelope_lower"], columns["envelope_upper"] = curves.min(axis=0), curves.max(axis=0)
    tail = np.geomspace(1, count / 2 + 1, detail).round()
    wanted = np.concatenate([tail, count + 1 - tail, np.linspace(1, count, detail).round()])
    kept = np.unique(np.searchsorted(ranks, wanted).clip(max=len(ranks) - 1))
    bundle = np.stack(np.broadcast_arrays(columns["law"][kept], curves[:, kept]), axis=-1)
    return Quantiles(columns, bundle, band)


def ordered_uniforms(
    rng: np.random.Generator, count: int, ranks: np.ndarray, samples: int
) -> np.ndarray:
    """The given order statistics of uniform samples of size `count`, without drawing the rest.

    They are the partial sums of count + 1 exponentials, divided by the total.
    """
    gaps = np.diff(ranks, prepend=0, append=count + 1)
    sums = rng.standard_gamma(gaps, (samples, len(gaps))).cumsum(axis=1)
    return sums[:, :-1] / sums[:, -1:]


def _through(law: Any, probabilities: np.ndarray) -> np.ndarray:
    """The law's quantiles, interpolated, since some laws solve an equation for each one."""
    odds = special.logit(probabilities.clip(1e-15, 1 - 1e-15))
    nodes = np.linspace(odds.min(), odds.max(), _NODES)
    return np.interp(odds, nodes, law.ppf(special.expit(nodes)))


def draw_qq(ax: Axes, found: Quantiles, *, detrend: bool, names: tuple[str, str]) -> None:
    """`names` label the law and the law that is drawn for comparison."""
    fit_ticks(ax)
    x = found.columns["law"]
    y = {name: values - detrend * x for name, values in found.columns.items()}
    bundle = found.bundle.copy()
    bundle[..., 1] -= detrend * bundle[..., 0]
    marker = "o" if len(x) < 30 else ""
    ax.plot(x, y["sample"], color=SAMPLE, lw=1.3, marker=marker, ms=2.5, zorder=5, label="sample")
    ax.plot(x, y["law"], color=LAW, lw=0.9, zorder=4, label=in_legend(names[0]))
    if len(bundle):
        label = f"{len(bundle)} simulated sample{'s' * (len(bundle) > 1)}"
        curves = LineCollection(list(bundle), colors=BUNDLE, lw=0.45, zorder=3, label=label)
        ax.add_collection(curves, autolim=False)
    percent = f"{100 * found.band:g}%"
    if found.band:
        edges = _both(x, y["band_lower"], y["band_upper"])
        label = f"{percent} simultaneous band"
        ax.plot(*edges, color=BAND, lw=0.6, ls=(0, (4, 2)), zorder=3.5, label=label)
    if "compare" in y:
        ax.plot(x, y["compare"], label=in_legend(names[1]), lw=0.8, zorder=2.5, **COMPARISON)
        if found.band:
            limits = y["compare_lower"], y["compare_upper"]
            ax.fill_between(x, *limits, color="0.8", lw=0, zorder=2, label=f"its {percent} band")
    ax.set(xlim=padded(x), ylim=_view(y, np.ptp(x)))


def _both(x: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.concatenate([x, [np.nan], x]), np.concatenate([lower, [np.nan], upper])


def _view(y: dict[str, np.ndarray], reach: float) -> tuple[float, float]:
    """All of the sample. The band of a heavy tail runs off the panel rather than flatten it."""
    whole = np.concatenate([y[name] for name in ("sample", "law", "compare") if name in y])
    near = [values for name, values in y.items() if name.endswith(("_lower", "_upper"))]
    bounds = (whole.min() - reach / 2, whole.max() + reach / 2) if reach else (None, np.inf)
    return padded(np.concatenate([whole, *(it[np.isfinite(it)].clip(*bounds) for it in near)]))


def qq_envelope(
    values: ArrayLike,
    law: Any,
    ax: Axes | None = None,
    *,
    envelope: int = 100,
    band: float = 0.95,
    detrend: bool = False,
    compare: Any = None,
    law_label: str = "45° line",
    compare_label: str = "second law",
    xlabel: str = "Quantiles of the law",
    ylabel: str | None = None,
    title: str = "",
    seed: int = 0,
) -> Axes:
    """Plot independent values against the quantiles of a law, as in Lee (2007), Figure 4.1.

    Args:
        values: the sample. Those that are not finite are counted above the plot as failed.
        law: a frozen law: anything with a `ppf`.
        ax: where to draw, in your own style; by default a new figure one column wide.
        envelope: how many samples of the law to draw as a bundle of curves; 0 for none.
        band: the chance that a correct sample stays wholly inside the band, whose ranks have
            equal local levels; 0 for none.
        detrend: whether to subtract the law's quantiles.
        compare: a second frozen law, drawn with its own band.
        law_label, compare_label: what the legend calls the laws.
        seed: that of the bundle.
        xlabel, ylabel, title: text, with mathematics between dollar signs.

    Returns:
        The axes.

    >>> from scipy import stats
    >>> qq_envelope(stats.norm.rvs(size=50, random_state=1), stats.norm()).get_ylabel()
    'Sample quantiles'
    """
    good, failed = finite(values)
    if not len(good):
        raise InputError("there is no finite value to plot")
    if envelope < 0:
        raise InputError(f"envelope is a number of curves, so it cannot be {envelope}")
    for given in (law, compare or law):
        require_frozen(given)
    envelope, band = (100 if envelope is True else envelope), (0.95 if band is True else band)
    rng = np.random.default_rng(seed)
    found = quantiles(np.sort(good), law, compare=compare, envelope=envelope, band=band, rng=rng)
    if detrend and law_label == "45° line":
        law_label = "the law"
    draw = partial(draw_qq, found=found, detrend=detrend, names=(law_label, compare_label))
    if ylabel is None:
        ylabel = "Sample quantile − the law's" if detrend else "Sample quantiles"
    panel = Panel(draw, note=failure_note(failed, len(good)))
    return on_one_axes(Plot([panel], xlabel, ylabel, title, aspect=0.95), ax)


def require_frozen(law: Any) -> None:
    try:
        usable = np.isfinite(law.ppf(0.5))
    except (AttributeError, TypeError):
        usable = False
    if not usable:
        raise InputError("give a frozen law with valid parameters, such as scipy.stats.chi2(19)")
