"""Roy's largest-root tests, for the problems of Johnstone's third Wald lecture.

Rows are observations. Centring costs one degree of freedom; pass `center=False` only when the
means are known to be zero. Except in `covariance_test`, a variable that is constant or a linear
combination of others is not counted.
"""

from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from hdlss_sim.errors import InputError, suggestion
from hdlss_sim.methods.hypotheses.root_results import (
    CanonicalCorrelationTest,
    LargestRootTest,
    jacobi_pvalues,
    wishart_pvalues,
)
from hdlss_sim.methods.inputs import (
    Array,
    as_groups,
    as_matrix,
    check_flag,
    check_number,
    check_rows,
)
from hdlss_sim.methods.span import centered, coarseness, span_of

Result = TypeVar("Result", bound=LargestRootTest)
ALTERNATIVES = ("two-sided", "greater", "less")
MEND = "Use more rows, or fewer variables chosen without looking at the effect under test."


def covariance_test(x: ArrayLike, *, variance: float, center: bool = True) -> LargestRootTest:
    """Test that the covariance of x (n, d) is `variance` times the identity; d may exceed n.

    The statistic is the largest eigenvalue of X'X / variance, so the test detects directions of
    excess variance. `variance` must be known, not estimated from x.
    """
    data, center = as_matrix(x, "x"), check_flag(center, "center")
    deviation = np.sqrt(check_number(variance, "variance", zero=False))
    n, p = len(data) - center, data.shape[1]
    if n < 1:
        raise InputError("Too few observations: centring needs at least 2 rows.")
    singular = span_of(data, center=center).singular
    roots = np.pad((singular / deviation) ** 2, (0, min(n, p) - len(singular)))
    root = float(roots[0])
    return LargestRootTest(root, *wishart_pvalues(root, n, p), {"n": n, "p": p}, roots)


def cca_test(x: ArrayLike, y: ArrayLike, *, center: bool = True) -> CanonicalCorrelationTest:
    """Test that x (n, p) and y (n, q) are uncorrelated; needs n > p + q.

    The statistic is the largest squared canonical correlation. The result also has the sequential
    tests of the later correlations.
    """
    first, second, center = as_matrix(x, "x"), as_matrix(y, "y"), check_flag(center, "center")
    check_rows(x=first, y=second)
    check_width(first, second)
    x_basis = span_of(first, center=center, magnitude=coarseness(x, first)).left
    y_basis = span_of(second, center=center, magnitude=coarseness(y, second)).left
    return root_test(CanonicalCorrelationTest, y_basis.T @ x_basis, len(first) - center)


def manova_test(x: ArrayLike, groups: ArrayLike) -> LargestRootTest:
    """Test that the rows of x (n, p) have the same mean in all g groups; needs n >= p + g.

    The statistic is the largest eigenvalue u of (H + E)^-1 H, for the sums of squares between and
    within groups. Programs that report the largest eigenvalue of E^-1 H give u / (1 - u).
    """
    data = as_matrix(x, "x")
    codes, levels = as_groups(groups, "groups")
    check_rows(x=data, groups=codes)
    if len(levels) < 2:
        raise InputError("groups has only one group. Give at least two to compare.")
    check_width(data)
    basis = span_of(data, center=True, magnitude=coarseness(x, data)).left
    sums = np.reshape([np.bincount(codes, column) for column in basis.T], (-1, len(levels)))
    between = (sums / np.sqrt(np.bincount(codes))).T
    return root_test(LargestRootTest, between, len(data) - 1, len(levels) - 1)


def equal_covariance_test(
    x: ArrayLike, y: ArrayLike, *, alternative: str = "two-sided", center: bool = True
) -> LargestRootTest:
    """Test that the samples x (n1, p) and y (n2, p) have the same covariance matrix.

    With their sums of squares A and B, "greater" (x varies more in some direction) uses the
    largest eigenvalue of (A + B)^-1 A, and "less" that of (A + B)^-1 B. "two-sided" reports the
    more significant side with its p-values doubled, and needs more than p rows in each sample.
    """
    if alternative not in ALTERNATIVES:
        mend = suggestion(str(alternative), ALTERNATIVES)
        raise InputError(f"Unknown alternative {alternative!r}. {mend}")
    samples, center = [as_matrix(x, "x"), as_matrix(y, "y")], check_flag(center, "center")
    named = hasattr(x, "columns") and hasattr(y, "columns")
    if samples[0].shape[1] != samples[1].shape[1] or (named and list(x) != list(y)):  # type: ignore[arg-type]
        raise InputError("x and y must have the same columns, in the same order.")
    freedoms = [len(sample) - center for sample in samples]
    if min(freedoms) < 1:
        raise InputError("Too few observations: each sample needs at least 2 rows.")
    magnitude = np.abs(np.vstack(samples)).max(axis=0)
    magnitude += np.maximum(coarseness(x, samples[0]), coarseness(y, samples[1]))
    stacked = np.vstack([centered(sample)[0] if center else sample for sample in samples])
    check_width(stacked)
    parts = np.split(span_of(stacked, center=False, magnitude=magnitude).left, [len(samples[0])])
    sides = {"two-sided": [0, 1], "greater": [0], "less": [1]}[alternative]
    results = [root_test(LargestRootTest, parts[i], sum(freedoms), freedoms[i]) for i in sides]
    best = min(results, key=lambda result: result.pvalue)
    doubled = np.minimum(1, len(sides) * np.array([best.pvalue, best.tracy_widom_pvalue])).tolist()
    return replace(best, pvalue=doubled[0], tracy_widom_pvalue=doubled[1])


def check_width(*blocks: Array) -> None:
    """Refuse HDLSS data even when repeated or adjusted rows give them a deceptively low rank."""
    for block in blocks:
        n, d = block.shape
        if d > n and (d := np.unique(block[:, np.ptp(block, axis=0) > 0], axis=1).shape[1]) > n:
            raise InputError(f"Too few observations: {n} rows for {d} variables. {MEND}")


def root_test(kind: type[Result], hypothesis: Array, n: int, q: int | None = None) -> Result:
    """The test of A = H'H, for H (rows, p) in coordinates where A + B is the identity.

    A + B has n degrees of freedom, and A has q: by default, the number of rows of H.
    """
    p, q = hypothesis.shape[1], len(hypothesis) if q is None else q
    if p == 0 or q == 0:
        raise InputError("The data do not vary, so there is nothing to test.")
    if p + q > n:
        raise InputError(
            f"Too few observations: {p} independent variables need at least {p} degrees of freedom "
            f"for error, but {n - q} are left, so the largest root is 1 whatever the data. {MEND}"
        )
    roots = np.minimum(np.linalg.svd(hypothesis, compute_uv=False)[: min(p, q)], 1) ** 2
    root = float(roots[0])
    return kind(root, *jacobi_pvalues(root, p, q, n), {"p": p, "q": q, "n": n}, roots)
