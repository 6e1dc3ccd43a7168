"""Scree plots, with the level that the largest value of pure noise seldom exceeds."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from hdlss_sim import laws
from hdlss_sim.errors import InputError
from hdlss_sim.report.figures.drawing.curves import padded
from hdlss_sim.report.figures.drawing.plot import Panel, Plot, in_legend, on_one_axes
from hdlss_sim.report.figures.drawing.style import BAND, SAMPLE
from hdlss_sim.report.figures.drawing.ticks import fit_ticks

# An eigenvalue below this share of the largest is a zero that rounding has moved.
ROUNDING = 1e-14


def wishart_threshold(n: float, d: float, level: float, *, center: bool = False) -> float:
    """Tracy-Widom's upper `level` point of the largest eigenvalue of X'X / n, for white X."""
    freedom, point = n - center, laws.tracy_widom(1).isf(level)
    return float(laws.wishart_center(freedom, d) + point * laws.wishart_scale(freedom, d)) / n


def threshold_label(level: float) -> str:
    return f"Tracy–Widom {100 * level:g}% threshold"


def leading(rows: np.ndarray, count: int) -> dict[str, np.ndarray]:
    """The median and central 90% of each of the `count` largest values of a row; NaN is padding."""
    largest = -np.sort(-rows, axis=1)[:, :count]
    largest = largest[:, np.isfinite(largest).any(axis=0)]
    lower, median, upper = np.nanquantile(largest, [0.05, 0.5, 0.95], axis=0)
    return {"index": np.arange(1, len(median) + 1), "median": median, "q05": lower, "q95": upper}


def draw_scree(
    ax: Axes, found: dict[str, np.ndarray], *, threshold: float | None, label: str, yscale: str
) -> None:
    ax.set_yscale(yscale)
    fit_ticks(ax, "x", whole=True)
    fit_ticks(ax, "y")
    index, median = found["index"], found["median"]
    spread = bool(np.any(found["q95"] > found["q05"]))
    above = median > (-np.inf if threshold is None else threshold)
    name = "median and central 90%" if spread else "sample"
    ax.plot(index, median, "o-", color=BAND, lw=0.6, mfc="white", mew=0.7, zorder=3, label=name)
    ax.vlines(index, found["q05"], found["q95"], color=BAND, lw=0.8)
    shown = np.concatenate([found["q05"], found["q95"]])
    if threshold is not None:
        ax.plot(index[above], median[above], "o", color=BAND, zorder=3)
        ax.axhline(threshold, color=SAMPLE, lw=0.9, ls=(0, (4, 2)), label=in_legend(label))
        shown = np.append(shown, threshold)
    log = yscale == "log"
    margin = max(0.5, 0.03 * len(index))
    ax.set(
        xlim=(1 - margin, len(index) + margin),
        ylim=padded(shown[shown > 0] if log else shown, log=log),
    )


def _estimated_threshold(spectrum: np.ndarray, freedom: int, d: int, level: float) -> float:
    from hdlss_sim.methods.hypotheses.components import count_in_spectrum

    if len(spectrum) < min(freedom, d):
        raise InputError(
            f"estimating the noise takes all {min(freedom, d)} eigenvalues, but there are "
            f"{len(spectrum)}. Give them all, or give the noise's variance"
        )
    values, beyond = np.split(np.sort(spectrum)[::-1], [max(min(freedom + 1, d), 0)])
    if not len(values) or (beyond > 1e-5 * values[0]).any():
        raise InputError("there are more non-zero eigenvalues than n rows of d variables can have")
    values = values[values > ROUNDING * values[0]]
    # The eigenvalue that centring makes zero can be far above ROUNDING in single precision.
    if len(values) > freedom and values[-1] < 1e-5 * values[-2]:
        values = values[:-1]
    return count_in_spectrum(values, max(freedom, len(values)), d, level).threshold


def scree_plot(
    eigenvalues: ArrayLike,
    ax: Axes | None = None,
    *,
    n: int,
    d: int,
    center: bool | None = None,
    variance: float | None = None,
    level: float = 0.05,
    count: int = 20,
    yscale: str = "linear",
    xlabel: str = "Index",
    ylabel: str = "Eigenvalue",
    title: str = "",
) -> Axes:
    """Plot the largest eigenvalues of a covariance, with the level that noise seldom reaches.

    Parameters
    ----------
    eigenvalues : the whole spectrum of an n x d matrix X, in any unit and with any divisor, such as
        scikit-learn's `explained_variance_`. Given a spectrum in each row, it draws their medians
        and central 90%, and their median threshold.
    ax : where to draw; by default a new figure.
    n, d : the numbers of rows and of variables.
    center : whether X was centred. By default it is assumed, unless `variance` is given.
    variance : of the noise. By default it is estimated, and the line is the threshold of
        `methods.count_components`. If you give it, the eigenvalues must be those of X'X / n, the
        leading ones suffice, and the line is Tracy and Widom's.
    level : the chance that pure noise crosses the line.
    count : how many eigenvalues to show.
    yscale, xlabel, ylabel, title : as in Matplotlib.

    Returns
    -------
    The axes.

    References
    ----------
    Johnstone (2001), On the distribution of the largest eigenvalue in principal components
    analysis, Annals of Statistics 29.

    Examples
    --------
    >>> from sklearn.decomposition import PCA
    >>> x = np.random.default_rng(0).standard_normal((20, 200))
    >>> scree_plot(PCA().fit(x).explained_variance_, n=20, d=200).get_ylabel()
    'Eigenvalue'
    """
    rows = np.atleast_2d(np.asarray(eigenvalues, dtype=np.float64))
    if rows.ndim != 2 or not np.isfinite(rows).any():
        raise InputError("give some finite eigenvalues, or a spectrum in each row")
    if not (0 < level < 1 and (variance is None or variance > 0) and count > 0):
        raise InputError("level must lie between 0 and 1, and variance and count must be positive")
    if variance is None:
        spectra = (row[np.isfinite(row)] for row in rows if np.isfinite(row).any())
        freedom = int(n) - (center is None or center)
        line = np.median([_estimated_threshold(row, freedom, int(d), level) for row in spectra])
        label = f"{100 * level:g}% threshold of the estimated noise"
    else:
        line = variance * wishart_threshold(n, d, level, center=bool(center))
        label = threshold_label(level)
    draw = partial(
        draw_scree,
        found=leading(rows, count),
        threshold=float(line),
        label=label,
        yscale=yscale,
    )
    return on_one_axes(Plot([Panel(draw)], xlabel, ylabel, title), ax)
