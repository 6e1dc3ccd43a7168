"""Moving numbers by a few units in the last place, to see what rounding does to a result."""

import numpy as np

_STEPS = np.array([-4, -3, -2, -1, 1, 2, 3, 4])
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_BEYOND_FLOAT32 = 2**29 - 1


def nudged_data(data: np.ndarray, salt: int = 0) -> np.ndarray:
    """Equal entries move alike and short ones not at all, so ties, labels and counts survive."""
    entries = np.ascontiguousarray(data)
    if entries.dtype not in (np.float64, np.complex128):
        return data
    bits = entries.view(np.uint64)
    hashed = ((bits << np.uint64(1)) + np.uint64(2 * salt)) * _GOLDEN  # the shift drops the sign
    steps = _STEPS[hashed >> np.uint64(61)] * (bits & np.uint64(_BEYOND_FLOAT32) != 0)
    return (bits.view(np.int64) + steps).view(entries.dtype)


def nudged_values(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each value moves by itself, as a statistic's own rounding would move it. 0 stays 0."""
    steps = _STEPS[rng.integers(len(_STEPS), size=np.shape(values))]
    return values * (1 + np.finfo(float).eps * steps)
