"""One eigenvalue, with its vector, of each of many Hermitian band matrices.

Entry [i, o] of a band lies in row i, o places left of the diagonal. The shifted matrix is factored
as U D U' from the bottom up. The signs of D count the eigenvalues above the shift, so bisection
isolates the wanted one, and Rayleigh's iteration then converges on it. Scaling a row and its column
changes no relative error of the factors, so a huge spike costs the later values no digits.

A lane freezes on its own convergence, so its value never depends on its neighbours.
"""

import math
from typing import NamedTuple

import numpy as np

from hdlss_sim.kernels.compiler import inlined, kernel, spliced
from hdlss_sim.kernels.lanes import LANES, scratch

_ROUNDING = 1e-15
_MOST_STEPS = 600
_HALVINGS = 8  # each costs a fifth of a step of Rayleigh's iteration
# The rows of the work array. _FROM_LOW and _FROM_HIGH count the eigenvalues above each bound.
_SHIFT, _ABOVE, _LOW, _HIGH, _FROM_LOW, _FROM_HIGH, _ACTIVE = range(7)
_INVERSE, _SCALE, _LEAST, _PRODUCT, _SQUARES = range(7, 12)
# What _ACTIVE holds during Rayleigh's iteration, which says where the shift came from.
_DONE, _HALVED, _QUOTIENT, _SETTLED = 0.0, 1.0, 2.0, 3.0


class Eigenpair(NamedTuple):
    """`ends` is the length of each unit vector's last components, one for each diagonal."""

    values: np.ndarray
    ends: np.ndarray
    vectors: np.ndarray


def band_eigenpair(
    bands: np.ndarray, size: int, k: int, guess: float, step: float, *, gram: bool, vectors: bool
) -> Eigenpair:
    """The k-th largest eigenvalue, which must be positive, and if asked for its unit vector.

    `bands` is (replications, rows, diagonals), of which the first `size` rows are used. With `gram`
    each is a factor B, and the matrix is B B'. The search moves from `guess` by the factor `step`.
    """
    (count, _, diagonals), dtype = bands.shape, bands.dtype
    values, ends = np.full((2, count), np.nan)
    out = Eigenpair(values, ends, np.empty((count, size * vectors), dtype))
    # Long bands are limited by the cache: a tridiagonal one keeps no pivots, and has fewer lanes.
    shapes = (size, diagonals), (size, diagonals if diagonals > 2 else 1), (size,), (2,)
    lanes = LANES if size < 4000 else LANES // 2
    g, f, x, sums, work = scratch(
        *((shape, dtype) for shape in shapes), ((12,), float), lanes=lanes
    )
    loaded = g.reshape(size * diagonals, -1)
    bands = np.ascontiguousarray(bands).reshape(count, -1)
    _eigenpairs(bands, gram, k, guess, step, *out, loaded, g, f, x, sums[0], sums[1], work)
    return out


@kernel
def _eigenpairs(
    bands: np.ndarray,
    gram: bool,
    k: int,
    guess: float,
    stride: float,
    values: np.ndarray,
    ends: np.ndarray,
    vectors: np.ndarray,
    loaded: np.ndarray,
    g: np.ndarray,
    f: np.ndarray,
    x: np.ndarray,
    sums: np.ndarray,
    carry: np.ndarray,
    work: np.ndarray,
) -> None:
    size, diagonals, lanes = g.shape
    for first in range(0, len(values), lanes):
        _load(bands, first, loaded)
        if gram:
            _gram(g, sums)
        for lane in range(lanes):
            work[_SHIFT, lane], work[_ACTIVE, lane] = guess, 1.0 + _HALVINGS
            work[_LOW, lane], work[_HIGH, lane] = 0.0, np.inf
            work[_FROM_LOW, lane], work[_FROM_HIGH, lane] = -1.0, -1.0
        solving, step = False, stride
        for _ in range(_MOST_STEPS):
            _upwards(g, f, x, solving, sums, carry, work)
            if not solving:
                solving, step = not _bisect(k, step, work), step * step
                if solving:
                    _begin(x, len(values) - first, work)
                continue
            _downwards(f, x, diagonals, work)
            remaining = 0
            for lane in range(lanes):
                r, scale = first + lane, 1 / math.sqrt(work[_SQUARES, lane])
                if work[_ACTIVE, lane] == _SETTLED:
                    work[_ACTIVE, lane] = _DONE
                    for i in range(size):
                        vectors[r, i] = x[i, lane] * scale
                elif work[_ACTIVE, lane] != _DONE and _rayleigh(k, lane, scale, work):
                    end = 0.0
                    for i in range(max(size - diagonals, 0), size):
                        end += _square(x[i, lane])
                    values[r], ends[r] = work[_SHIFT, lane], math.sqrt(end) * scale
                    # One more step, from the large components alone, gives the tiny ones their
                    # relative accuracy.
                    work[_ACTIVE, lane] = _SETTLED if vectors.shape[1] else _DONE
                    work[_LEAST, lane] = 1e-16
                remaining += work[_ACTIVE, lane] != _DONE
            if remaining == 0:
                break


