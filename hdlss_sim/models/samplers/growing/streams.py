"""Random streams for each replication, so that one can be drawn alone, or drawn further."""

import ctypes
import threading
from dataclasses import dataclass

import numpy as np

NORMAL = -1.0  # in a table of degrees of freedom
_PURPOSES, _WORDS = 3, 4
_LOCAL = threading.local()


@dataclass(frozen=True, eq=False)
class Streams:
    """`seeds` is (replications, purposes, words), the states of SFC64."""

    seeds: np.ndarray
    is_complex: bool

    @classmethod
    def of(cls, rng: np.random.Generator, part: slice, is_complex: bool) -> "Streams":
        seeds = rng.bit_generator.random_raw((part.stop, _PURPOSES, _WORDS))
        return cls(seeds[part], is_complex)

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, which: slice | np.ndarray) -> "Streams":
        return Streams(self.seeds[which], self.is_complex)

    def draw(self, purpose: int, degrees: np.ndarray, scales: np.ndarray | float = 1) -> np.ndarray:
        """For each replication, `scales` times chi(degrees), or times a normal at NORMAL.

        A longer table gives the same entries first.
        """
        from hdlss_sim.kernels.draws import fill_streams

        out = np.empty((len(self), *degrees.shape), complex if self.is_complex else float)
        scales = np.full(degrees.shape, scales, float)
        if self.is_complex:
            degrees = np.stack([2 * degrees, np.minimum(degrees, 0)], axis=-1)
            scales = np.repeat(scales * 0.5**0.5, 2)
        seeds, parts = np.ascontiguousarray(self.seeds[:, purpose]), out.reshape(len(out), -1)
        fill_streams(*_generator(), seeds, degrees.ravel(), scales.ravel(), parts.view(float))
        return out


def bartlett(rows: int, columns: int, degrees: np.ndarray | int) -> np.ndarray:
    """The table of R, in the QR factorisation of Gaussian columns with `degrees` entries each."""
    i, j = np.ogrid[:rows, :columns]
    left = np.asarray(degrees, float)[..., None, None] - i
    return np.where((left > 0) & (i <= j), np.where(i == j, left, NORMAL), 0.0)


def _generator() -> tuple[np.random.Generator, np.ndarray]:
    """This thread's generator, and a view of its state that a kernel can write."""
    if not hasattr(_LOCAL, "generator"):
        bits = np.random.SFC64(0)
        words = (ctypes.c_uint64 * _WORDS).from_address(bits.ctypes.state_address)
        state = np.ctypeslib.as_array(words)
        assert (state == bits.state["state"]["state"]).all(), "NumPy has moved SFC64's state"
        _LOCAL.generator = np.random.Generator(bits), state
    return _LOCAL.generator
