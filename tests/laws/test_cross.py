"""The limits of cross-covariance spectra and of outliers, against high precision and NumPy."""

from math import comb

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.sparse.linalg import svds

from hdlss_sim import laws
from hdlss_sim.errors import InputError

RATIOS = [(1, 1), (1, 4), (0.3, 0.3), (3, 3), (0.5, 2), (1 + 1e-9, 1), (1e-6, 2), (1e6, 3e9)]


def exact_tail_and_density(p, q, s):
    """From the complex root of the cubic; z dt / t has an elementary integral."""
    with mpmath.workdps(60):
        p, q, s = (mpmath.mpf(float(value)) for value in (p, q, s))
        companion = [[-1 - p - q, s * s - p - q - p * q, -p * q], [1, 0, 0], [0, 1, 0]]
        z = max(mpmath.eig(mpmath.matrix(companion), right=False), key=mpmath.im)
        area = sum(k * mpmath.arg(z + k) for k in (1, p, q)) - 2 * z.imag
        sf = area / (mpmath.pi * min(1, p, q))
        return float(1 - sf), float(sf), float(2 * z.imag / (mpmath.pi * s * min(1, p, q)))


@pytest.mark.parametrize(("p", "q"), RATIOS)
def test_the_bulk_against_the_cubic(p, q):
    law = laws.cross_spectrum(p, q)
    s = law.ppf([1e-4, 0.02, 0.5, 0.9, 1 - 1e-4])
    expected = [exact_tail_and_density(p, q, at) for at in s]
    assert_allclose(np.c_[law.cdf(s), law.sf(s), law.pdf(s)], expected, rtol=1e-9)


def test_square_sides_give_the_fuss_catalan_numbers():
    law = laws.cross_spectrum(1, 1)
    s = law.ppf((np.arange(20_000) + 0.5) / 20_000)
    assert_allclose([np.mean(s ** (2 * k)) for k in (1, 2, 3)], [1, 3, comb(9, 3) / 7], rtol=1e-4)
    assert law.pdf(0) == np.inf


def test_the_density_at_a_hard_edge_is_its_limit():
    law = laws.cross_spectrum(0.3, 0.3)
    assert law.pdf(0) == pytest.approx(exact_tail_and_density(0.3, 0.3, 1e-9)[2])


@pytest.mark.parametrize("sizes", [(450, 250, 700), (200, 600, 900), (900, 200, 200)])
def test_one_simulated_spectrum_follows_the_bulk(sizes):
    n, d_x, d_y = sizes
    rng, count = np.random.default_rng(3), min(sizes)
    values = np.linalg.svdvals(rng.normal(size=(d_x, n)) @ rng.normal(size=(n, d_y)) / n)[:count]
    # Eigenvalues are rigid: the count below a point is off by about sqrt(log(count)).
    assert count * stats.kstest(values, laws.cross_spectrum(d_x / n, d_y / n).cdf).statistic < 6
    wrong = laws.cross_spectrum(1.2 * d_x / n, d_y / n)
    assert count * stats.kstest(values, wrong.cdf).statistic > 6


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.floats(0.5, 12), st.floats(0.5, 12), st.floats(0.5, 12))
def test_the_constants_against_high_precision(u, v, w):
    n, d_x, d_y = sizes = 10**u, 10**v, 10**w
    with mpmath.workdps(60):

        def log_x(z):
            return sum(mpmath.log(z + size - 0.5) for size in sizes) - mpmath.log(z)

        ends = mpmath.mpf(1e-3), mpmath.mpf(1e13)
        for _ in range(80):
            z = mpmath.sqrt(ends[0] * ends[1])
            ends = (z, ends[1]) if mpmath.diff(log_x, z) < 0 else (ends[0], z)
        center = mpmath.exp(log_x(z)) / mpmath.mpf(n) ** 2
        expected = float(center), float(center * mpmath.cbrt(mpmath.diff(log_x, z, 2) / 2))
    assert_allclose(
        [laws.cross_center(n, d_x, d_y), laws.cross_scale(n, d_x, d_y)], expected, 1e-11
    )