@spliced
def _load(bands: np.ndarray, first: int, loaded: np.ndarray) -> None:
    """Spare lanes repeat the last matrix."""
    for i in range(len(loaded)):
        for lane in range(loaded.shape[1]):
            loaded[i, lane] = bands[np.uint64(min(first + lane, len(bands) - 1)), i]


@spliced
def _gram(g: np.ndarray, sums: np.ndarray) -> None:
    """Replace B by B B'. In this order no entry is needed after it is overwritten."""
    size, diagonals, lanes = g.shape
    for i in range(size - 1, -1, -1):
        for o in range(min(diagonals, i + 1)):
            for lane in range(lanes):
                sums[lane] = g[i, o, lane] * g[i - o, 0, lane].conjugate()
            for t in range(1, diagonals - o):
                for lane in range(lanes):
                    sums[lane] += g[i, o + t, lane] * g[i - o, t, lane].conjugate()
            for lane in range(lanes):
                g[i, o, lane] = sums[lane]


@inlined
def _square(z: complex) -> float:
    return (z * z.conjugate()).real


@inlined
def _pivot(pivot: float, scale: float) -> float:
    return pivot if pivot != 0 else -1e-20 * scale


@inlined
def _source(entry: complex, scale: float, least: float, shift: float) -> complex:
    """An entry of the right-hand side, which is the shift times the unit vector so far."""
    return entry * scale * (0.0 if _square(entry * scale) < least else shift)


@spliced
def _upwards(
    g: np.ndarray,
    f: np.ndarray,
    x: np.ndarray,
    solving: bool,
    sums: np.ndarray,
    carry: np.ndarray,
    work: np.ndarray,
) -> None:
    """Count the eigenvalues above each shift. With `solving`, put U' in f and solve with U D."""
    size, diagonals, lanes = g.shape
    shift, above, inverse = work[_SHIFT], work[_ABOVE], work[_INVERSE]
    scale, least, product = work[_SCALE], work[_LEAST], work[_PRODUCT]
    for lane in range(lanes):
        above[lane], product[lane], sums[lane], carry[lane] = 0.0, 0.0, 0.0, 0.0
    for i in range(size - 1, -1, -1):
        # A tridiagonal matrix has short cuts that store less, and are three times as quick.
        if diagonals == 2:
            for lane in range(lanes):
                entry = g[i, 0, lane].real
                pivot = _pivot(entry - shift[lane] - sums[lane].real, shift[lane] + entry)
                above[lane] += pivot > 0
                inverse[lane] = reciprocal = 1 / pivot
                sums[lane] = g[i, 1, lane] * reciprocal * g[i, 1, lane].conjugate()
            for lane in range(lanes * solving):
                z = _source(x[i, lane], scale[lane], least[lane], shift[lane]) - carry[lane]
                beside, solved = g[i, 1, lane], z * inverse[lane]
                product[lane] += (solved * z.conjugate()).real
                f[i, 0, lane], x[i, lane] = beside * inverse[lane], solved
                carry[lane] = beside.conjugate() * solved
            continue
        for o in range(min(diagonals, i + 1)):
            for lane in range(lanes):
                sums[lane] = g[i, o, lane] - (0.0 if o else shift[lane])
            for t in range(1, min(diagonals - o, size - i)):
                for lane in range(lanes):
                    scaled = f[i + t, t + o, lane] * f[i + t, 0, lane].real
                    sums[lane] -= f[i + t, t, lane].conjugate() * scaled
            if o:
                for lane in range(lanes):
                    f[i, o, lane] = sums[lane] * inverse[lane]
            else:
                for lane in range(lanes):
                    pivot = _pivot(sums[lane].real, shift[lane] + g[i, 0, lane].real)
                    above[lane] += pivot > 0
                    f[i, 0, lane], inverse[lane] = pivot, 1 / pivot
        if solving:
            for lane in range(lanes):
                sums[lane] = _source(x[i, lane], scale[lane], least[lane], shift[lane])
            for t in range(1, min(diagonals, size - i)):
                for lane in range(lanes):
                    z = x[i + t, lane] * f[i + t, 0, lane].real
                    sums[lane] -= f[i + t, t, lane].conjugate() * z
            for lane in range(lanes):
                x[i, lane] = solved = sums[lane] * inverse[lane]
                product[lane] += (solved * sums[lane].conjugate()).real


