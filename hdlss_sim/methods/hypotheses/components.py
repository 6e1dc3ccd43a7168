"""The number of principal components that stand above white noise of unknown variance.

Each eigenvalue in turn is compared with the sum of itself and all later ones. That share has the
same law whatever the unit of the data and the divisor of the covariance.
"""

import warnings
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from hdlss_sim import laws
from hdlss_sim.errors import InputError
from hdlss_sim.methods.frames import read
from hdlss_sim.methods.inputs import Array, check_flag, check_number

# Above this many eigenvalues, Tracy and Widom's moments serve as well as the exact ones.
MOST_EXACT = 15


@dataclass(frozen=True, eq=False)
class ComponentCount:
    """The outcome of `count_components`.

    Attributes
    ----------
    count : the number of components above the noise.
    pvalues : of each component that was tested, up to the first that is not significant.
    noise_variance : of one variable, estimated from the eigenvalues that were not counted.
    threshold : the size that the next eigenvalue would have needed; a scree plot's line.
    eigenvalues : those that are not zero, largest first.
    """

    count: int
    pvalues: Array
    noise_variance: float
    threshold: float
    eigenvalues: Array = field(repr=False)


def count_components(x: ArrayLike, level: float = 0.05, *, center: bool = True) -> ComponentCount:
    """Count the principal components that stand above the noise, whose variance is estimated.

    The noise must be independent, near Gaussian, and of the same variance in every variable.
    Variables that are noisier than the rest count as components.

    Parameters
    ----------
    x : the data (n, d); d may exceed n. Constant columns are left out.
    level : the chance of counting more components than there are.
    center : False if the means are known to be zero.

    Returns
    -------
    A ComponentCount. Its eigenvalues are those of the covariance, with divisor n - 1 if centred.

    References
    ----------
    Nadler (2011), On the distribution of the ratio of the largest eigenvalue to the trace of a
    Wishart matrix, Journal of Multivariate Analysis 102.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> signal = rng.standard_normal((20, 2)) @ rng.standard_normal((2, 500))
    >>> result = count_components(signal + 3 * rng.standard_normal((20, 500)))
    >>> result.count, round(result.noise_variance)
    (2, 9)
    """
    data, center = read(x, "x", groups=False), check_flag(center, "center")
    freedom = len(data.values) - center
    singular = data.span(center=center).singular
    varying = (data.values != (data.values[0] if center else 0)).any(axis=0)
    result = count_in_spectrum(singular**2 / max(freedom, 1), freedom, int(varying.sum()), level)
    if 2 * result.count > len(singular) > 3:
        warnings.warn(
            f"{result.count} of {len(singular)} components were counted, so the noise may be "
            "correlated, or larger in some variables than in others. Look at the scree plot.",
            stacklevel=2,
        )
    return result


def count_in_spectrum(eigenvalues: Array, freedom: int, d: int, level: float) -> ComponentCount:
    """The count from all the non-zero eigenvalues, largest first, of d variables.

    Once k strong components are removed, the rest are those of a white matrix with k fewer rows and
    k fewer columns. Weak components make the later tests conservative.
    """
    if not 0 < check_number(level, "level", at_most=1) < 1:
        raise InputError(f"level must lie between 0 and 1, not {level!r}.")
    rank, longer = len(eigenvalues), max(freedom, d)
    if rank < 2:
        raise InputError("The noise cannot be estimated from data with fewer than two directions.")
    rest = np.cumsum(eigenvalues[::-1])[::-1]
    pvalues: list[float] = []
    for count in range(rank):
        if count == rank - 1:  # the last eigenvalue has nothing to be compared with
            threshold = rest[count]
            break
        law = _largest_share(rank - count, longer - count)
        pvalues.append(float(law.sf(eigenvalues[count] / rest[count])))
        if pvalues[-1] > level:
            threshold = law.isf(level) * rest[count]
            break
    noise = rest[count] * freedom / ((rank - count) * (longer - count))
    return ComponentCount(count, np.array(pvalues), float(noise), float(threshold), eigenvalues)


class _ShareOfTwo:
    """The exact law of the larger share u of two: 4 u (1 - u) is Beta((longer - 1) / 2, 1)."""

    def __init__(self, longer: int) -> None:
        self.power = (longer - 1) / 2

    def sf(self, share: float) -> float:
        return (4 * share * (1 - share)) ** self.power

    def isf(self, level: float) -> float:
        return (1 + np.sqrt(1 - level ** (1 / self.power))) / 2


@lru_cache(maxsize=256)
def _largest_share(shorter: int, longer: int) -> "stats.rv_continuous | _ShareOfTwo":
    """The law of a white Wishart matrix's largest eigenvalue over its trace.

    The share is independent of the trace, so its moments are those of the eigenvalue over those of
    a chi-square. A shifted gamma law is fitted to the first three.
    """
    if shorter == 2:
        return _ShareOfTwo(longer)
    if shorter <= MOST_EXACT:
        mean, variance, third = _moments(laws.wishart_largest_root(shorter, longer))
    else:
        mean, variance, third = _edge_moments()
        scale = Fraction(laws.wishart_scale(shorter, longer))
        mean = Fraction(laws.wishart_center(shorter, longer)) + scale * mean
        variance, third = variance * scale**2, third * scale**3
    size = shorter * longer
    first = mean / size
    second = (variance + mean**2) / (size * (size + 2))
    third = (third + 3 * mean * variance + mean**3) / (size * (size + 2) * (size + 4))
    spread = float(second - first**2) ** 0.5
    skewness = float(third - 3 * first * second + 2 * first**3) / spread**3
    return stats.pearson3(skewness, float(first), spread)


@lru_cache(maxsize=1)
def _edge_moments() -> tuple[Fraction, Fraction, Fraction]:
    return _moments(laws.tracy_widom(1))


def _moments(law: laws.Law) -> tuple[Fraction, Fraction, Fraction]:
    """The mean and two central moments, as fractions because their later differences cancel."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(24)
    tails, weights = stats.norm.sf(np.abs(nodes)), weights / weights.sum()
    values = np.where(nodes < 0, law.ppf(tails), law.isf(tails))
    mean = weights @ values
    second, third = (Fraction(weights @ (values - mean) ** power) for power in (2, 3))
    return Fraction(mean), second, third
