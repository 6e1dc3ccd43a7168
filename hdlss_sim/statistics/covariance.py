"""Statistics of the sample covariance X'X / n."""

from collections.abc import Callable

import numpy as np

from hdlss_sim.models.population import Layout
from hdlss_sim.models.sample import population_of
from hdlss_sim.models.samplers.sampler import Need
from hdlss_sim.statistics.analysis import Analysis, rank
from hdlss_sim.statistics.angles import Compared, cosine_and_sine
from hdlss_sim.statistics.statistic import Measure, index, needs


def _within_rank(layout: Layout, k: float) -> int:
    return index(k, rank(layout), "the rank of the sample covariance")


@needs(Need.EIGENVALUES)
def eigenvalue(layout: Layout, k: float = 1) -> Measure:
    """The k-th largest eigenvalue of the sample covariance."""
    place = _within_rank(layout, k)
    return lambda batch: batch.eigenvalues.value(place)


@needs(Need.EIGENVALUES)
def smallest_eigenvalue(layout: Layout) -> Measure:
    """The smallest non-zero eigenvalue of the sample covariance."""

    def measure(batch: Analysis) -> np.ndarray:
        values = batch.eigenvalues.values
        return np.where(values == 0, np.inf, values).min(axis=1)

    return measure


@needs(Need.EIGENVALUES)
def trace(layout: Layout) -> Measure:
    """The trace of the sample covariance."""
    return lambda batch: batch.eigenvalues.total()


def _pc(layout: Layout, k: float = 1) -> Compared:
    """The angle between the k-th sample and population principal components."""
    place = _within_rank(layout, k)
    direction = population_of(layout).principal.directions(place)[0]
    return lambda batch: batch.principal.vectors(place)[0], direction


cos_pc, sin_pc = cosine_and_sine(_pc, Need.SMALL)


@needs(Need.NOTHING)
def population_eigenvalue(layout: Layout, k: float = 1) -> Measure:
    """The k-th largest eigenvalue of the population covariance of X."""
    place = index(k, min(layout.d, 10**6), "the dimension or a million")
    value = population_of(layout).principal.value(place)
    return lambda batch: value


def power_sums(layout: Layout) -> Callable[[], tuple[float, float]]:
    """The population's sums of eigenvalues and of their squares; lazily, as they may cost O(d)."""
    population = population_of(layout)
    values, noise = population.principal.values, population.x.noise
    return lambda: (values.sum() + noise.sums[0], np.square(values).sum() + noise.sums[1])


@needs(Need.NOTHING)
def population_trace(layout: Layout) -> Measure:
    """The trace of the population covariance of X."""
    sums = power_sums(layout)
    return lambda batch: sums()[0]


@needs(Need.NOTHING)
def sphericity(layout: Layout) -> Measure:
    """The population's epsilon: (sum of eigenvalues)^2 / (d times the sum of their squares)."""
    sums = power_sums(layout)
    return lambda batch: sums()[0] / sums()[1] * (sums()[0] / layout.d)