@pytest.mark.parametrize("beta", [1, 2])
def test_the_largest_singular_value_approaches_tracy_widom_at_second_order(beta):
    rng, count, unit = np.random.default_rng(4), 3000, np.array([1, 1j][:beta]) / beta**0.5

    def distance(n, d_x, d_y):
        x, y = (rng.normal(size=(count, n, d, beta)) @ unit for d in (d_x, d_y))
        product = x.mT.conj() @ y / n
        squares = np.linalg.eigvalsh(product @ product.mT.conj())[:, -1]
        center, scale = (f(n, d_x, d_y, beta) for f in (laws.cross_center, laws.cross_scale))
        return stats.kstest((squares - center) / scale, laws.tracy_widom(beta).cdf).statistic

    noise = stats.kstwo(count).isf(1e-4)
    assert distance(40, 20, 60) < 4 ** (-2 / 3) * distance(10, 5, 15) + noise


def leading(matrix):
    """The largest singular value and the first entries of its vectors, by Lanczos' iteration."""
    u, s, vt = svds(matrix, k=1, tol=1e-6, rng=0)
    return s[0], abs(u[0, 0]), abs(vt[0, 0])


def assert_mean_is(draws, expected):
    """Within 4.5 standard errors, and 1% for the bias of order 1 / n."""
    error = abs(np.mean(draws, axis=0) - expected)
    assert (error < 4.5 * stats.sem(draws, axis=0) + 0.01 * np.abs(expected)).all()


@pytest.mark.parametrize("signal", [(8, 8, 1), (12, 3, 0.6), (0.8, 20, -0.9)])
def test_cross_outliers_against_simulation(signal):
    rng, (n, d_x, d_y), (v_x, v_y, rho) = np.random.default_rng(6), (400, 200, 300), signal
    draws = []
    for _ in range(40):
        x, y = rng.normal(size=(n, d_x)), rng.normal(size=(n, d_y))
        y[:, 0] = v_y**0.5 * (rho * x[:, 0] + (1 - rho**2) ** 0.5 * y[:, 0])
        x[:, 0] *= v_x**0.5
        draws.append(leading(x.T @ y / n))
    own, mirrored = (*signal, d_x / n, d_y / n), (v_y, v_x, rho, d_y / n, d_x / n)
    limits = [
        laws.cross_spike_limit(*own),
        *map(laws.cross_spike_overlap, *zip(own, mirrored, strict=True)),
    ]
    assert_mean_is(draws, limits)


def test_signal_and_canonical_outliers_against_simulation():
    rng, n, draws = np.random.default_rng(7), 400, []
    for _ in range(40):
        x, y = rng.normal(size=(n, 80)), rng.normal(size=(n, 40))
        y[:, 0] = 0.8 * x[:, 0] + 0.6 * y[:, 0]
        root = leading(np.linalg.qr(x).Q.T @ np.linalg.qr(y).Q)[0] ** 2
        x[0, 0] += 1.3 * n**0.5
        value, _, cosine = leading(x / n**0.5)
        draws.append((root, value**2, cosine))
    signal = laws.signal_limit(1.3, 0.2), laws.signal_overlap(1.3, 0.2)
    assert_mean_is(draws, [laws.canonical_spike_limit(0.8, 0.2, 0.1), *signal])


def test_outliers_leave_the_edge_continuously():
    edge = laws.cross_spectrum(2, 0.5).edges[1]
    variances = np.linspace(0.1, 6, 3000)
    values, cosines = (
        np.array([limit(v, v, 0.7, 2, 0.5) for v in variances])
        for limit in (laws.cross_spike_limit, laws.cross_spike_overlap)
    )
    assert_allclose(values[cosines == 0], edge)
    assert cosines[0] == 0 < cosines[-1]
    assert 0 <= np.diff(values).min() <= np.diff(values).max() < 0.002
    assert np.diff(cosines).max() < 0.06
    threshold = (0.02 / 0.72) ** 0.25
    for correlation in (0, threshold, threshold + 1e-9):
        limit = laws.canonical_spike_limit(correlation, 0.1, 0.2)
        assert limit == pytest.approx(0.5)


def test_tied_outliers_have_no_cosine():
    with pytest.raises(InputError, match="same limit"):
        laws.cross_spike_overlap(9, 9, 0, 1, 1)
