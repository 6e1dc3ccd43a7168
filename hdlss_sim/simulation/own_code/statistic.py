"""A user's own statistic: a function of a Sample."""

import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from hdlss_sim.errors import FAILURES, InputError
from hdlss_sim.models.draw import Draw
from hdlss_sim.models.sample import Sample
from hdlss_sim.simulation.computed import Computed

Function = TypeVar("Function", bound=Callable[..., Any])
_MARK = "hdlss_sim_statistic"


def statistic(
    function: Function | None = None, *, invariant: bool = False, batched: bool = False
) -> Any:
    """Declare what a statistic can do.

    `invariant`: its value does not change when the noise columns are rotated or columns of zeros
    are dropped, so it can run on the small sample at any d. This is tried before it is trusted.
    `batched`: `sample.x` has a leading axis of replications, and so has the result.
    """

    def mark(function: Function) -> Function:
        setattr(function, _MARK, (invariant, batched))
        return function

    return mark if function is None else mark(function)


@dataclass(frozen=True)
class UserStatistic:
    """`form` is the number of axes (0 or 1) of each named result; None until a trial shows it."""

    function: Callable[..., Any]
    form: dict[str, int] | None = None

    @property
    def invariant(self) -> bool:
        return getattr(self.function, _MARK, (False, False))[0]

    @property
    def batched(self) -> bool:
        return getattr(self.function, _MARK, (False, False))[1]

    def compute(self, draw: Draw, args: tuple, kwargs: dict, *, reduced: bool) -> Computed:
        """A plain function's exceptions are returned; a batched function's are raised."""
        layout, function = draw.layout, self.function
        # Copies, so that a function that centres its sample in place cannot harm another record.
        x, *ys = (side.copy() for side in (draw.small if reduced else draw.full or ()))
        y = None if not ys else ys[0][:, :, 0] if layout.flat_y else ys[0]
        if self.batched:
            result = function(Sample(x, y, layout, reduced), *args, **kwargs)
            return Computed(self._parts(result, (draw.count,)), {})

        values = np.full(draw.count, np.nan)
        singles: list[Computed] = []
        errors: dict[int, BaseException] = {}
        simple = self.form == {"": 0}
        for i, one in enumerate(x):
            parts = {}
            try:
                sample = Sample(one, None if y is None else y[i], layout, reduced)
                result = function(sample, *args, **kwargs)
                if simple:
                    values[i] = result if isinstance(result, float) else self._parts(result, ())[""]
                    continue
                parts = {name: part[None] for name, part in self._parts(result, ()).items()}
            except FAILURES as error:
                errors[i] = error
            singles.append(Computed(parts, {}))
        return Computed(
            {"": values} if simple else Computed.joined(singles, [1] * len(x))[0], errors
        )

    def _parts(self, result: Any, batch: tuple[int, ...]) -> dict[str, np.ndarray]:
        if hasattr(result, "_asdict"):
            result = result._asdict()
        named = result if isinstance(result, Mapping) else {"": result}
        parts = {name: _numbers(value, batch) for name, value in named.items()}
        form = {name: part.ndim - len(batch) for name, part in parts.items()}
        if not form or (self.form is not None and form != self.form):
            raise InputError(
                "the function must return the same names and kinds of result each time"
            )
        return parts


def _numbers(value: Any, batch: tuple[int, ...]) -> np.ndarray:
    if np.ma.isMaskedArray(value):
        value = np.ma.filled(value.astype(float), np.nan)
    array = np.array(float(value) if isinstance(value, numbers.Real) else value)
    if not array.size:
        raise InputError("an empty vector cannot be stored; return a count, or a fixed length")
    fits = array.shape[: len(batch)] == batch and array.ndim <= len(batch) + 1
    if array.dtype.kind not in "fiub" or not fits:
        each = " for each replication, along the first axis" if batch else ""
        raise InputError(
            f"the function must return a real number, a vector or a dict of them{each}; "
            f"it returned {type(value).__name__} of shape {array.shape}"
        )
    return np.where(np.isnan(array), np.inf, array.astype(float))  # NaN is kept for padding
