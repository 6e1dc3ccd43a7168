"""What every estimator promises."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils.estimator_checks import check_estimator

from hdlss_sim import methods
from hdlss_sim.errors import InputError
from hdlss_sim.methods.span import span_of

pytestmark = [
    pytest.mark.filterwarnings("ignore::hdlss_sim.methods.TiedCorrelationsWarning"),
    pytest.mark.filterwarnings("ignore:Only .* stand out"),
]

DEFAULTS = [
    methods.ContinuumRegression(),
    methods.ContinuumRegressionCV(),
    methods.ContinuumCanonicalCorrelation(),
    methods.MaximumCovariance(),
    methods.RidgeCanonicalCorrelation(),
    methods.MeanDifference(),
    methods.DistanceWeightedDiscrimination(),
    methods.SparsePCA(),
]
KERNEL_METHODS = [methods.KernelCanonicalCorrelation(), methods.KernelICA(2)]
MODELS = [
    *DEFAULTS,
    *(methods.ContinuumRegression(alpha, 3) for alpha in (0, 0.2, 0.8, 1)),
    *(methods.ContinuumCanonicalCorrelation(alpha, 3) for alpha in (0, 0.1, 0.8, 1)),
]


@pytest.fixture(params=[(12, 40), (20, 6)], ids=["wide", "tall"])
def data(request, model, draw):
    x, y = draw(*request.param), draw(request.param[0], 15)
    if is_classifier(model):
        return x, np.arange(len(x)) % 3 == 0
    return x, y[:, 0] + x[:, 1] if is_regressor(model) else y


def directions(model, x, y):
    fitted = vars(clone(model).fit(x, y))
    return next(
        fitted[name] for name in ("directions_", "x_directions_", "direction_") if name in fitted
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("model", DEFAULTS + KERNEL_METHODS, ids=repr)
def test_scikit_learn_accepts_it(model):
    check_estimator(model)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_order_shift_unit_and_constant_columns_change_nothing(model, data, rng):
    x, y = data
    expected, order = directions(model, x, y), rng.permutation(x.shape[1])
    assert_allclose(np.linalg.norm(expected, axis=0), 1)
    assert_allclose(directions(model, x[:, order], y), expected[order], atol=1e-8)
    for shift, unit in [(1000, 1), (0, 1e-30), (0, 1e30)]:
        moved = y if is_classifier(model) else y * unit + shift
        assert_allclose(directions(model, x * unit + shift, moved), expected, atol=1e-8)
    padded = directions(model, np.column_stack([x, np.full((len(x), 50), 1000.1)]), y)
    assert_allclose(padded[:-50], expected, atol=1e-8)
    assert not padded[-50:].any()


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_duplicate_columns_share_their_loading(model, data):
    x, y = data
    first, second = np.split(directions(model, np.hstack([x, x]), y), 2)
    assert_allclose(first, second, atol=1e-9)
    if not isinstance(model, methods.SparsePCA):  # its threshold grows with d
        assert_allclose(first * np.sqrt(2), directions(model, x, y), atol=1e-8)


@pytest.mark.parametrize("model", DEFAULTS, ids=repr)
def test_names_are_kept_and_bad_data_refused(model, data):
    x, y = data
    frame = pd.DataFrame(x.copy()).add_prefix("gene")
    assert list(clone(model).fit(frame, y).feature_names_in_) == list(frame)
    assert_allclose(frame, x, rtol=0)
    with pytest.raises(InputError, match="NaN"):
        clone(model).fit(frame.assign(gene2=np.nan), y)
    if not isinstance(model, methods.SparsePCA):
        with pytest.raises(InputError, match=r"inconsistent numbers|rows differ"):
            clone(model).fit(x, y[1:])


@pytest.mark.parametrize("n", [8, 40])
@pytest.mark.parametrize("shift", [0, 1e6])
def test_rank_ignores_rounding_but_not_small_units(rng, n, shift):
    x = rng.standard_normal((n, 4)) @ rng.standard_normal((4, 12)) + shift
    assert span_of(x, center=True).rank == 4
    assert span_of(np.column_stack([x, 1e-6 * rng.standard_normal(n)]), center=True).rank == 5
    assert span_of(rng.standard_normal((n, 3)) * [1e-20, 1, 1e20], center=True).rank == 3


@pytest.mark.parametrize("shift", [0, 1000])
@pytest.mark.parametrize("kind", [np.asarray, pd.DataFrame])
def test_a_total_in_single_precision_is_not_a_further_variable(rng, kind, shift):
    parts = (rng.standard_normal((40, 4)) + shift).astype(np.float32)
    x, y = kind(np.column_stack([parts, parts.sum(axis=1)])), rng.standard_normal(40)
    groups = np.arange(40) % 3
    for test in [
        lambda x: methods.manova_test(x, groups[:, None]),
        lambda x: methods.cca_test(x, y),
        lambda x: methods.linear_hypothesis_test(x, np.eye(3)[groups], [1, -1, 0]),
        lambda x: methods.equal_covariance_test(x[:20], x[20:]),
    ]:
        assert test(x).parameters == test(parts.astype(float)).parameters
    exact = np.column_stack([parts, parts.sum(axis=1, dtype=float)])
    expected = np.linalg.pinv(exact - exact.mean(axis=0), rcond=1e-9) @ y
    assert_allclose(methods.ContinuumRegression(0).fit(x, y).coef_, expected, atol=1e-3)
    with pytest.raises(InputError, match="rank 4"):
        methods.ContinuumRegression(0.5, 5).fit(x, y)


def test_center_is_a_flag(rng):
    with pytest.raises(InputError, match="True or False"):
        methods.cca_test(*rng.standard_normal((2, 10)), center=2)


def test_array_functions_load_without_heavy_libraries():
    code = (
        "import sys; from hdlss_sim.methods import canonical, continuum, discrimination, sparse;"
        "print({'sklearn', 'matplotlib', 'pandas', 'scipy.stats', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_public_name_loads():
    assert [getattr(methods, name).__name__ for name in dir(methods)] == dir(methods)