@spliced
def _downwards(f: np.ndarray, x: np.ndarray, diagonals: int, work: np.ndarray) -> None:
    """Solve with U', and sum the squares of the solution."""
    (size, kept, lanes), squares = f.shape, work[_SQUARES]
    for lane in range(lanes):
        squares[lane] = 0.0
    for i in range(size):
        for o in range(1, min(diagonals, i + 1)):
            for lane in range(lanes):
                x[i, lane] -= f[i, o + kept - diagonals, lane] * x[i - o, lane]
        for lane in range(lanes):
            squares[lane] += _square(x[i, lane])


@spliced
def _bisect(k: int, step: float, work: np.ndarray) -> int:
    """Move towards bounds that hold the k-th eigenvalue alone, then go on halving them."""
    remaining = 0
    for lane in range(work.shape[1]):
        at, above, active = work[_SHIFT, lane], work[_ABOVE, lane], work[_ACTIVE, lane]
        rises, falls = (active > 0) & (above >= k), (active > 0) & (above < k)
        low, high = at if rises else work[_LOW, lane], at if falls else work[_HIGH, lane]
        from_low = above if rises else work[_FROM_LOW, lane]
        from_high = above if falls else work[_FROM_HIGH, lane]
        at = min(low * step, 1e300) if high == np.inf else math.sqrt(low) * math.sqrt(high)
        work[_SHIFT, lane] = max(high / step, 1e-300) if low == 0 else at
        active -= (from_low == k) & (from_high == k - 1) & (high < 4 * low)
        active = 0.0 if (low > high * (1 - _ROUNDING)) | (high <= 1e-300) else active
        work[_LOW, lane], work[_HIGH, lane], work[_ACTIVE, lane] = low, high, active
        work[_FROM_LOW, lane], work[_FROM_HIGH, lane] = from_low, from_high
        remaining += active > 0
    return remaining


@spliced
def _begin(x: np.ndarray, used: int, work: np.ndarray) -> None:
    size, lanes = x.shape
    for lane in range(lanes):
        work[_ACTIVE, lane] = _HALVED if lane < used else _DONE
        work[_SCALE, lane], work[_LEAST, lane] = 1 / math.sqrt(size), 0.0
    for i in range(size):
        for lane in range(lanes):
            x[i, lane] = 1.0


@spliced
def _rayleigh(k: int, lane: int, scale: float, work: np.ndarray) -> bool:
    """Move to Rayleigh's quotient, or halve the bounds if it lies outside; say if it settled."""
    at = work[_SHIFT, lane]
    work[_LOW if work[_ABOVE, lane] >= k else _HIGH, lane] = at
    low, high, cosine = work[_LOW, lane], work[_HIGH, lane], work[_PRODUCT, lane] / at * scale
    quotient = at + at * cosine * scale
    inside = low < quotient < high
    settled = inside and work[_ACTIVE, lane] == _QUOTIENT and 1 - cosine * cosine < 1e-9
    settled = settled or not (scale > _ROUNDING and low < high * (1 - _ROUNDING))
    work[_SHIFT, lane] = quotient if inside or settled else math.sqrt(low) * math.sqrt(high)
    work[_ACTIVE, lane], work[_SCALE, lane] = _QUOTIENT if inside else _HALVED, scale
    return settled
