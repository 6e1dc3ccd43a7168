import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from hdlss_sim import laws, report
from hdlss_sim.errors import InputError
from hdlss_sim.methods import count_components
from hdlss_sim.methods.hypotheses.components import count_in_spectrum


def threshold(eigenvalues, **options):
    ax = report.scree_plot(eigenvalues, Figure().subplots(), **options)
    return next(line for line in ax.lines if "threshold" in line.get_label()).get_ydata()[0]


@pytest.mark.parametrize(("n", "d", "spikes"), [(20, 200, 0), (3, 50, 0), (30, 4, 0), (6, 9, 2)])
def test_the_count_exceeds_the_truth_as_often_as_the_level_says(rng, n, d, spikes):
    count = 1500
    x = 7 * rng.standard_normal((count, n, d)) * np.r_[[1e4, 1e2][:spikes], np.ones(d - spikes)]
    spectra = np.linalg.svd(x - x.mean(axis=1, keepdims=True), compute_uv=False)[:, : n - 1] ** 2
    found = [count_in_spectrum(spectrum, n - 1, d, 0.1) for spectrum in spectra]
    assert abs(np.mean([f.count > spikes for f in found]) - 0.1) < 4 * np.sqrt(0.09 / count)
    variances = [f.noise_variance / (n - 1) for f in found if f.count == spikes]
    assert_allclose(np.mean(variances), 49, rtol=0.04)


@pytest.mark.parametrize("shape", [(20, 300), (60, 8)])
def test_no_unit_divisor_or_constant_column_matters(rng, shape):
    n, d = shape
    x = rng.standard_normal(shape) + 2 * rng.standard_normal((n, 2)) @ rng.standard_normal((2, d))
    result = count_components(x, 0.01)
    assert result.count == 2
    assert result.eigenvalues[2] < result.threshold < result.eigenvalues[1]
    moved = count_components(np.column_stack([1e-6 * x + 5, np.ones((n, 40))]), 0.01)
    assert_allclose(moved.pvalues, result.pvalues, rtol=1e-4)
    variances = PCA().fit(x).explained_variance_
    assert_allclose(result.eigenvalues, variances[: n - 1])
    single = PCA().fit(x.astype(np.float32)).explained_variance_
    for spectrum, unit in (variances, 1), (single, 1), (1e-9 * variances[: n - 1], 1e-9):
        assert_allclose(
            threshold(spectrum, n=n, d=d, level=0.01), unit * result.threshold, rtol=1e-4
        )
    uncentred, expected = np.linalg.svdvals(x) ** 2 / n, count_components(x, center=False)
    assert_allclose(threshold(uncentred, n=n, d=d, center=False), expected.threshold)


def test_the_threshold_is_where_the_pvalue_equals_the_level(rng):
    result = count_components(rng.standard_normal((25, 80)), 0.001)
    at_its_pvalue = count_in_spectrum(result.eigenvalues, 24, 80, result.pvalues[0] * (1 - 1e-9))
    assert_allclose(at_its_pvalue.threshold, result.eigenvalues[0])


@pytest.mark.parametrize("variance", [0.01, 9])
def test_a_known_variance_scales_the_scree_threshold(variance):
    line = threshold([3.0, 2.0], n=30, d=60, variance=variance)
    assert_allclose(laws.wishart_largest_root(30, 60).sf(30 * line / variance), 0.05, atol=0.004)


def test_noise_of_unequal_sizes_gets_a_warning(draw):
    with pytest.warns(UserWarning, match="larger in some variables"):
        count_components(draw(100, 10, 2))


def test_refusals(rng):
    x = rng.standard_normal((10, 30))
    for call, message in [
        (lambda: count_components(x, 5), "from 0 to 1"),
        (lambda: count_components(x, 0), "between 0 and 1"),
        (lambda: count_components(x[:2]), "fewer than two directions"),
        (lambda: count_components(np.ones((5, 3))), "fewer than two directions"),
        (lambda: threshold([3.0, 2.0, 1.0], n=10, d=30), "all 9 eigenvalues"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
