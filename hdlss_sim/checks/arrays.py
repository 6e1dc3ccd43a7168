"""The tests of a check, on plain arrays. Values that are not finite are counted as failed."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from hdlss_sim.checks.estimates import finite
from hdlss_sim.checks.kolmogorov import measure_law
from hdlss_sim.checks.means import measure_limit, measure_mean, measure_median
from hdlss_sim.checks.measurement import DEFAULT_SHARE, Measurement, require_size
from hdlss_sim.checks.spectra import measure_spectrum, pooled
from hdlss_sim.errors import InputError, located
from hdlss_sim.formulas.distributions.building import law_from
from hdlss_sim.formulas.distributions.protocol import Distribution, as_distribution
from hdlss_sim.formulas.evaluation import parse


def check_law(values: ArrayLike, law: object, *, tolerance: float = 0.0) -> Measurement:
    """Test whether a sample has a law, by Kolmogorov's distance.

    Args:
        values: one number from each replication.
        law: a frozen law, SciPy's or from `hdlss_sim.laws`, or a formula such as "chi2(19) / 20".
        tolerance: the distance that still counts as agreement.

    Returns:
        A Measurement, with the `distance`, its interval and the `p_value`.

    Reference: Kolmogorov (1933); the test is two-sample (Smirnov, 1939) if the law is simulated.

    >>> x = np.random.default_rng(1).chisquare(19, 1000) / 20
    >>> check_law(x, "chi2(19) / 20").p_value > 0.001 > check_law(x, "chi2(22) / 20").p_value
    True
    """
    _require(tolerance=tolerance, share=True)
    x, failed = finite(values)
    frozen = _frozen(law, len(x))
    return _counted(len(x), failed, tolerance, lambda: measure_law(np.sort(x), frozen, tolerance))


def check_spectrum(
    rows: ArrayLike, law: object, *, zeros: float = 0, tolerance: float = 0.0, signals: int = 0
) -> Measurement:
    """Test whether the average spectrum has a law, counting each replication as one unit.

    Args:
        rows: a row of eigenvalues from each replication.
        law: a frozen law, or a formula such as "marchenko_pastur(2)".
        zeros: the number of zero eigenvalues that each row leaves out.
        tolerance: the distance that still counts as agreement.
        signals: the number of spikes, each of which may move an eigenvalue out of the bulk.

    Returns:
        A Measurement. Its distance is Kolmogorov's between the non-zero parts, or the relative
        error in their mass if that is larger.

    Reference: Bai and Silverstein (2010), Theorem A.44, for the effect of the spikes.

    >>> x = np.random.default_rng(1).normal(size=(20, 40, 80))
    >>> rows = np.linalg.eigvalsh(x @ x.transpose(0, 2, 1)) / 40
    >>> check_spectrum(rows, "marchenko_pastur(2)", zeros=40).finding_at(0.001)
    'agrees'
    """
    _require(tolerance=tolerance, share=True)
    _require(zeros=zeros, signals=signals)
    given = np.asarray(rows, dtype=np.float64)
    if given.ndim != 2 or not given.shape[1]:
        raise InputError(f"give a row for each replication, not an array of shape {given.shape}")
    kept = np.ascontiguousarray(given[np.isfinite(given).all(axis=1)])
    frozen = _frozen(law, kept.size)

    def measure() -> Measurement:
        return measure_spectrum(pooled(kept, zeros, np.zeros(1)), frozen, tolerance, None, signals)

    return _counted(len(kept), len(given) - len(kept), tolerance, measure)


def check_limit(
    values: ArrayLike, tends_to: float, *, within: float, tolerance: float = DEFAULT_SHARE
) -> Measurement:
    """Test whether a sample lies near a number, by the exact binomial test.

    Args:
        values: one number from each replication.
        tends_to: the claimed limit.
        within: how near counts.
        tolerance: the share of the values that may lie further away.

    Returns:
        A Measurement, whose distance is the share that lies further away.

    Reference: Clopper and Pearson (1934), for the interval.

    >>> check_limit([0.99, 1.0, 1.02, 1.5], 1, within=0.05).distance
    0.25
    """
    _require(tolerance=tolerance, share=True)
    _require(within=within)
    limit = _finite(tends_to)
    x, failed = finite(values)
    return _counted(
        len(x), failed, tolerance, lambda: measure_limit(np.sort(x), limit, within, tolerance)
    )


def check_mean(
    values: ArrayLike,
    mean: float | None = None,
    *,
    at_most: float | None = None,
    at_least: float | None = None,
    tolerance: float = 0.0,
) -> Measurement:
    """Test a claim about the mean: exactly for booleans, and otherwise allowing for skewness.

    Args:
        values: one number from each replication. Give a probability's events as booleans.
        mean, at_most, at_least: the claimed mean, or a bound on it. Give one of the three.
        tolerance: the distance that still counts as agreement.

    Returns:
        A Measurement, with the distance in the values' units. Its `upper` is infinite where a
        tail is too heavy for a bound, or if the values never varied.

    Reference: docs/verdicts.md gives the test, and how well it holds its level.

    >>> round(check_mean(np.arange(100) < 12, at_most=0.05).p_value, 4)
    0.0043
    """
    _require(tolerance=tolerance)
    claims = {"mean": mean, "at_most": at_most, "at_least": at_least}
    given = [(kind, _finite(target)) for kind, target in claims.items() if target is not None]
    if len(given) != 1:
        raise InputError("give exactly one of mean, at_most and at_least")
    outcomes = (0.0, 1.0) if np.asarray(values).dtype == bool else ()
    x, failed = finite(values)
    return _counted(
        len(x), failed, tolerance, lambda: measure_mean(x, *given[0], tolerance, None, outcomes)
    )


def check_median(values: ArrayLike, median: float, *, tolerance: float = 0.0) -> Measurement:
    """Test a claimed median by the sign test, which is exact however heavy the tails are.

    Args:
        values: one number from each replication.
        median: the claimed median.
        tolerance: the distance that still counts as agreement.

    Returns:
        A Measurement, with the distance in the values' units.

    Reference: Dixon and Mood (1946), Journal of the American Statistical Association 41, 557-566.

    >>> round(check_median(np.arange(1, 11), 0).p_value, 5)
    0.00195
    """
    _require(tolerance=tolerance)
    target = _finite(median)
    x, failed = finite(values)
    return _counted(
        len(x), failed, tolerance, lambda: measure_median(np.sort(x), target, tolerance)
    )


def _counted(
    count: int, failed: int, tolerance: float, measure: Callable[[], Measurement]
) -> Measurement:
    found = measure() if count else Measurement(replications=0, tolerance=tolerance)
    return replace(found, failed=failed)


def _frozen(law: object, count: int) -> Distribution:
    if isinstance(law, str):
        return law_from(parse(law).tree, {}, replications=count)
    if not hasattr(law, "cdf") or hasattr(law, "pmf"):
        raise InputError('give a frozen law that is not discrete, or a formula as in "chi2(19)"')
    return as_distribution(law)


def _finite(target: float) -> float:
    if not np.isfinite(target):
        raise InputError(f"the claimed number must be finite, not {target}")
    return float(target)


def _require(*, share: bool = False, **sizes: float) -> None:
    for name, size in sizes.items():
        with located(name):
            require_size(size, share=share)
