"""The leading singular triple of many small matrices, and the top eigenvalue of tridiagonal ones.

A lane freezes on its own convergence, so its value never depends on its neighbours.
"""

import math

import numpy as np

from hdlss_sim.kernels.compiler import kernel
from hdlss_sim.kernels.lanes import in_lanes

_POWER_STEPS = 12


def leading_triple(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The top singular value, and left and right vectors, of each of (replications, p, q).

    Power steps serve where one value dominates, and keep the relative accuracy of tiny components.
    Where the top values crowd together, the Gram matrix is tridiagonalised.
    """
    matrices = np.ascontiguousarray(matrices)
    count, p, q = matrices.shape
    out = np.empty(count), np.empty((count, p)), np.empty((count, q))
    done, shapes = np.zeros(count, np.bool_), [(p, q), (p,), (q,)]
    _by_power_steps(matrices, np.arange(count), *out, done, *in_lanes(*shapes, (q + 6,)))
    if not done.all():
        work = in_lanes(*shapes, (q, q), (5, q), (10,))
        _by_tridiagonal(matrices, np.flatnonzero(~done), *out, *work)
    return out


def top_of_bidiagonal(diagonal: np.ndarray, off_diagonal: np.ndarray) -> np.ndarray:
    """The top eigenvalue of B B', from the squared entries of B; replications are columns."""
    size, count = diagonal.shape
    out = np.empty(count)
    squares = np.ascontiguousarray(diagonal), np.ascontiguousarray(off_diagonal)
    _bidiagonal_tops(*squares, out, *in_lanes((2, size), (10,)))
    return out


@kernel
def _load(
    matrices: np.ndarray, which: np.ndarray, first: int, m: np.ndarray, energy: np.ndarray
) -> None:
    """Fill the lanes, and sum each one's squares. Spare lanes repeat the last matrix."""
    lanes = m.shape[-1]
    size = m.shape[0] * m.shape[1]
    source, flat = matrices.reshape(-1, size), m.reshape(size, lanes)
    last = which.size - 1
    for k in range(0, lanes, 4):  # four at a time, so that each line of the cache is written less
        a, b = source[which[min(first + k, last)]], source[which[min(first + k + 1, last)]]
        c, d = source[which[min(first + k + 2, last)]], source[which[min(first + k + 3, last)]]
        for i in range(size):
            flat[i, k], flat[i, k + 1], flat[i, k + 2], flat[i, k + 3] = a[i], b[i], c[i], d[i]
    for k in range(lanes):
        energy[k] = 0.0
    for i in range(size):
        for k in range(lanes):
            energy[k] += flat[i, k] ** 2


@kernel
def _normalise(v: np.ndarray, norm: np.ndarray) -> None:
    lanes = v.shape[-1]
    for k in range(lanes):
        norm[k] = 0.0
    for i in range(v.shape[0]):
        for k in range(lanes):
            norm[k] += v[i, k] * v[i, k]
    for k in range(lanes):
        norm[k] = 1 / math.sqrt(norm[k])
    for i in range(v.shape[0]):
        for k in range(lanes):
            v[i, k] *= norm[k]
    for k in range(lanes):
        norm[k] = 1 / norm[k]


@kernel
def _store(vectors: np.ndarray, k: int, out: np.ndarray, r: int) -> None:
    for i in range(vectors.shape[0]):
        out[r, i] = vectors[i, k]


@kernel
def _by_power_steps(
    matrices: np.ndarray,
    which: np.ndarray,
    value: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    done: np.ndarray,
    m: np.ndarray,
    u: np.ndarray,
    v: np.ndarray,
    work: np.ndarray,
) -> None:
    lanes = m.shape[-1]
    count, _, q = matrices.shape
    energy, top, change, active, new = work[0], work[1], work[2], work[3], work[6:]
    for first in range(0, count, lanes):
        _load(matrices, which, first, m, energy)
        for k in range(lanes):
            active[k] = first + k < count
        for j in range(q):
            for k in range(lanes):
                v[j, k] = m[0, j, k]
        _normalise(v, top)
        for _ in range(_POWER_STEPS):
            _step(m, v, u, new, energy)
            _normalise(new, change)
            _normalise(u, top)
            for k in range(lanes):
                change[k] = 0.0
            for j in range(q):
                for k in range(lanes):
                    change[k] += (new[j, k] - v[j, k]) ** 2
                    v[j, k] = new[j, k]
            remaining = 0
            for k in range(lanes):
                if active[k]:
                    # The other values' squares sum to energy - top^2. That bounds the rate, and
                    # below 1 it proves that this is the top value and not a later one.
                    rate = max(energy[k] / top[k] ** 2 - 1, 1e-8)
                    if change[k] * rate < 1e-29 and rate < 0.1:
                        active[k] = 0
                        done[first + k] = True
                        value[first + k] = top[k]
                        _store(u, k, left, first + k)
                        _store(v, k, right, first + k)
                    elif rate < 0.1:
                        remaining += 1
                    else:
                        active[k] = 0
            if remaining == 0:
                break


@kernel
def _step(m: np.ndarray, v: np.ndarray, u: np.ndarray, new: np.ndarray, energy: np.ndarray) -> None:
    """u = m v and new = m' u / energy, in one pass over m."""
    lanes = m.shape[-1]
    p, q = m.shape[:2]
    for j in range(q):
        for k in range(lanes):
            new[j, k] = 0.0
    for i in range(p):
        for k in range(lanes):
            u[i, k] = 0.0
        for j in range(q):
            for k in range(lanes):
                u[i, k] += m[i, j, k] * v[j, k]
        for j in range(q):
            for k in range(lanes):
                new[j, k] += m[i, j, k] * u[i, k]
    for j in range(q):
        for k in range(lanes):
            new[j, k] /= energy[k]


@kernel
def _by_tridiagonal(
    matrices: np.ndarray,
    which: np.ndarray,
    value: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    m: np.ndarray,
    u: np.ndarray,
    v: np.ndarray,
    a: np.ndarray,
    bands: np.ndarray,
    work: np.ndarray,
) -> None:
    lanes = m.shape[-1]
    p, q = matrices.shape[1:]
    diagonal, off, squares, spare = bands[0], bands[1], bands[2], bands[3]
    top, energy, dot = work[0], work[9], work[1]
    for first in range(0, which.size, lanes):
        _load(matrices, which, first, m, energy)
        for i in range(q):
            for j in range(i + 1):
                for k in range(lanes):
                    dot[k] = 0.0
                for r in range(p):
                    for k in range(lanes):
                        dot[k] += m[r, i, k] * m[r, j, k]
                for k in range(lanes):
                    a[i, j, k] = dot[k] / energy[k]
        _tridiagonalise(a, off, spare, bands[4], dot)
        for i in range(q):
            for k in range(lanes):
                diagonal[i, k] = a[i, i, k]
                squares[i, k] = off[i, k] ** 2
        _laguerre(diagonal, squares, work)
        _top_vector(diagonal, off, top, v, spare, dot)
        for c in range(q - 2, -1, -1):
            for k in range(lanes):
                dot[k] = 0.0
            for i in range(c + 1, q):
                for k in range(lanes):
                    dot[k] += a[i, c, k] * v[i, k]
            for i in range(c + 1, q):
                for k in range(lanes):
                    v[i, k] -= dot[k] * a[i, c, k]
        _step(m, v, u, spare, energy)
        _normalise(spare, top)  # a last power step gives tiny components their relative accuracy
        _normalise(u, top)
        for k in range(min(lanes, which.size - first)):
            value[which[first + k]] = top[k] if energy[k] != 0 else 0.0
            _store(u, k, left, which[first + k])
            _store(spare, k, right, which[first + k])


@kernel
def _tridiagonalise(
    a: np.ndarray, off: np.ndarray, h: np.ndarray, w: np.ndarray, dot: np.ndarray
) -> None:
    """Householder's reduction of a lower triangle. Column c is left holding its h, of I - h h'."""
    lanes = a.shape[-1]
    q = a.shape[0]
    for k in range(lanes):
        off[q - 1, k] = 0.0
    for c in range(q - 1):
        for k in range(lanes):
            dot[k] = 0.0
        for i in range(c + 1, q):
            for k in range(lanes):
                dot[k] += a[i, c, k] ** 2
        for k in range(lanes):
            length = math.copysign(math.sqrt(dot[k]), a[c + 1, c, k])
            off[c, k] = -length
            a[c + 1, c, k] += length
            dot[k] = 1 / math.sqrt(length * a[c + 1, c, k]) if dot[k] > 1e-280 else 0.0
        for i in range(c + 1, q):
            for k in range(lanes):
                h[i, k] = a[i, c, k] * dot[k]
                a[i, c, k] = h[i, k]
        for i in range(c + 1, q):
            for k in range(lanes):
                w[i, k] = a[i, i, k] * h[i, k]
            for j in range(c + 1, i):
                for k in range(lanes):
                    dot[k] = a[i, j, k]
                    w[i, k] += dot[k] * h[j, k]
                    w[j, k] += dot[k] * h[i, k]
        for k in range(lanes):
            dot[k] = 0.0
        for i in range(c + 1, q):
            for k in range(lanes):
                dot[k] += w[i, k] * h[i, k]
        for i in range(c + 1, q):
            for k in range(lanes):
                w[i, k] -= dot[k] / 2 * h[i, k]
            for j in range(c + 1, i + 1):
                for k in range(lanes):
                    a[i, j, k] -= h[i, k] * w[j, k] + w[i, k] * h[j, k]


@kernel
def _laguerre(diagonal: np.ndarray, squares: np.ndarray, work: np.ndarray) -> None:
    """Leave in work[0] the top eigenvalue. `squares` are the squared off-diagonal, then a 0.

    Laguerre's steps fall monotonically from Gershgorin's bound. With g and h the sums of
    1 / (x - root) and of its square, the top root lies at most g / h below x.
    """
    lanes = work.shape[-1]
    n = diagonal.shape[0]
    x, active, g, h, least = work[0], work[1], work[2], work[3], work[4]
    ratio, first, second = work[5], work[6], work[7]
    for k in range(lanes):
        x[k], active[k], ratio[k] = 0.0, 1.0, 0.0
    for i in range(n):
        for k in range(lanes):
            beside = math.sqrt(squares[i, k])
            x[k] = max(x[k], diagonal[i, k] + beside + ratio[k])
            ratio[k] = beside
    remaining = lanes
    while remaining:
        for k in range(lanes):
            g[k], h[k], least[k], ratio[k], first[k], second[k] = 0.0, 0.0, 1.0, 0.0, 0.0, 0.0
        for i in range(n):
            for k in range(lanes):
                pivot = x[k] - diagonal[i, k] - ratio[k]
                inverse = 1 / pivot
                slope = (1 + ratio[k] * first[k]) * inverse
                bend = ratio[k] * (second[k] + 2 * first[k] * first[k]) * inverse
                least[k] = min(least[k], pivot)
                g[k] += slope
                h[k] += slope * slope + bend
                ratio[k], first[k], second[k] = squares[i, k] * inverse, slope, bend
        remaining = 0
        for k in range(lanes):
            step = n / (g[k] + math.sqrt((n - 1) * (n * h[k] * (1 + 1e-14) - g[k] * g[k])))
            moves = (active[k] > 0) & (least[k] > 0) & (step > 0)
            x[k] -= step if moves else 0.0
            again = moves & (g[k] / h[k] - step > 4e-16 * x[k]) & (step > 2e-16 * x[k])
            active[k] = again
            remaining += again


@kernel
def _top_vector(
    diagonal: np.ndarray,
    off: np.ndarray,
    top: np.ndarray,
    v: np.ndarray,
    inverse: np.ndarray,
    norm: np.ndarray,
) -> None:
    """Inverse iteration from just above `top`, where the shifted matrix is positive definite.

    The start has the top vector's signs (Perron), so it cannot be orthogonal to it. The shift is
    within rounding of the eigenvalue, so each solve gains all the digits that the gap allows.
    """
    lanes = v.shape[-1]
    n = diagonal.shape[0]
    for k in range(lanes):
        v[0, k], norm[k] = 1.0, 0.0
    for i in range(n):
        for k in range(lanes):
            pivot = top[k] * (1 + 2e-15) - diagonal[i, k] - norm[k]
            inverse[i, k] = 1 / max(pivot, 1e-17 * top[k])
            norm[k] = off[i, k] ** 2 * inverse[i, k]
    for i in range(1, n):
        for k in range(lanes):
            v[i, k] = v[i - 1, k] * math.copysign(1.0, off[i - 1, k])
    for _ in range(3):
        for i in range(1, n):
            for k in range(lanes):
                v[i, k] += off[i - 1, k] * inverse[i - 1, k] * v[i - 1, k]
        for k in range(lanes):
            v[n - 1, k] *= inverse[n - 1, k]
        for i in range(n - 2, -1, -1):
            for k in range(lanes):
                v[i, k] = (v[i, k] + off[i, k] * v[i + 1, k]) * inverse[i, k]
        _normalise(v, norm)


@kernel
def _bidiagonal_tops(
    a: np.ndarray, b: np.ndarray, out: np.ndarray, bands: np.ndarray, work: np.ndarray
) -> None:
    lanes = work.shape[-1]
    n, count = a.shape
    diagonal, squares, scale = bands[0], bands[1], work[9]
    for first in range(0, count, lanes):
        used = min(lanes, count - first)
        for k in range(used):
            scale[k] = 1 / (a[0, first + k] + (b[0, first + k] if n > 1 else 0.0))
            diagonal[0, k] = a[0, first + k] * scale[k]
        for i in range(1, n):
            above, beside, here = a[i - 1, first:], b[i - 1, first:], a[i, first:]
            for k in range(used):
                diagonal[i, k] = (here[k] + beside[k]) * scale[k]
                squares[i - 1, k] = (above[k] * scale[k]) * (beside[k] * scale[k])
        _laguerre(diagonal, squares, work)
        for k in range(used):
            out[first + k] = work[0, k] / scale[k]
