"""Statistics of the sample cross-covariance X'Y / n."""

import numpy as np

from hdlss_sim.errors import InputError
from hdlss_sim.models.population import Layout
from hdlss_sim.models.sample import population_of
from hdlss_sim.models.samplers.sampler import Need
from hdlss_sim.statistics.analysis import Analysis, cross_rank
from hdlss_sim.statistics.angles import Compared, cosine, cosine_and_sine
from hdlss_sim.statistics.spectra import sum_of_squares
from hdlss_sim.statistics.statistic import Measure, index, needs, require_y


def _within_rank(layout: Layout, k: float) -> int:
    require_y(layout)
    return index(k, cross_rank(layout), "the rank of the sample cross-covariance")


@needs(Need.SMALL)
def singular_value(layout: Layout, k: float = 1) -> Measure:
    """The k-th singular value of the sample cross-covariance."""
    place = _within_rank(layout, k)
    return lambda batch: batch.cross.value(place) / layout.n


@needs(Need.NOTHING)
def population_singular_value(layout: Layout, k: float = 1) -> Measure:
    """The k-th singular value of the population cross-covariance."""
    place = index(k, min(layout.d, require_y(layout), 10**6), "the smaller dimension")
    value = population_of(layout).cross.value(place)
    return lambda batch: value


def _vectors(layout: Layout, k: float, side: int) -> Compared:
    place = _within_rank(layout, k)
    direction = population_of(layout).cross.directions(place)[side]
    return lambda batch: batch.cross.vectors(place)[side], direction


def _u(layout: Layout, k: float = 1) -> Compared:
    """The angle between the k-th sample and population left singular vectors."""
    return _vectors(layout, k, 0)


def _v(layout: Layout, k: float = 1) -> Compared:
    """The angle between the k-th sample and population right singular vectors."""
    return _vectors(layout, k, 1)


cos_u, sin_u = cosine_and_sine(_u, Need.SMALL)
cos_v, sin_v = cosine_and_sine(_v, Need.SMALL)


@needs(Need.SMALL)
def inner_product_sign(layout: Layout, k: float = 1) -> Measure:
    """1 if the k-th left and right vectors can both point towards the population's, else -1."""
    (left, u), (right, v) = _u(layout, k), _v(layout, k)
    return lambda batch: np.sign(cosine(left(batch), u)) * np.sign(cosine(right(batch), v))


def _require_corner(layout: Layout) -> None:
    require_y(layout)
    if any(side.frame or not side.signals for side in population_of(layout).sides):
        raise InputError("the corner needs a model whose first coordinates are signal columns")


@needs(Need.SMALL)
def corner(layout: Layout) -> Measure:
    """The (1, 1) entry of the sample cross-covariance."""
    _require_corner(layout)
    return lambda batch: batch.cross.matrices[:, 0, 0] / layout.n


@needs(Need.SMALL)
def off_corner_energy(layout: Layout) -> Measure:
    """The sum of the squares of all entries of the sample cross-covariance but the corner."""
    _require_corner(layout)

    def measure(batch: Analysis) -> np.ndarray:
        entries = batch.cross.matrices.reshape(batch.draw.count, -1)
        return sum_of_squares(entries[:, 1:]) / layout.n**2

    return measure
