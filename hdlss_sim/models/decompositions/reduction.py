"""Replacing many noise columns by at most n that have the same Gram matrix."""

from collections.abc import Iterable

import numpy as np

from hdlss_sim.models.decompositions.batches import adjoint
from hdlss_sim.models.noise import Noise
from hdlss_sim.models.population import Rows


def plenty(n: int) -> int:
    """So many columns of like variance are well conditioned, even if they are signs."""
    return 2 * n + 40


def may_repeat(rows: Rows) -> bool:
    """Whether whole rows may well be equal, as with entries that are nearly always 0."""
    return bool(rows.entries.discrete and rows.entries.formula)


def suits_gram(noise: Noise, rows: Rows) -> bool:
    """Whether the noise's Gram matrix is sure to be well conditioned, so that Cholesky is safe."""
    if noise.count < plenty(rows.n) or may_repeat(rows):
        return False
    variances = noise.variances(0, plenty(rows.n))
    return bool(variances[-1] > 1e-3 * variances[0])


def reduced_noise(chunks: Iterable[np.ndarray], *, by_gram: bool) -> np.ndarray:
    """A factor of the Gram matrix of all the chunks, each (replications, n, columns)."""
    if by_gram:
        return np.linalg.cholesky(sum(chunk @ adjoint(chunk) for chunk in chunks))
    factor = None
    for chunk in chunks:
        factor = chunk if factor is None else np.concatenate([factor, chunk], axis=2)
        if factor.shape[2] > factor.shape[1]:
            factor = triangular(factor)
    assert factor is not None
    return factor


def triangular(noise: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(noise.mT, mode="r")).mT if noise.size else noise


def reduced_residual(residual: np.ndarray, noise: Noise, rows: Rows) -> np.ndarray:
    """The same for noise that is what remains of X beside a frame's axes."""
    if noise.count >= rows.n:
        return reduced_noise([residual], by_gram=suits_gram(noise, rows))
    left, values, _ = np.linalg.svd(residual, full_matrices=False)
    return (left * values[:, None])[:, :, : noise.count]


def joined(signal: np.ndarray, noise: np.ndarray) -> np.ndarray:
    return np.concatenate([signal, noise], axis=2)
