"""The permutation test of a relation between x and y, which needs no bound on the dimension."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from hdlss_sim.errors import InputError
from hdlss_sim.methods.frames import Groups, Variables, read, read_groups
from hdlss_sim.methods.hypotheses.criteria import Criterion
from hdlss_sim.methods.inputs import Array, check_choice, check_count
from hdlss_sim.methods.labels import check_rows

MOST_RESAMPLES = 10**8
# Rounding must not put a permutation that ties with the data below them.
TIED = 1e-9

Shuffle = Callable[[np.random.Generator], np.ndarray]


@runtime_checkable
class Relating(Protocol):
    """An estimator that relates x to y."""

    def _response(self, y: ArrayLike) -> Variables: ...
    def _criterion(self, x: Variables, y: Variables, groups: Groups | None) -> Criterion: ...


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """The outcome of `permutation_test`.

    Attributes
    ----------
    statistic : the criterion of the data.
    pvalue : (1 + the permutations that reach it) / (1 + resamples).
    standard_error : the Monte Carlo error of `pvalue`.
    criterion : what the statistic is, in words.
    exchange : "rows", "within" groups, or "between" whole groups.
    null_distribution : the criterion of each permutation.
    """

    statistic: float
    pvalue: float
    standard_error: float
    criterion: str
    exchange: str
    null_distribution: Array = field(repr=False)


def permutation_test(
    estimator: Relating,
    x: ArrayLike,
    y: ArrayLike,
    *,
    resamples: int = 999,
    seed: int | np.random.Generator | None = 0,
    groups: ArrayLike | None = None,
    exchange: str | None = None,
) -> PermutationTest:
    """Test that x and y are independent, by the criterion of the estimator's first component.

    The level is exact at any dimension and for any law, if the rows are exchangeable. The data are
    reduced to n columns or fewer once.

    Parameters
    ----------
    estimator : any regression, two-block or two-class estimator of `methods`. Only its parameters
        are used, and they must not have been tuned on y.
    x, y : as its `fit` takes them.
    resamples : the number of random permutations of y's rows.
    seed : of the permutations. None draws fresh ones in each call.
    groups : a label for each row, such as its subject or batch.
    exchange : "within" permutes the rows of each group among themselves. "between" exchanges whole
        groups of equal size. By default it is "between" if x or y is constant in every group, as
        the response is for repeated measurements, and otherwise "within".

    Returns
    -------
    A PermutationTest.

    References
    ----------
    Phipson and Smyth (2010), Permutation p-values should never be zero, Statistical Applications in
    Genetics and Molecular Biology 9.

    Examples
    --------
    >>> from hdlss_sim.methods import MaximumCovariance
    >>> rng = np.random.default_rng(0)
    >>> x, y = rng.standard_normal((20, 1)) + rng.standard_normal((2, 20, 500))
    >>> permutation_test(MaximumCovariance(), x, y).pvalue
    0.001
    """
    if isinstance(estimator, type) or not isinstance(estimator, Relating):
        raise InputError(
            "estimator must be one of hdlss_sim's that relate x to y, such as MaximumCovariance(), "
            f"not {estimator!r}. Apply the earlier steps of a pipeline to x yourself; they must "
            "not use y."
        )
    if check_count(resamples, "resamples") > MOST_RESAMPLES:
        raise InputError(f"resamples must be at most {MOST_RESAMPLES:,}, not {resamples:,}.")
    try:
        rng = np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}.") from None
    first, second = read(x, "x"), estimator._response(y)
    grouping = None if groups is None else read_groups(groups, "groups")
    check_rows(first, second, *([grouping] if grouping else []))
    for block in first, second:
        if not np.ptp(block.values, axis=0).any():
            raise InputError(f"{block.name} does not vary, so there is nothing to test.")
    exchange, shuffle = _shuffle(grouping, exchange, first.values, second.values)

    criterion = estimator._criterion(first, second, grouping)
    observed = criterion.of(np.arange(len(first.values)))
    null = np.fromiter((criterion.of(shuffle(rng)) for _ in range(resamples)), float, resamples)
    if not (np.isfinite(observed) and np.isfinite(null).all()):
        raise InputError(f"The {criterion.name} overflows. Rescale the data.")
    pvalue = (1 + int((null >= observed - TIED * abs(observed)).sum())) / (1 + resamples)
    error = (pvalue * (1 - pvalue) / resamples) ** 0.5
    return PermutationTest(observed, pvalue, error, criterion.name, exchange, null)


def _shuffle(groups: Groups | None, exchange: str | None, *blocks: Array) -> tuple[str, Shuffle]:
    """What is exchanged, and a function that draws such a permutation of the rows."""
    n = len(blocks[0])
    if groups is None:
        if exchange is not None:
            raise InputError("exchange needs groups: give a label for each row.")
        return "rows", lambda rng: rng.permutation(n)
    codes = groups.values
    sizes, members = np.bincount(codes), np.argsort(codes, kind="stable")
    starts = np.cumsum(sizes) - sizes
    if exchange is None:
        constant = any((block == block[members[starts[codes]]]).all() for block in blocks)
        exchange = "between" if constant else "within"
    if check_choice(exchange, "exchange", ("within", "between")) == "within":
        if sizes.max() == 1:
            raise InputError("Every group has one row, so none can be permuted. Leave out groups.")
        return exchange, _within(codes)
    if len(set(sizes)) == len(sizes):
        raise InputError(
            "No two groups have the same size, so none can be exchanged. Test the groups' means."
        )
    partners, position = _within(sizes), np.argsort(members) - starts[codes]
    return exchange, lambda rng: members[starts[partners(rng)][codes] + position]


def _within(codes: np.ndarray) -> Shuffle:
    """Uniform permutations that move each entry to one with the same code."""
    places = np.argsort(np.argsort(codes, kind="stable"))
    return lambda rng: np.lexsort((rng.random(len(codes)), codes))[places]
