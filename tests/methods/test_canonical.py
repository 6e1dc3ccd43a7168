import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import eigh, null_space
from scipy.optimize import minimize
from sklearn.cross_decomposition import PLSSVD
from sklearn.datasets import load_linnerud
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV

from hdlss_sim.errors import InputError
from hdlss_sim.methods import (
    ContinuumCanonicalCorrelation,
    ContinuumRegression,
    MaximumCovariance,
    RidgeCanonicalCorrelation,
    TiedCorrelationsWarning,
    canonical_path,
)


def negative_log_criterion(w, x, y, alpha):
    """-log T and its gradient, for both directions in one vector."""
    g, (u, v) = alpha / (1 - alpha), np.split(w, [x.shape[1]])
    a, b = x @ u, y @ v
    value = np.log((a @ b) ** 2) + (g - 1) * np.log(a @ a * (b @ b)) - g * np.log(u @ u * (v @ v))
    du = x.T @ (b / (a @ b) + (g - 1) * a / (a @ a)) - g * u / (u @ u)
    dv = y.T @ (a / (a @ b) + (g - 1) * b / (b @ b)) - g * v / (v @ v)
    return -value, -2 * np.concatenate([du, dv])


def test_linnerud_correlations_match_r():
    model = ContinuumCanonicalCorrelation(0, 3).fit(*load_linnerud(return_X_y=True))
    # R: cancor(exercise, physiological)$cor
    assert_allclose(model.correlations_, [0.7956081544, 0.2005560411, 0.07257028621], atol=1e-9)


def test_special_cases_match_scikit_learn(draw):
    x, y = draw(12, 40), draw(12, 30)
    peer, plain = PLSSVD(3, scale=False).fit(x, y), MaximumCovariance(3).fit(x, y)
    assert_allclose(abs(plain.x_directions_), abs(peer.x_weights_), atol=1e-9)
    assert_allclose(abs(plain.y_directions_), abs(peer.y_weights_), atol=1e-9)
    assert_allclose(plain.covariances_, np.linalg.svdvals(np.cov(x.T, y.T)[:40, 40:])[:3])
    half = ContinuumCanonicalCorrelation(0.5, 1).fit(x, y)
    assert_allclose(half.x_directions_[:, 0], plain.x_directions_[:, 0], atol=1e-9)
    paired = ContinuumCanonicalCorrelation(1, 3).fit(x, y)
    assert_allclose(paired.x_directions_.T, PCA(3).fit(x).components_, atol=1e-9)
    assert_allclose(abs(paired.y_directions_.T), abs(PCA(3).fit(y).components_), atol=1e-9)
    assert (paired.correlations_ > 0).all()


@pytest.mark.parametrize("alpha", [0, 0.15, 0.8])
def test_one_response_gives_continuum_regression(draw, rng, alpha):
    x, y = draw(10, 30), rng.standard_normal(10)
    model = ContinuumCanonicalCorrelation(alpha).fit(x, y)
    expected = ContinuumRegression(alpha, 1).fit(x, y).directions_
    assert_allclose(model.x_directions_ * model.y_directions_, expected, atol=1e-8)


@pytest.mark.parametrize("alpha", [0.02, 0.1, 0.2, 0.4, 0.5, 0.6, 0.85])
@pytest.mark.parametrize("shape", [(7, 9, 8), (12, 4, 3)])
def test_each_pair_matches_brute_force(draw, rng, alpha, shape):
    n, *widths = shape
    for _ in range(2):
        x, y = (block - block.mean(axis=0) for block in (draw(n, d) for d in widths))
        model = ContinuumCanonicalCorrelation(alpha, 2).fit(x, y)
        blocks = [(x, model.x_directions_), (y, model.y_directions_)]
        for k in range(2):
            bases = [null_space((z.T @ z @ found[:, :k]).T) for z, found in blocks]
            problem = (x @ bases[0], y @ bases[1], alpha)
            ours = np.concatenate([blocks[i][1][:, k] @ bases[i] for i in (0, 1)])
            assert_allclose(ours @ ours, 2)
            value, gradient = negative_log_criterion(ours, *problem)
            assert_allclose(gradient, 0, atol=1e-7)
            for start in rng.standard_normal((8, len(ours))):
                rival = minimize(negative_log_criterion, start, problem, "L-BFGS-B", jac=True)
                assert value <= rival.fun + 1e-9


@pytest.mark.parametrize("width", [4, 25])
def test_tied_correlations_give_the_limit_and_a_warning(draw, width):
    x, y = draw(10, 30), draw(10, width)
    with pytest.warns(TiedCorrelationsWarning, match="tied at 1"):
        limit = ContinuumCanonicalCorrelation(0, 3).fit(x, y)
    near = ContinuumCanonicalCorrelation(1e-7, 3).fit(x, y)
    assert_allclose(limit.correlations_, 1)
    assert_allclose(limit.x_directions_, near.x_directions_, atol=1e-4)
    assert_allclose(limit.y_directions_, near.y_directions_, atol=1e-4)


