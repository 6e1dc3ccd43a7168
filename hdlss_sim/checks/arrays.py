"""The tests of a check, on plain arrays. Values that are not finite are counted as failed."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hdlss_sim.checks.estimates import finite
from hdlss_sim.checks.judging.claims import DEFAULT_SHARE, require_size
from hdlss_sim.checks.kolmogorov import measure_law
from hdlss_sim.checks.means import measure_limit, measure_mean
from hdlss_sim.checks.results import Measurement
from hdlss_sim.checks.spectra import measure_spectrum, pooled
from hdlss_sim.errors import InputError, located
from hdlss_sim.formulas.distributions.building import law_from
from hdlss_sim.formulas.evaluation import parse


def check_law(values: ArrayLike, law: Any, *, tolerance: float = 0.0) -> Measurement:
    """Kolmogorov's distance from a frozen law, or from a law formula such as "chi2(19) / 20"."""
    _require(tolerance=tolerance, share=True)
    x, failed = finite(values)
    frozen = _frozen(law, len(x))
    return _counted(len(x), failed, tolerance, lambda: measure_law(np.sort(x), frozen, tolerance))


def check_spectrum(
    rows: ArrayLike, law: Any, *, zeros: float = 0, tolerance: float = 0.0
) -> Measurement:
    """The same for a row of eigenvalues from each replication, which leaves out `zeros` zeros."""
    _require(tolerance=tolerance, share=True)
    _require(zeros=zeros)
    given = np.asarray(rows, dtype=np.float64)
    if given.ndim != 2 or not given.shape[1]:
        raise InputError(f"give a row for each replication, not an array of shape {given.shape}")
    kept = np.ascontiguousarray(given[np.isfinite(given).all(axis=1)])
    frozen = _frozen(law, kept.size)
    return _counted(
        len(kept),
        len(given) - len(kept),
        tolerance,
        lambda: measure_spectrum(pooled(kept, zeros, np.zeros(len(kept))), frozen, tolerance),
    )


def check_limit(
    values: ArrayLike, tends_to: float, *, within: float, tolerance: float = DEFAULT_SHARE
) -> Measurement:
    """The share of values further than `within` from `tends_to`."""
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
    """How far the mean is from `mean`, above `at_most`, or below `at_least`. Give one of them."""
    _require(tolerance=tolerance)
    claims = {"mean": mean, "at_most": at_most, "at_least": at_least}
    given = [(kind, _finite(target)) for kind, target in claims.items() if target is not None]
    if len(given) != 1:
        raise InputError("give exactly one of mean, at_most and at_least")
    x, failed = finite(values)
    return _counted(len(x), failed, tolerance, lambda: measure_mean(x, *given[0], tolerance))


def _counted(
    count: int, failed: int, tolerance: float, measure: Callable[[], Measurement]
) -> Measurement:
    found = measure() if count else Measurement(replications=0, tolerance=tolerance)
    return replace(found, failed=failed)


def _frozen(law: Any, count: int) -> Any:
    if isinstance(law, str):
        return law_from(parse(law).tree, {}, replications=count)
    if not hasattr(law, "cdf") or hasattr(law, "pmf"):
        raise InputError('give a frozen law that is not discrete, or a formula as in "chi2(19)"')
    return law


def _finite(target: float) -> float:
    if not np.isfinite(target):
        raise InputError(f"the claimed number must be finite, not {target}")
    return float(target)


def _require(*, share: bool = False, **sizes: float) -> None:
    for name, size in sizes.items():
        with located(name):
            require_size(size, share=share)
