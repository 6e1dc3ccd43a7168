"""What a statistic gave on a batch: values, and the exceptions of the replications that raised."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hdlss_sim.simulation.batch import Batch
from hdlss_sim.simulation.own_code.loading import describe


class Computed(NamedTuple):
    """`values` by name ("" for a lone result), empty if all raised; `errors` by position."""

    values: dict[str, np.ndarray]
    errors: dict[int, BaseException]

    @classmethod
    def joined(cls, batches: Sequence["Computed"], counts: Sequence[int]) -> "Computed":
        """One batch after another. What is missing, and the ends of short vectors, are NaN."""
        if len(batches) == 1:
            return batches[0]
        starts = [0, *accumulate(counts)]
        shapes: dict[str, tuple[int, ...]] = {}
        for batch in batches:
            for name, part in batch.values.items():
                shapes[name] = max(shapes.get(name, ()), part.shape[1:])
        values = {name: np.full((starts[-1], *shape), np.nan) for name, shape in shapes.items()}
        errors: dict[int, BaseException] = {}
        for start, batch in zip(starts, batches, strict=False):
            errors |= {start + i: error for i, error in batch.errors.items()}
            for name, part in batch.values.items():
                values[name][(slice(start, start + len(part)), *map(slice, part.shape[1:]))] = part
        return cls(values, errors)


def as_batch(result: "Computed | Batch", count: int) -> Batch:
    if isinstance(result, Batch):
        return result
    failures = {i: e if isinstance(e, str) else describe(e) for i, e in result.errors.items()}
    return Batch(count, result.values, failures)
