"""Size-adjusted power, and where a curve of estimates reaches a level."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from hdlss_sim.checks.estimates import NORMAL_POINT, Estimate, share_interval


def size_adjusted_power(
    values: np.ndarray, null: np.ndarray, level: float, *, failed: int = 0
) -> Estimate:
    """The power of the test that rejects large values, and has size `level` on the `null` sample.

    A tie with the critical value is rejected with the chance that makes the size exact. The error
    and the interval include the noise of the critical value, for independent samples.
    """
    count, ordered = len(values), np.sort(null)[::-1]
    if not count or level * len(null) < 1:
        return Estimate(math.nan, math.nan, math.nan, math.nan, count, failed)

    def power(size: float) -> float:
        if not 0 < size * len(null) < len(null):
            return float(size > 0)
        critical = ordered[int(size * len(null))]
        tied = (size - np.mean(null > critical)) / np.mean(null == critical)
        return float(np.mean(values > critical) + tied * np.mean(values == critical))

    share = power(level)
    less, more = map(power, share_interval(round(level * len(null)), len(null)))
    low, high = share_interval(round(share * count), count)
    error = math.hypot(math.sqrt(share * (1 - share) / count), (more - less) / 2 / NORMAL_POINT)
    lower = max(share - math.hypot(share - low, share - less), 0.0)
    upper = min(share + math.hypot(high - share, more - share), 1.0)
    return Estimate(share, error, lower, upper, count, failed)


def crossing(
    x: Sequence[float], curves: Sequence[Sequence[float]], level: float, *, log: bool
) -> tuple[float, float, float]:
    """Where a curve first reaches `level` as `x` grows, and the two ends of its interval.

    `curves` holds the estimates, then the lower and the upper ends of their intervals. They are
    interpolated by monotone cubics, on the probit scale if they are shares. The interval also holds
    the crossings of straight lines between the points, so it is wider where they lie far apart.
    Nothing is extrapolated: beyond `x` the estimate is NaN, and an end of the interval is infinite.
    """
    from scipy.interpolate import PchipInterpolator, PPoly

    heights = np.array(curves, dtype=np.float64)
    known = np.isfinite(heights).all(axis=0)
    at, heights = np.array(x, dtype=np.float64)[known], heights[:, known]
    if len(at) < 2:
        return math.nan, math.nan, math.nan
    time, smooth = np.log(at) if log else at, heights - level
    if 0 < level < 1 and heights.min() >= 0 and heights.max() <= 1:
        # A share of 0 or 1 is taken as about half a replication short of it.
        inside = heights[0].clip(heights[2] / 7, 1 - (1 - heights[1]) / 7)
        shares = np.array([np.where(heights[0] % 1, heights[0], inside), *heights[1:]])
        smooth = special.ndtri(shares.clip(1e-9, 1 - 1e-9)) - special.ndtri(level)
    straight = heights - level
    if _falls(straight):
        smooth, straight = -smooth[[0, 2, 1]], -straight[[0, 2, 1]]
    # A curve that clearly passes the level and clearly turns back is followed only until it turns.
    passed = np.maximum.accumulate(straight[1] >= 0)
    if (back := passed & (straight[2] < 0)).any():
        stop = max(np.flatnonzero(straight[1, : back.argmax()] >= 0)[-1] + 1, 2)
        at, time, smooth, straight = at[:stop], time[:stop], smooth[:, :stop], straight[:, :stop]

    def places(row: int, *, last: bool = False) -> list[float]:
        gap = straight[row]
        if gap[-1] < 0 if last else gap.max() < 0:
            return [math.inf]
        if gap.min() >= 0 if last else gap[0] >= 0:
            return [-math.inf]
        lines = PPoly([np.diff(gap) / np.diff(time), gap[:-1]], time)
        roots = (
            it.roots(extrapolate=False) for it in (PchipInterpolator(time, smooth[row]), lines)
        )
        found = [np.nanmax(it) if last else np.nanmin(it) for it in roots if len(it)] or [time[-1]]
        return [float(np.exp(it) if log else it) for it in found]

    found, lower, upper = places(0)[0], min(places(2)), max(places(1, last=True))
    if math.isfinite(found):  # three separate interpolations can cross each other
        lower, upper = min(lower, found), max(upper, found)
    return found if math.isfinite(found) else math.nan, min(lower, at[-1]), max(upper, at[0])


def _falls(gaps: np.ndarray) -> bool:
    """Whether the level is reached from above. `gaps` are the curves, less the level."""
    middle, lower, upper = gaps
    # From a clear start on one side, it reaches the level or comes clearly nearer to it.
    if lower[0] > 0 and (middle.min() < 0 or upper.min() < lower[0]):
        return True
    if upper[0] < 0 and (middle.max() >= 0 or lower.max() > upper[0]):
        return False
    return bool(upper[-1] < lower[0])  # by more than its noise
