"""Work arrays whose last axis holds LANES replications, so that every inner loop vectorises.

Kernels read the number of lanes from their arrays, since LLVM would unroll a constant instead of
vectorising it.
"""

import math
import threading

import numpy as np
from numpy.typing import DTypeLike

LANES = 32
_LONGEST = 2**18  # a larger replication comes nearly alone, so it gets a single lane
_KEPT_BYTES = 2**25
_LOCAL = threading.local()


def scratch(*kinds: tuple[tuple[int, ...], DTypeLike], lanes: int = LANES) -> list[np.ndarray]:
    """An array in lanes for each shape and type, valid until this thread's next call.

    The memory is kept, since fresh pages cost more than a kernel's work on them. Each array starts
    on a line of the cache, which nearly doubles the speed of vector loads.
    """
    lanes = lanes if math.prod(kinds[0][0]) <= _LONGEST else 1
    sizes = [math.prod(shape) * lanes * np.dtype(dtype).itemsize for shape, dtype in kinds]
    memory = getattr(_LOCAL, "memory", np.empty(0))
    if memory.size < sum(sizes):
        memory = np.zeros(sum(sizes) + 64, np.uint8)
        memory = memory[-memory.ctypes.data % 64 :]
        if memory.size < _KEPT_BYTES:
            _LOCAL.memory = memory
    arrays = []
    for size, (shape, dtype) in zip(sizes, kinds, strict=True):
        arrays.append(memory[:size].view(dtype).reshape(*shape, lanes))
        memory = memory[size:]
    return arrays


def in_lanes(*shapes: tuple[int, ...]) -> list[np.ndarray]:
    """The same for real arrays of zeros."""
    arrays = scratch(*((shape, float) for shape in shapes))
    for array in arrays:
        array.fill(0)
    return arrays
