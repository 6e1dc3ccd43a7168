"""Under a huge spike, rounding can decide a user's 0 or 1, and the same way every time.

Nudges then change nothing. So the spike is lowered to where the value changes. If that step is an
honest one, as when a test loses its power, nudges do not move it.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from hdlss_sim.models.draw import Drawn
from hdlss_sim.simulation.batch import Batch
from hdlss_sim.simulation.rounding.nudging import is_short, nudged_data

_DOMINANT = 100  # times the size of the other columns
_HUGE = 1e5
_HALVINGS = 7


def rounding_decides(measure: Callable[[Drawn], Batch], draw: Drawn) -> bool:
    """Whether nudges flip some whole-valued part of a statistic of this single replication."""

    def parts(share: float, salt: int = 0) -> dict[str, bytes]:
        lowered = draw.perturbed(partial(_lowered, share=share))
        values = measure(lowered.perturbed(partial(nudged_data, salt=salt))).values
        return {name: it.tobytes() for name, it in values.items() if is_short(it).all()}

    if _range(draw.data.small[0]) < _HUGE or not (at_high := parts(1.0)):
        return False
    for name, value in parts(0.0).items():
        if at_high.get(name, value) != value:
            low, high = 0.0, 1.0
            for _ in range(_HALVINGS):
                middle = (low + high) / 2
                same = parts(middle).get(name) == at_high[name]
                low, high = (low, middle) if same else (middle, high)
            for share in (low, high):
                if len({parts(share, salt).get(name) for salt in range(6)}) > 1:
                    return True
    return False


def _sizes(matrices: np.ndarray) -> np.ndarray:
    return np.abs(matrices).max(axis=(0, 1))


def _range(matrices: np.ndarray) -> float:
    """How many times larger the largest column is than a small one."""
    sizes = _sizes(matrices)
    return float(sizes.max() / np.quantile(sizes[sizes > 0], 0.25)) if sizes.any() else 1.0


def _lowered(matrices: np.ndarray, share: float) -> np.ndarray:
    """Huge columns keep this share of their orders of magnitude above a merely dominant one."""
    sizes = _sizes(matrices)
    above = sizes * _range(matrices) / (_DOMINANT * sizes.max() or 1)
    return matrices * np.maximum(above, 1) ** (share - 1)
