"""Samples unlike a model's own, on which a false promise of a statistic shows sooner."""

import numpy as np

from hdlss_sim.models.draw import Draw, Matrices


def louder(draw: Draw, ratio: float) -> Matrices:
    """The small sample with its noise at `ratio` times the signal's size.

    At a huge d the reduced noise is large, and a modest draw's signal could hide what it does.
    """
    sides = tuple(side.copy() for side in draw.small)
    for side, signals in zip(sides, draw.signals, strict=True):
        signal, noise = np.split(side, [signals], axis=2)
        if signal.any() and noise.any():
            noise *= ratio * _size(signal) / _size(noise)
    return sides


def widened(narrow: Matrices, draw: Draw) -> Matrices:
    """A small sample like the draw's, with its noise rotated into several times as many columns."""
    wide = []
    for side, full, signals in zip(narrow, draw.full or (), draw.signals, strict=True):
        signal, noise = np.split(side, [signals], axis=2)
        k = noise.shape[2]
        columns = max(min(4 * k, full.shape[2] - signals), k)
        turn = np.linalg.qr(np.random.default_rng(0).standard_normal((columns, k)))[0]
        wide.append(np.concatenate([signal, noise @ turn.T], axis=2))
    return tuple(wide)


def distorted(draw: Draw, rng: np.random.Generator, *, reduced: bool) -> Matrices:
    """The draw with some departures from its model, of the kinds that tests are made to detect."""
    x, *ys = (side.copy() for side in (draw.small if reduced else draw.full or ()))
    signal, noise = np.split(x, [draw.signals[0]], axis=2)
    size = _size(noise) or _size(x)
    quieter, *added, scaled, ragged = rng.random(6) < 0.5
    if quieter and signal.any():
        signal *= 10 ** rng.uniform(-2, 1.5) * size / _size(signal)
    if ragged:
        x *= rng.standard_normal(x.shape)
    # A common mean, a strong component, and a dependence on y or else on the half of the rows.
    n = x.shape[1]
    group = ys[0][0, :, 0].real if ys else np.arange(n) < n / 2
    for rows, chosen in zip(np.stack([np.ones(n), rng.normal(size=n), group]), added, strict=True):
        if chosen and rows.any():
            amount = 10 ** rng.uniform(-1, 1.5) * size / _size(rows)
            x += amount * np.outer(rows, rng.standard_normal(x.shape[2]))
    return x * 10 ** (rng.uniform(-1.5, 1.5) if scaled else 0), *ys


def _size(entries: np.ndarray) -> float:
    return float(np.linalg.norm(entries.ravel())) / max(entries.size, 1) ** 0.5