@pytest.mark.parametrize("penalty", ["ridge", "roughness", ("roughness", "ridge")])
@pytest.mark.parametrize("shape", [(12, 30, 20), (30, 6, 3)])
def test_penalized_cca_solves_the_full_eigenproblem(draw, penalty, shape):
    n, p, q = shape
    x, y = draw(n, p, 0).cumsum(axis=1), draw(n, q, 0).cumsum(axis=1)
    model = RidgeCanonicalCorrelation(0.7, 3, penalty=penalty, n_components=3).fit(x, y)
    between = np.cov(x.T, y.T)
    within = np.zeros_like(between)
    parts = (slice(p), slice(p, None))
    for part, ridge, kind in zip(parts, (0.7, 3), np.broadcast_to(penalty, 2), strict=True):
        root = np.diff(np.eye(len(between[part])), 2 * (kind == "roughness"), axis=0)
        within[part, part] = between[part, part] + ridge * root.T @ root
        between[part, part] = 0
    values, vectors = eigh(between, within)
    assert_allclose(model.penalized_correlations_, values[:-4:-1], atol=1e-9)
    for part, found in zip(parts, (model.x_directions_, model.y_directions_), strict=True):
        expected = vectors[part, :-4:-1]
        assert_allclose(abs(found), abs(expected) / np.linalg.norm(expected, axis=0), atol=1e-7)
    a, b = model.transform(x, y)
    assert_allclose(model.correlations_, np.diag(np.corrcoef(a.T, b.T), 3))


def test_roughness_handles_curves_of_constant_area(draw):
    x, y = draw(15, 20, 0).cumsum(axis=1), draw(15, 3)
    x -= x.mean(axis=1, keepdims=True)
    model = RidgeCanonicalCorrelation(penalty="roughness").fit(x, y)
    assert_allclose(model.x_directions_.sum(axis=0), 0, atol=1e-9)
    assert_allclose(model.covariances_, np.diag(np.cov(*(s.T for s in model.transform(x, y))), 2))


def test_tied_principal_directions_give_the_limit(draw):
    x, groups = draw(12, 20), np.eye(4)[np.arange(12) % 4]
    limit, near = (ContinuumCanonicalCorrelation(a, 1).fit(x, groups) for a in (1, 1 - 1e-7))
    assert_allclose(limit.y_directions_, near.y_directions_, atol=1e-5)


def test_held_out_correlation_tunes_the_ridge(draw):
    x, y = draw(24, 30), draw(24, 3)
    search = GridSearchCV(RidgeCanonicalCorrelation(n_components=1), {"x_ridge": [0.5]}, cv=2)
    found = search.fit(x, y).cv_results_["split0_test_score"]
    a, b = RidgeCanonicalCorrelation(0.5, n_components=1).fit(x[12:], y[12:]).transform(x, y)
    assert_allclose(found, np.corrcoef(a[:12, 0], b[:12, 0])[0, 1])


@pytest.mark.parametrize("folds", [15, 30])
def test_folds_of_one_or_two_rows_still_find_the_better_parameter(rng, folds):
    """The shared factor has little variance, so PCA (alpha = 1) misses it."""
    x, y = rng.standard_normal((2, 30, 4)) * [4, 1, 1, 1]
    y[:, 1] = x[:, 1] + 0.1 * y[:, 1]
    model = ContinuumCanonicalCorrelation(n_components=1)
    search = GridSearchCV(model, {"alpha": [1, 0]}, cv=folds, error_score="raise").fit(x, y)
    assert search.best_params_ == {"alpha": 0}
    assert search.cv_results_["mean_test_score"][0] < 0.6 < search.best_score_


def test_the_path_keeps_names_and_signs(draw):
    x, y = draw(20, 5), pd.DataFrame(draw(20, 3), columns=list("abc"))
    path = canonical_path(x, y)
    assert list(path.y_directions.index) == list("abc")
    scores = (x - x.mean(axis=0)) @ path.x_directions.to_numpy()
    assert ((scores[:, 1:] * scores[:, :-1]).sum(axis=0) > 0).all()
    model = ContinuumCanonicalCorrelation(0.3, 1).fit(x, y)
    assert_allclose(abs(path.x_directions[0.3]), abs(model.x_directions_[:, 0]))
    assert_allclose(path.correlations[0.3], model.correlations_[0])


def test_refusals(draw):
    x, y = draw(8, 20), pd.DataFrame(draw(8, 3), columns=list("abc"))
    for call, message in [
        (lambda: MaximumCovariance(4).fit(x, y), "at most 3"),
        (lambda: MaximumCovariance().fit(x, y).transform(x, y[list("cba")]), "in that order"),
        (lambda: MaximumCovariance().fit(x, y.assign(a=1j)), "real numbers"),
        (lambda: MaximumCovariance().fit(x, y.assign(b=np.nan)), "row 0, column 'b'"),
        (lambda: RidgeCanonicalCorrelation(0, 0).fit(x, y), "Raise x_ridge"),
        (lambda: RidgeCanonicalCorrelation(-1).fit(x, y), "X: The ridge must"),
        (lambda: RidgeCanonicalCorrelation(penalty="rough").fit(x, y), "'roughness'"),
        (lambda: RidgeCanonicalCorrelation(penalty="roughness").fit(x, y["a"]), "3 points"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
