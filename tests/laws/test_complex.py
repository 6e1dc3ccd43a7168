"""The laws and constants of complex data."""

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from hdlss_sim import laws


def exact(*sizes):
    return (laws.wishart_largest_root if len(sizes) == 2 else laws.jacobi_largest_root)(*sizes, 2)


def khatri(sizes, x):
    """The cdf as a ratio of Hankel determinants of the weight's moments, in high precision."""
    count, spare = min(sizes[:2]), abs(sizes[0] - sizes[1])

    def moment(k, end):
        if len(sizes) == 2:
            return mpmath.gammainc(spare + k + 1, 0, mpmath.inf if end is None else end)
        shapes = spare + k + 1, sizes[2] - sizes[0] - sizes[1] + 1
        return mpmath.beta(*shapes) if end is None else mpmath.betainc(*shapes, 0, end)

    def determinant(end):
        moments = [moment(k, end) for k in range(2 * count)]
        unit = moments[1] / moments[0]
        rows = [
            [moments[i + j] / moments[0] / unit ** (i + j) for j in range(count)]
            for i in range(count)
        ]
        return mpmath.det(rows) * (moments[0] * unit ** (count - 1)) ** count

    with mpmath.workdps(150):
        cdf = determinant(mpmath.mpf(float(x))) / determinant(None)
        return float(cdf), float(1 - cdf)


def assert_matches_khatri(sizes):
    law = exact(*sizes)
    x = np.r_[law.ppf([1e-30, 1e-9, 0.03, 0.4]), law.isf([1e-3, 1e-12, 1e-60])]
    x = x[x < law.support()[1]]
    assert_allclose(np.c_[law.cdf(x), law.sf(x)], [khatri(sizes, at) for at in x], rtol=1e-10)


@pytest.mark.parametrize(
    "sizes",
    [
        (1, 1),
        (2, 2),
        (9, 9),
        (4, 13),
        (300, 3),
        (1, 1, 2),
        (7, 3, 10),
        (12, 13, 40),
        (5, 9, 10**12),
    ],
    ids=str,
)
def test_both_tails_against_high_precision(sizes):
    assert_matches_khatri(sizes)


@settings(derandomize=True, deadline=None, max_examples=8)
@given(st.integers(1, 6), st.integers(1, 60), st.integers(0, 200))
def test_any_small_design(p, q, spare):
    assert_matches_khatri((p, q, p + q + spare))


@pytest.mark.parametrize(("p", "q"), [(1, 1), (31, 31), (101, 5000)])
def test_a_flat_weight_gives_a_power_law(p, q):
    """At n = p + q the joint density is homogeneous, so the cdf is x^(p q)."""
    law, x = exact(p, q, p + q), np.exp(-np.geomspace(1e-8, 60, 50) / (p * q))
    assert_allclose(law.cdf(x), x ** (p * q), rtol=1e-9)
    assert_allclose(law.pdf([0, *x, 1]), p * q * np.r_[0, x, 1] ** (p * q - 1), rtol=1e-8)


def test_simulated_matrices():
    rng = np.random.default_rng(5)
    x, y = (rng.normal(size=(4000, 9, k, 2)) @ [1, 1j] / 2**0.5 for k in (5, 3))
    eigenvalue = np.linalg.norm(x, 2, axis=(1, 2)) ** 2
    root = np.linalg.norm(np.linalg.qr(x).Q.mT.conj() @ np.linalg.qr(y).Q, 2, axis=(1, 2)) ** 2
    assert stats.kstest(eigenvalue, exact(9, 5).cdf).pvalue > 1e-4
    assert stats.kstest(root, exact(5, 3, 9).cdf).pvalue > 1e-4
    assert stats.kstest(eigenvalue, laws.wishart_largest_root(9, 5).cdf).pvalue < 1e-8


@pytest.mark.parametrize(("family", "shape"), [("wishart", (4, 1)), ("jacobi", (1, 2, 10))])
def test_the_constants_are_accurate_to_second_order(family, shape):
    """Eight times the size divides an error of order n^(-2/3) by 4, and one of n^(-1/3) by 2."""
    s, errors = np.linspace(-4, 1, 21), []
    for size in (10, 80):
        sizes = [size * part for part in shape]
        center, scale = (
            laws.CONSTANTS[f"{family}_{k}"](*sizes, beta=2) for k in ("center", "scale")
        )
        errors.append(abs(exact(*sizes).cdf(center + scale * s) - laws.tracy_widom(2).cdf(s)).max())
    assert errors[0] / errors[1] > 3


@pytest.mark.parametrize("sizes", [(1, 1, 3), (7, 7, 20), (100, 200, 500)])
def test_the_edge_function_is_the_orthonormal_jacobi_function(sizes):
    p, q, n = sizes
    a, b = n - p - q, q - p
    with mpmath.workdps(60):
        gamma, phi = (mpmath.acos(mpmath.mpf(a + sign * b) / (n + 1)) for sign in (1, -1))
        scale = mpmath.cbrt(2 * mpmath.sin(phi + gamma) ** 4 / (n + 1) ** 2)
        scale /= mpmath.cbrt(mpmath.sin(phi) * mpmath.sin(gamma))
        norm = 2 ** (a + b + 1) * mpmath.gammaprod([p + a + 1, p + b + 1], [p + 1, p + a + b + 1])
        for s in (-2.5, -1, 0, 0.2):
            x = scale * s - mpmath.cos(phi + gamma)
            root = mpmath.sqrt((1 - x) ** (a + 1) * (1 + x) ** (b + 1) / norm / scale)
            expected = float(root * mpmath.jacobi(p, a, b, x))
            assert laws.jacobi_edge_function(s, *sizes) == pytest.approx(expected, rel=1e-10)


def test_the_edge_function_tends_to_airys_at_the_rate_of_the_lecture():
    def error(p):
        values = [laws.jacobi_edge_function(s, p, 2 * p, 5 * p) for s in range(-4, 4)]
        return max(abs(value - mpmath.airyai(s)) for s, value in enumerate(values, -4))

    assert error(100) / error(100_000) == pytest.approx(100, rel=0.2)
    assert laws.airy(-2) == pytest.approx(float(mpmath.airyai(-2)))
