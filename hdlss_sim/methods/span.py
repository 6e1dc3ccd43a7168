"""Data in the coordinates of their own span, so that the methods never work in d dimensions."""

from dataclasses import dataclass

import numpy as np

from hdlss_sim.errors import InputError
from hdlss_sim.methods.factorization import gram_eigen, jacobi_svd, normalized, plain_svd
from hdlss_sim.methods.inputs import Array

EPSILON = float(np.finfo(np.float64).eps)
# Correlations this close are tied. Below this alpha, no criterion breaks a tie in double precision.
TIE = 1e-9
# Columns whose sizes are within this factor can share the rounding errors of the largest.
ALIKE = 1e3
SPARE_BITS = 2**29 - 1


@dataclass(frozen=True)
class Span:
    """x = mean + left diag(singular) V', without the null directions.

    V (d, rank) is held as the product `tall @ small`, which is dearer to form than to apply.
    `noise` bounds the rounding error in each column of `left`.
    """

    mean: Array
    left: Array
    singular: Array
    tall: Array
    small: Array
    noise: Array

    @property
    def rank(self) -> int:
        return len(self.singular)

    @property
    def scores(self) -> Array:
        """The observations' coordinates, (n, rank)."""
        return self.left * self.singular

    def expand(self, coordinates: Array) -> Array:
        """V @ coordinates: from the span to the variables."""
        return self.tall @ (self.small @ coordinates)

    def project(self, rows: Array) -> Array:
        """rows @ V: from the variables to the span."""
        return rows @ self.tall @ self.small


def centered(x: Array) -> tuple[Array, Array]:
    """x minus its column means, and those means. A constant column becomes exactly zero."""
    deviations = x - x[0]
    offset = deviations.mean(axis=0)
    deviations -= offset
    return deviations, x[0] + offset


def coarseness(x: Array) -> Array:
    """The `magnitude` that stands for rounding to float32, in the columns of x that have had it.

    Without it, a float32 column that is the sum of others would count as a further variable. The
    values tell, so the type in which they arrive does not matter. Small whole numbers are exact.
    """
    magnitude = np.zeros(x.shape[1])
    # A float32 leaves the last 29 bits of a float64 zero. One row rules most columns out.
    suspects = np.flatnonzero(x[-1].view(np.int64) & SPARE_BITS == 0)
    if len(suspects):
        columns = x if len(suspects) == x.shape[1] else x[:, suspects]
        size = np.abs(columns).max(axis=0)
        single = np.bitwise_or.reduce(columns.view(np.int64), axis=0) & SPARE_BITS == 0
        rounded = single & ((size > 2**24) | (columns != np.rint(columns)).any(axis=0))
        magnitude[suspects] = np.where(rounded, size, 0) * (2.0**25 / np.sqrt(len(x)))
    return magnitude


def span_of(x: Array, *, center: bool, magnitude: Array | float = 0) -> Span:
    """The thin SVD of x (n, d), in O(n d min(n, d)) time.

    A direction is null when rounding errors in the columns that it combines could explain it, so
    the rank does not depend on the columns' units. If x was computed from larger numbers,
    `magnitude` gives their size for each column.
    """
    n, d = x.shape
    x, mean = centered(x) if center else (x, np.zeros(d))
    offset = np.abs(mean) + magnitude
    rounding = 16 * EPSILON * np.sqrt(n * (n + d))
    rank = min(n - center, d)

    if rank > 0 and (quick := gram_eigen(x if n <= d else x.T, rank)):
        vectors, singular = quick
        noise = rounding * (offset.max() + singular[0]) / singular
        if noise[-1] < 1:
            if n <= d:
                return Span(mean, vectors, singular, x.T, vectors / singular, noise)
            return Span(mean, x @ (vectors / singular), singular, vectors, np.eye(rank), noise)

    size = np.abs(x).max(axis=0, initial=0)
    order = np.argsort(-size, kind="stable")
    order = order[size[order] > 4 * EPSILON * offset[order]]
    if len(order) == 0:
        none = np.zeros(0)
        return Span(mean, np.zeros((n, 0)), none, np.zeros((d, 0)), np.zeros((0, 0)), none)
    if size[order[0]] < ALIKE * size[order[-1]]:
        left, singular, right = plain_svd(x[:, order])
        size[:] = size[order[0]]
    else:
        left, singular, right = jacobi_svd(x[:, order])
    errors = (size + offset)[order, None] / singular[0] * right
    noise = rounding * np.sqrt((errors * errors).sum(axis=0))
    kept = np.flatnonzero(singular / singular[0] > noise)[:rank]
    if (singular[kept] < 1e-145 * singular[0]).any():  # their squares would underflow
        raise InputError("The columns differ in size by a factor above 1e145. Rescale them.")
    tall = np.zeros((d, len(kept)))
    tall[order] = right[:, kept]
    noise = noise[kept] * singular[0] / singular[kept]
    return Span(mean, left[:, kept], singular[kept], tall, np.eye(len(kept)), noise)


def signs(directions: Array, scores: Array, partner: Array | None = None) -> Array:
    """+1 or -1 for each column, by the first of these rules that decides.

    The scores correlate positively with `partner`; the largest loading is positive; the largest
    score is positive; the first non-zero score is positive. None looks at the order of variables.
    """
    scores = normalized(scores, axis=0)
    rules = [] if partner is None else [(scores * normalized(partner, axis=0)).sum(axis=0)]
    if rules and (np.abs(rules[0]) > 1e-9).all():
        return np.sign(rules[0])
    columns = np.arange(scores.shape[1])
    rules += [values.max(axis=0) + values.min(axis=0) for values in (directions, scores)]
    rules.append(scores[(np.abs(scores) > 1e-9).argmax(axis=0), columns])
    evidence = np.array(rules)
    return np.where(evidence[(np.abs(evidence) > 1e-9).argmax(axis=0), columns] < 0, -1.0, 1.0)
