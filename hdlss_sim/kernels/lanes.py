"""Work arrays whose last axis holds LANES replications, so that every inner loop vectorises.

Kernels read the number of lanes from their arrays, since LLVM would unroll a constant instead of
vectorising it.
"""

import math

import numba
import numpy as np
from numpy.typing import DTypeLike

LANES = 32
spliced = numba.njit(inline="always")


def in_lanes(*shape: int, dtype: DTypeLike = float) -> np.ndarray:
    """Zeros that start on a line of the cache, which nearly doubles the speed of vector loads."""
    size = math.prod(shape) * LANES * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.__array_interface__["data"][0] % 64
    return memory[start : start + size].view(dtype).reshape(*shape, LANES)
