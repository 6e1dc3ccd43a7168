"""The estimators and tests against their peers, at the size of Lee's mouse data and smaller."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from cca_zoo.nonparametric import KCCA
from dwd.gen_kern_dwd import KernGDWD
from dwd.socp_dwd import DWD
from ikpls.numpy import PLS
from sklearn.cross_decomposition import PLSSVD, PLSRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict, permutation_test_score
from statsmodels.multivariate.cancorr import CanCorr
from statsmodels.multivariate.manova import MANOVA

from benchmarks.measure import Row, duration, seconds, speedup
from hdlss_sim import methods

N, D, COMPONENTS = 36, 17_000, 5


def factor_data(n: int, d: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Three shared factors in noise, and a response that follows the weakest."""
    rng = np.random.default_rng(seed)
    factors = rng.standard_normal((n, 3))
    x = (factors * [1, 0.5, 0.2]) @ rng.standard_normal((3, d)) + rng.standard_normal((n, d))
    return x, factors[:, 2] + 0.3 * rng.standard_normal(n)


def once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def regression_rows(n: int, d: int, targets: list[float | None]) -> Iterator[Row]:
    x, y = factor_data(n, d)
    size = f"n = {n}, d = {d:,}"
    pls = PLSRegression(COMPONENTS, scale=False)
    theirs = seconds(lambda: cross_val_predict(pls, x, y, cv=LeaveOneOut()), repeats=2)
    ours = seconds(lambda: methods.ContinuumRegressionCV([0.5], COMPONENTS).fit(x, y))
    yield speedup(f"leave-one-out PLS, {size}", ours, "scikit-learn", theirs, targets[0])
    ours = seconds(lambda: methods.ContinuumRegressionCV(max_components=COMPONENTS).fit(x, y))
    work = f"leave-one-out, 11 alphas by 5 components, {size}"
    yield speedup(work, ours, "scikit-learn, PLS alone", theirs, targets[1])

    theirs = seconds(lambda: pls.fit(x, y), repeats=20)
    fits = [methods.ContinuumRegression(alpha, COMPONENTS) for alpha in (0.25, 0.5, 0.75)]
    ours = max(seconds(lambda model=model: model.fit(x, y), repeats=20) for model in fits)
    work = f"time of one continuum fit over one PLS fit, {size}"
    other = f"scikit-learn: {duration(theirs)}"
    yield Row(work, duration(ours), other, ours / theirs, targets[2], at_most=True)

    ours = seconds(lambda: methods.ContinuumRegression(0.5, COMPONENTS).fit(x, y), repeats=20)
    yield speedup(f"PLS fit, {size}", ours, "scikit-learn", theirs, None)
    peer = PLS(algorithm=1, scale_X=False, scale_Y=False)
    theirs = seconds(lambda: peer.fit(x, y, COMPONENTS), repeats=20)
    yield speedup(f"PLS fit, {size}", ours, "ikpls", theirs, None)


def largest_root_rows(n: int, p: int) -> Iterator[Row]:
    """After the first call, which tabulates the exact law. statsmodels has an F bound instead."""
    x, y = np.hsplit(factor_data(n, 2 * p)[0], 2)
    groups = np.arange(n) % 6
    design, contrast = np.eye(6)[groups], np.diff(np.eye(6), axis=0)
    ours = seconds(lambda: methods.manova_test(x, groups), repeats=20)
    theirs = seconds(lambda: MANOVA(x, design).mv_test([("groups", contrast)]), repeats=20)
    yield speedup(f"repeated MANOVA, n = {n}, p = {p}", ours, "statsmodels", theirs, 2)
    ours = seconds(lambda: methods.cca_test(x, y), repeats=20)
    theirs = seconds(lambda: CanCorr(x, y).corr_test(), repeats=20)
    yield speedup(f"repeated CCA test, n = {n}, p = q = {p}", ours, "statsmodels", theirs, 2)


def permutation_rows() -> Iterator[Row]:
    """scikit-learn's time is in proportion to its permutations, so it is timed on 19 and scaled."""
    data, response = factor_data(N, 10_000)
    x, y = np.hsplit(data, 2)
    for model, target, least in [
        (methods.MaximumCovariance(), y, 50),
        (methods.RidgeCanonicalCorrelation(), y, 50),
        (methods.KernelCanonicalCorrelation(), y, 50),
        (methods.ContinuumCanonicalCorrelation(0.25), y, None),
        (methods.ContinuumRegression(0.25), response, 50),
        (methods.DistanceWeightedDiscrimination(), response > np.median(response), None),
    ]:
        ours = seconds(partial(methods.permutation_test, model, x, target), repeats=1)
        theirs = 50 * once(partial(permutation_test_score, model, x, target, n_permutations=19))
        size = "5,000 + 5,000" if target is y else "5,000"
        work = f"999 permutations of {model}, n = {N}, d = {size}"
        yield speedup(work, ours, "permutation_test_score, 50 times that of 19", theirs, least)


def kernel_rows() -> Iterator[Row]:
    rng, model = np.random.default_rng(0), methods.KernelCanonicalCorrelation()
    x = rng.standard_normal((10_000, 5))
    y = x**2 + rng.standard_normal(x.shape)
    for n in 100, 1000:
        ours = seconds(partial(model.fit, x[:n], y[:n]))
        theirs = seconds(partial(KCCA(2, kernel="rbf").fit, [x[:n], y[:n]]), repeats=1)
        yield speedup(f"kernel CCA, n = {n:,}, d = 5 + 5", ours, "cca-zoo", theirs, 2)
    large = once(partial(model.fit, x, y))
    work = "time of kernel CCA on 10,000 rows over that on 1,000, at rank 1,000"
    yield Row(
        work, duration(large), f"1,000 rows: {duration(ours)}", large / ours, 15, at_most=True
    )


def rows() -> Iterator[Row]:
    yield from regression_rows(N, D, [10, 2, 3])
    yield from regression_rows(60, 400, [10, 1.5, 1.5])
    yield from largest_root_rows(48, 4)
    yield from permutation_rows()
    yield from kernel_rows()

    x, y = factor_data(N, D)
    labels = y > np.median(y)
    ours = seconds(lambda: methods.DistanceWeightedDiscrimination().fit(x, labels))
    theirs = once(lambda: DWD(C="auto").fit(x, labels))
    yield speedup(f"DWD, n = {N}, d = {D:,}", ours, "dwd.DWD", theirs, 20)
    theirs = seconds(lambda: KernGDWD(kernel="linear").fit(x, labels))
    yield speedup(f"DWD, n = {N}, d = {D:,}", ours, "dwd.KernGDWD, linear kernel", theirs, 2)

    first, second = np.hsplit(factor_data(N, 10_000)[0], 2)
    ours = seconds(lambda: methods.MaximumCovariance(2).fit(first, second))
    theirs = once(lambda: PLSSVD(2, scale=False).fit(first, second))
    work = f"maximum covariance, n = {N}, d = 5,000 + 5,000"
    yield speedup(work, ours, "PLSSVD", theirs, 1000)
