"""One eigenvalue, with its vector, of each of many Hermitian band matrices.

Entry [i, o] of a band lies in row i, o places left of the diagonal. The shifted matrix is factored
as U D U' from the bottom up. The signs of D count the eigenvalues above the shift, so bisection
isolates the wanted one, and Rayleigh's iteration then converges on it. Scaling a row and its column
changes no relative error of the factors, so a huge spike costs the later values no digits.

A lane freezes on its own convergence, so its value never depends on its neighbours.
"""

import math

import numpy as np

from hdlss_sim.kernels.compiler import inlined, kernel
from hdlss_sim.kernels.lanes import in_lanes, spliced

_ROUNDING = 1e-15
_MOST_STEPS = 600
_ISOLATE, _CONVERGE, _POLISH = range(3)
# The rows of the work array. _FROM_LOW and _FROM_HIGH count the eigenvalues above each bound.
_SHIFT, _ABOVE, _LOW, _HIGH, _FROM_LOW, _FROM_HIGH = range(6)
_ACTIVE, _MOVED, _TRUSTED, _PRODUCT, _INVERSE, _VALUE = range(6, 12)


def band_eigenpair(
    bands: np.ndarray, size: int, k: int, guess: float, step: float, *, gram: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The k-th largest eigenvalue, which must be positive, and its unit vector.

    `bands` is (replications, rows, diagonals), of which the first `size` rows are used. With `gram`
    each is a factor B, and the matrix is B B'. The search moves from `guess` by the factor `step`.
    """
    count, _, diagonals = bands.shape
    values, vectors = np.empty(count), np.empty((count, size), bands.dtype)
    matrices = in_lanes(2, size, diagonals, dtype=bands.dtype)
    work = *in_lanes(2, size, dtype=bands.dtype), in_lanes(dtype=bands.dtype), in_lanes(12)
    bands = np.ascontiguousarray(bands).reshape(count, -1)
    flat = matrices[int(gram)].reshape(size * diagonals, -1)
    _eigenpairs(bands, gram, k, guess, step, values, vectors, *matrices, *work, flat)
    return values, vectors


@kernel
def _eigenpairs(
    bands: np.ndarray,
    gram: bool,
    k: int,
    guess: float,
    stride: float,
    values: np.ndarray,
    vectors: np.ndarray,
    g: np.ndarray,
    f: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    sums: np.ndarray,
    work: np.ndarray,
    loaded: np.ndarray,
) -> None:
    (size, lanes), count = x.shape, len(values)
    for first in range(0, count, lanes):
        _load(bands, first, loaded)
        if gram:
            _gram(f, g)
        for lane in range(lanes):
            work[_SHIFT, lane], work[_ACTIVE, lane], work[_VALUE, lane] = guess, 3.0, np.nan
            work[_LOW, lane], work[_HIGH, lane] = 0.0, np.inf
            work[_FROM_LOW, lane], work[_FROM_HIGH, lane] = -1.0, -1.0
        stage, step = _ISOLATE, stride
        for _ in range(_MOST_STEPS):
            if stage != _POLISH:
                _factor(g, f, sums, work)
            if stage == _ISOLATE:
                stage, step = _ISOLATE if _bisect(k, step, work) else _CONVERGE, step * step
                if stage == _CONVERGE:
                    _begin(x, work)
                continue
            _solve(f, x, y, work)
            if stage == _POLISH:
                break
            stage = _CONVERGE if _rayleigh(k, work) else _POLISH
            # The last step starts from the large components alone, which gives the tiny ones
            # their relative accuracy.
            least = 1e-16 if stage == _POLISH else 0.0
            for i in range(size):
                for lane in range(lanes):
                    new = y[i, lane] * work[_INVERSE, lane] if work[_MOVED, lane] else x[i, lane]
                    x[i, lane] = 0.0 if _square(new) < least else new
        for lane in range(min(lanes, count - first)):
            values[first + lane] = work[_VALUE, lane]
            for i in range(size):
                vectors[first + lane, i] = y[i, lane] * work[_INVERSE, lane]


@spliced
def _load(bands: np.ndarray, first: int, loaded: np.ndarray) -> None:
    """Spare lanes repeat the last matrix."""
    for i in range(len(loaded)):
        for lane in range(loaded.shape[1]):
            loaded[i, lane] = bands[np.uint64(min(first + lane, len(bands) - 1)), i]


@spliced
def _gram(b: np.ndarray, g: np.ndarray) -> None:
    size, diagonals, lanes = g.shape
    for i in range(size):
        for o in range(min(diagonals, i + 1)):
            for lane in range(lanes):
                g[i, o, lane] = b[i, o, lane] * b[i - o, 0, lane].conjugate()
            for t in range(1, diagonals - o):
                for lane in range(lanes):
                    g[i, o, lane] += b[i, o + t, lane] * b[i - o, t, lane].conjugate()


@inlined
def _square(z: complex) -> float:
    return (z * z.conjugate()).real


@inlined
def _pivot(pivot: float, scale: float) -> float:
    return pivot if pivot != 0 else -1e-20 * scale


@spliced
def _factor(g: np.ndarray, f: np.ndarray, sums: np.ndarray, work: np.ndarray) -> None:
    """Leave D in f[:, 0] and U' beside it, and count the eigenvalues above each shift."""
    size, diagonals, lanes = g.shape
    shift, above, inverse = work[_SHIFT], work[_ABOVE], work[_INVERSE]
    for lane in range(lanes):
        above[lane], sums[lane] = 0.0, 0.0
    for i in range(size - 1, -1, -1):
        if diagonals == 2:  # the same in one loop, which is three times as quick
            for lane in range(lanes):
                entry = g[i, 0, lane].real
                pivot = _pivot(entry - shift[lane] - sums[lane].real, shift[lane] + entry)
                above[lane] += pivot > 0
                ratio = g[i, 1, lane] * (1 / pivot)
                f[i, 0, lane], f[i, 1, lane] = pivot, ratio
                sums[lane] = ratio * g[i, 1, lane].conjugate()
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


@spliced
def _solve(f: np.ndarray, x: np.ndarray, y: np.ndarray, work: np.ndarray) -> None:
    """y = shift (G - shift)^-1 x, with the real part of x'y and one over the length of y."""
    size, diagonals, lanes = f.shape
    shift, product, inverse = work[_SHIFT], work[_PRODUCT], work[_INVERSE]
    for i in range(size - 1, -1, -1):
        for lane in range(lanes):
            y[i, lane] = x[i, lane] * shift[lane]
        for t in range(1, min(diagonals, size - i)):
            for lane in range(lanes):
                y[i, lane] -= f[i + t, t, lane].conjugate() * y[i + t, lane]
    for lane in range(lanes):
        product[lane], inverse[lane] = 0.0, 0.0
    for i in range(size):
        for lane in range(lanes):
            y[i, lane] *= 1 / f[i, 0, lane].real
        for o in range(1, min(diagonals, i + 1)):
            for lane in range(lanes):
                y[i, lane] -= f[i, o, lane] * y[i - o, lane]
        for lane in range(lanes):
            product[lane] += (x[i, lane].conjugate() * y[i, lane]).real
            inverse[lane] += _square(y[i, lane])
    for lane in range(lanes):
        inverse[lane] = 1 / math.sqrt(inverse[lane])


@spliced
def _bisect(k: int, step: float, work: np.ndarray) -> int:
    """Move towards bounds that hold the k-th eigenvalue alone, then halve them twice more."""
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
def _begin(x: np.ndarray, work: np.ndarray) -> None:
    size, lanes = x.shape
    for lane in range(lanes):
        work[_ACTIVE, lane], work[_TRUSTED, lane] = 1.0, 0.0
    for i in range(size):
        for lane in range(lanes):
            x[i, lane] = 1 / math.sqrt(size)


@spliced
def _rayleigh(k: int, work: np.ndarray) -> int:
    """Move to Rayleigh's quotient, or to the middle of the bounds if it lies outside them."""
    remaining = 0
    for lane in range(work.shape[1]):
        at, active, inverse = work[_SHIFT, lane], work[_ACTIVE, lane] > 0, work[_INVERSE, lane]
        rises = work[_ABOVE, lane] >= k
        low, high = at if rises else work[_LOW, lane], work[_HIGH, lane] if rises else at
        cosine = work[_PRODUCT, lane] * inverse
        quotient = at + at * cosine * inverse
        inside = (quotient > low) & (quotient < high)
        settled = inside & (work[_TRUSTED, lane] > 0) & (1 - cosine * cosine < 1e-12)
        moves = active & (not settled) & (inverse > _ROUNDING) & (low < high * (1 - _ROUNDING))
        following = quotient if inside else math.sqrt(low) * math.sqrt(high)
        work[_SHIFT, lane] = following if moves else at
        work[_VALUE, lane] = quotient if active & (not moves) else work[_VALUE, lane]
        work[_LOW, lane], work[_HIGH, lane], work[_TRUSTED, lane] = low, high, inside
        work[_MOVED, lane], work[_ACTIVE, lane] = active, moves
        remaining += moves
    return remaining
