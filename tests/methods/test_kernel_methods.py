import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import expm
from sklearn.decomposition import FastICA
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import KernelCenterer

from hdlss_sim.errors import InputError
from hdlss_sim.methods import KernelCanonicalCorrelation, KernelICA, RidgeCanonicalCorrelation


@pytest.mark.parametrize("shape", [(15, 40), (40, 5)])
@pytest.mark.parametrize("ridges", [(None, None), (0.3, 0.01)])
def test_a_linear_kernel_gives_ridge_cca(draw, shape, ridges):
    x, y, new_x, new_y = (draw(*shape) + 1000 for _ in range(4))
    ours = KernelCanonicalCorrelation(*ridges, kernel="linear").fit(x, y)
    ridge = RidgeCanonicalCorrelation(*ridges).fit(x, y)
    for name in "penalized_correlations_", "correlations_", "covariances_", "x_ridge_":
        assert_allclose(getattr(ours, name), getattr(ridge, name))
    found, expected = (np.vstack(model.transform(new_x, new_y)) for model in (ours, ridge))
    assert_allclose(found * np.sign(found[0] * expected[0]), expected, atol=1e-8)


def test_a_linear_kernel_keeps_a_column_of_small_unit(draw):
    x = draw(30, 2) * [1e7, 1]
    model = KernelCanonicalCorrelation(0, 0, kernel="linear").fit(x, x[:, 1])
    assert_allclose(model.correlations_, [1])


def test_two_classes_have_one_correlation(draw):
    x = draw(30, 2)
    assert len(KernelCanonicalCorrelation().fit(x, x[:, 0] > 0).correlations_) == 1
    with pytest.raises(InputError, match="at most 1"):
        KernelCanonicalCorrelation(n_components=2).fit(x, x[:, 0] > 0)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "poly", "chi2", "cosine"])
def test_it_solves_the_dual_problem(rng, kernel):
    x = rng.random((30, 3))
    y = x[:, :2] ** 2 + 0.2 * rng.random((30, 2))
    model = KernelCanonicalCorrelation(0.01, 0.002, kernel=kernel, gamma=(0.7, 2)).fit(x, y)
    smoothers = []
    for block, gamma, ridge in (x, 0.7, 0.01), (y, 2, 0.002):
        gram = pairwise_kernels(block, metric=kernel, filter_params=True, gamma=gamma)
        gram = KernelCenterer().fit_transform(gram)
        smoothers.append(np.linalg.solve(gram + 29 * ridge * np.eye(30), gram))
    roots = np.sort(np.linalg.eigvals(smoothers[0] @ smoothers[1]).real)[::-1]
    assert_allclose(model.penalized_correlations_**2, roots[:2], rtol=1e-6)
    assert_allclose(pickle.loads(pickle.dumps(model)).score(x, y), model.correlations_.mean())


def test_a_low_rank_factor_agrees_with_the_whole_matrix(rng):
    x = rng.standard_normal((700, 2))
    y = np.cos(2 * x[:, 0]) + 0.3 * rng.standard_normal(700)
    whole, low = (KernelCanonicalCorrelation(max_rank=r).fit(x[:600], y[:600]) for r in (600, 200))
    assert low.ranks_[0] < 200
    assert_allclose(low.transform(x[600:]), whole.transform(x[600:]), atol=1e-5)
    assert low.correlations_[0] > 0.8
    with pytest.warns(UserWarning, match="leaves out .* Raise max_rank"):
        KernelCanonicalCorrelation(max_rank=3).fit(x, y)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "poly", "chi2"])
def test_the_defaults_ignore_the_unit_and_the_order(rng, kernel):
    x, y = rng.random((2, 25, 4))
    model = KernelCanonicalCorrelation(kernel=kernel)
    expected = model.fit(x, y).transform(x)
    assert_allclose(
        model.fit(1e5 * x[::-1], 1e-5 * y[::-1]).transform(1e5 * x), expected, atol=1e-6
    )


def amari(product):
    """0 if the product of the unmixing and mixing matrices only scales and reorders; at most 1."""
    p, k = np.abs(product), len(product)
    return ((p / p.max(0)).sum() + (p.T / p.max(1)).sum() - 2 * k) / (2 * k * (k - 1))


def uniform(rng, shape):
    return rng.uniform(-1, 1, shape)


def no_excess_kurtosis(rng, shape):
    """A Bernoulli variable with p (1 - p) = 1 / 6 has none, and Gaussian noise adds none."""
    return (rng.random(shape) < (3 - np.sqrt(3)) / 6) + 0.1 * rng.standard_normal(shape)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("law", "ratio"), [(uniform, 1.5), (no_excess_kurtosis, 0.3)])
def test_kernel_ica_against_fast_ica(rng, law, ratio):
    errors = []
    for mixing in rng.standard_normal((15, 2, 2)):
        x = law(rng, (500, 2)) @ mixing.T
        fits = KernelICA().fit(x), FastICA(random_state=0).fit(x)
        errors.append([amari(fit.components_ @ mixing) for fit in fits])
    ours, theirs = np.mean(errors, axis=0)
    assert ours < min(0.05, ratio * theirs)


def test_kernel_ica_unmixes_sources_of_several_kinds(rng):
    sources = np.c_[uniform(rng, 1200), rng.laplace(size=1200), no_excess_kurtosis(rng, (1200, 2))]
    mixing = rng.standard_normal((6, 4))
    x = sources @ mixing.T + 10
    model = KernelICA().fit(x)
    assert amari(model.components_ @ mixing * sources.std(axis=0)) < 0.04
    assert_allclose(np.cov(model.transform(x).T), np.eye(4), atol=1e-9)
    assert_allclose(model.inverse_transform(model.transform(x)), x)
    assert (np.diff(np.linalg.norm(model.mixing_, axis=0)) < 0).all()
    assert_allclose(KernelICA().fit(x[::-1, ::-1]).mixing_[::-1], model.mixing_, atol=1e-3)


def test_the_contrast_is_that_of_kernel_cca_and_is_at_a_minimum(rng):
    x = uniform(rng, (200, 2)) @ [[2, 1], [1, 1]]
    model = KernelICA(width=0.8, ridge=0.01).fit(x)

    def contrast(angle):
        first, second = (model.transform(x) @ expm(np.array([[0, angle], [-angle, 0]]))).T
        cca = KernelCanonicalCorrelation(0.01, 0.01, gamma=0.5 / 0.8**2, n_components=9)
        return -np.log1p(-(cca.fit(first[:, None], second).penalized_correlations_ ** 2)).sum() / 2

    assert_allclose(model.contrast_, contrast(0), rtol=1e-3)
    assert contrast(0) < min(contrast(-0.003), contrast(0.003))


def test_refusals(draw):
    x, y, cca = draw(10, 20), draw(10, 20), KernelCanonicalCorrelation
    for model, message in [
        (cca(kernel="sigmoid"), "Unknown kernel"),
        (cca(kernel=lambda a, b: 1 + np.abs(a - b).sum()), "not positive semi-definite"),
        (cca(kernel="chi2"), "not negative"),
        (cca(gamma=1e-15), "nearly constant"),
        (cca(gamma=(1, -1)), "y: gamma must"),
        (cca(0, 0, kernel="linear"), "Raise x_ridge"),
        (cca(1e-12), "ridge must be at least"),
        (cca(n_components=10), "at most 9"),
        (KernelICA(), "smaller n_components"),
        (KernelICA(2, width=0.01), "at least 0.1"),
    ]:
        with pytest.raises(InputError, match=message):
            model.fit(x, y)
