"""The angle between a method's estimated direction and the true one."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hdlss_sim.errors import InputError
from hdlss_sim.models.draw import reflect
from hdlss_sim.models.population import Layout
from hdlss_sim.models.sample import population_of, true_direction
from hdlss_sim.models.samplers.sampler import Need
from hdlss_sim.statistics.analysis import Analysis
from hdlss_sim.statistics.angles import Compared, cosine_and_sine


def _continuum(layout: Layout, alpha: float) -> Compared:
    """The angle between the first continuum direction and the true direction."""
    from hdlss_sim.methods.continuum import continuum_directions

    if not 0 <= alpha <= 1:
        raise InputError(f"alpha must be between 0 and 1, not {alpha:g}")

    def estimates(batch: Analysis) -> np.ndarray:
        pairs = zip(*batch.data.centred, strict=True)
        found = [continuum_directions(x, y[:, 0], alpha=alpha, n_components=1) for x, y in pairs]
        return np.array(found)[:, :, 0]

    return estimates, true_direction(layout)


def _discriminant(layout: Layout, direction: Callable[..., np.ndarray]) -> Compared:
    labels = population_of(layout).labels
    if labels is None:
        raise InputError('this needs class labels; use kind "two_class"')
    truth = true_direction(layout)
    return lambda batch: np.array([direction(x, labels) for x in batch.data.small[0]]), truth


def _dwd(layout: Layout) -> Compared:
    """The angle between the distance-weighted discrimination direction and the true one."""
    from hdlss_sim.methods.discrimination import dwd_direction

    return _discriminant(layout, dwd_direction)


def _mean_difference(layout: Layout) -> Compared:
    """The angle between the sample and population differences of the class means."""
    from hdlss_sim.methods.discrimination import mean_difference_direction

    return _discriminant(layout, mean_difference_direction)


def _sparse_pc(
    layout: Layout, selection: float = 1, noise_variance: float | None = None
) -> Compared:
    """The angle between the first sparse principal component and the population's first."""
    from hdlss_sim.methods.sparse import sparse_directions

    if selection < 0 or (noise_variance is not None and noise_variance <= 0):
        raise InputError("selection must not be negative, and noise_variance must be positive")
    population = population_of(layout)
    axis, frame = population.principal.directions(1)[0], population.x.frame
    sparse = partial(sparse_directions, selection=selection, noise_variance=noise_variance)

    def estimates(batch: Analysis) -> np.ndarray:
        assert batch.data.full is not None
        data = reflect(batch.data.full[0])[:, :-1] if layout.center else batch.data.full[0]
        return np.array([sparse(x)[:, 0] for x in data])

    return estimates, frame.axes(0, layout.d) @ axis if frame else axis


cos_continuum, sin_continuum = cosine_and_sine(_continuum, Need.SMALL, looped=True)
cos_dwd, sin_dwd = cosine_and_sine(_dwd, Need.SMALL, looped=True)
cos_mean_difference, sin_mean_difference = cosine_and_sine(
    _mean_difference, Need.SMALL, looped=True
)
cos_sparse_pc, sin_sparse_pc = cosine_and_sine(_sparse_pc, Need.FULL, looped=True)
