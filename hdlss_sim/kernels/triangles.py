"""Small triangular matrices, real or complex, too small for a call to LAPACK each."""

import math

import numpy as np

from hdlss_sim.kernels.compiler import inlined, kernel


@inlined
def _triangularise(m: np.ndarray, r: int) -> None:
    rows, columns = m.shape[1:]
    for j in range(min(rows - 1, columns)):
        for i in range(j + 1, rows):
            if m[r, i, j] == 0:
                continue
            a, b = m[r, j, j], m[r, i, j]
            norm = math.sqrt((a * a.conjugate() + b * b.conjugate()).real)
            cos, sin = a * (1 / norm), b * (1 / norm)
            m[r, j, j], m[r, i, j] = norm, 0.0
            for t in range(j + 1, columns):
                a, b = m[r, j, t], m[r, i, t]
                m[r, j, t], m[r, i, t] = (
                    cos.conjugate() * a + sin.conjugate() * b,
                    cos * b - sin * a,
                )


@kernel
def triangularise(matrices: np.ndarray) -> None:
    """Overwrite each matrix with the R of its QR factorisation, by Givens' rotations."""
    for r in range(len(matrices)):
        _triangularise(matrices, r)


@kernel
def chain(last: np.ndarray, factors: np.ndarray, bands: np.ndarray) -> None:
    """Add to each band the inner products of blocks of Y's basis and X's, revealed in turn.

    The s directions of the frontier are uniform. factors[r, step] holds their parts within the
    side's span and outside it, as two Bartlett triangles. The QR factorisation of these beside the
    span's axes gives its next s basis vectors, in the frontier and in s new directions, which are
    the next frontier. last[r] is the block before, in the first frontier.
    """
    s, size = last.shape[1], bands.shape[1]
    m, before = np.empty((1, 2 * s, 2 * s), bands.dtype), np.empty((s, s), bands.dtype)
    for r in range(len(bands)):
        for i in range(s):
            for j in range(s):
                before[i, j] = last[r, i, j]
        for step in range(factors.shape[1]):
            for i in range(2 * s):
                for j in range(s):
                    m[0, i, j], m[0, i, s + j] = factors[r, step, i, j], i == j
            _triangularise(m, 0)
            top = step // 2 * s
            for i in range(s):
                for j in range(i + 1):
                    product = m[0, 0, 0] * 0
                    for t in range(j, i + 1):
                        product += before[t, i].conjugate() * m[0, t, s + j]
                    if step % 2 == 0 and top + i < size:
                        bands[r, top + i, i - j] = product
                    elif step % 2 == 1 and top + s + j < size:
                        bands[r, top + s + j, s + j - i] = product.conjugate()
            for i in range(s):
                for j in range(s):
                    before[i, j] = m[0, s + i, s + j]


@kernel
def back_substitute(packed: np.ndarray, vectors: np.ndarray) -> None:
    """Solve in place with upper triangles, each packed column after column."""
    for r in range(len(vectors)):
        for j in range(vectors.shape[1] - 1, -1, -1):
            column = packed[r, j * (j + 1) // 2 :]
            entry = vectors[r, j] = vectors[r, j] / column[j]
            for i in range(j):
                vectors[r, i] -= entry * column[i]
