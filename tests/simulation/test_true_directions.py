"""The built-in angles on a user's model, against the same data's angles by definition."""

import numpy as np
import pytest

from hdlss_sim import with_noise
from hdlss_sim.errors import InputError
from hdlss_sim.models.declared import with_directions
from tests.simulation.simulate import generator, simulation, values


def unit(vector):
    return vector / np.linalg.norm(vector)


def random_axes(rng, n, d):
    """The directions differ between replications, and the last two rows give them away."""
    u, v = (np.linalg.qr(rng.standard_normal((size, 2)))[0].T for size in (d, 3))
    scores = rng.standard_normal((n, 2)) * [5, 3]
    x, y = scores @ u + rng.standard_normal((n, d)), scores @ v + rng.standard_normal((n, 3))
    x[-2:], y[-2:] = u, v
    return with_directions(x, y, pc=list(u), u=list(7 * u), v=list(v), canonical_x=u[0] + u[1])


@pytest.mark.parametrize("d", [4, 30])
def test_angles_to_directions_that_change(d):
    records = ["cos_pc(2)", "cos_u(2)", "sin_v(1, onto=[1, 2])", "score_correlation(1)"]
    cell = simulation(dict(kind=random_axes, n=9, d=d, center=False), records)
    for position, ours in enumerate(np.transpose(values(cell, 3))):
        x, y = cell.replay(generator(0, 0), position).values()
        (scores, _, pcs), (left, _, right) = np.linalg.svd(x), np.linalg.svd(x.T @ y)
        sine = np.sqrt(1 - np.sum((y[-2:] @ right[0]) ** 2))
        expected = [pcs[1] @ x[-1], left[:, 1] @ x[-1], sine, scores[:, 0] @ unit(x @ x[-2])]
        np.testing.assert_allclose(ours, np.abs(expected), rtol=1e-8)


def two_groups(rng, n, d):
    labels = np.arange(n) % 2
    signal = rng.standard_normal((n, 2)) + np.outer(labels, [0.6, 0.8]) * d**0.5
    return with_directions(with_noise(signal, d - 2), labels, target=[3, 4])


def test_a_target_beside_noise_at_any_dimension():
    records = ["cos_mean_difference() ** 2", "cos_dwd() ** 2", "cos_continuum(0.5) ** 2"]
    found = values(simulation(dict(kind=two_groups, n=8, d=1e12), records), 5)
    np.testing.assert_allclose(found, 1 / (1 + 4 / 8), atol=1e-4)


@pytest.mark.parametrize(
    ("directions", "words"),
    [
        ({}, "declares 0 true direction"),
        ({"pc": np.ones(3)}, "each of the 4 columns"),
        ({"pc": np.eye(4)}, "rows or in its columns"),
        ({"pc": [np.ones(4), np.arange(4)]}, "orthogonal"),
        ({"pc": np.zeros(4)}, "not 0"),
        ({"pcs": np.ones(4)}, "Did you mean 'pc'"),
        ({"v": np.ones(4)}, "return y too"),
    ],
)
def test_refusals(directions, words):
    def model(rng, n):
        return with_directions(rng.standard_normal((n, 4)), **directions)

    with pytest.raises(InputError, match=words):
        simulation(dict(kind=model, n=5), ["cos_pc(1)"])
