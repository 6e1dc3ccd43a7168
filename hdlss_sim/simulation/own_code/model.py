"""A user's own model: a function of a generator and the parameters."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hdlss_sim.errors import FAILURES, InputError
from hdlss_sim.models.draw import Draw, Matrices
from hdlss_sim.models.entries import GAUSSIAN
from hdlss_sim.models.population import Layout
from hdlss_sim.models.samplers.reduction import joined, triangular
from hdlss_sim.models.samplers.sampler import BLOCK_ENTRIES
from hdlss_sim.simulation.own_code.streams import streams


@dataclass(slots=True, eq=False)
class Columns:
    signal: Any
    noise: int | None = None
    variance: float = 1.0

    @property
    def signals(self) -> int:
        return self.signal.size // len(self.signal)


def with_noise(signal: Any, columns: float, *, variance: float = 1.0) -> Columns:
    """Stands for `signal` beside `columns` more of independent Gaussian noise.

    Return it from a model in place of x or y. Invariant statistics then run at any dimension.
    """
    if not (columns >= 0 and float(columns).is_integer() and 0 < variance < math.inf):
        raise InputError("with_noise needs a whole number of columns and a positive variance")
    return Columns(signal, int(columns), variance)


def sides_of(result: Any) -> tuple[Any, ...]:
    """What a model returned, as (x,) or (x, y). A list is the pair unless it is a list of rows."""
    first = result[0] if isinstance(result, list) and result else None
    if first is not None and (isinstance(first, Columns) or np.ndim(first) > 1):
        return tuple(result)
    return result if isinstance(result, tuple) else (result,)


@dataclass(frozen=True)
class UserSampler:
    """Each replication has its own stream, so the function is called only for those needed.

    `center` is None to centre exactly when there is a Y, as the built-in models do. `entries`
    is an estimate of a replication's size.
    """

    function: Callable[..., Any]
    arguments: dict[str, Any]
    center: bool | None
    name: str = "full"
    entries: float = 0.0
    block_size = 256

    @property
    def seconds(self) -> float:
        return 1e-5 + GAUSSIAN.seconds * self.entries

    def call(self, rng: np.random.Generator) -> list[Columns]:
        """What the function returns, copied, since it may reuse its arrays."""
        result = self.function(rng, **self.arguments)
        return [
            replace(side, signal=np.array(side.signal))
            if isinstance(side, Columns)
            else Columns(np.array(side))
            for side in sides_of(result)
        ]

    def layout(self, sides: list[Columns]) -> Layout:
        if not 1 <= len(sides) <= 2:
            raise InputError(f"the model returned {len(sides)} arrays; return x, or (x, y)")
        for signal in (side.signal for side in sides):
            if signal.ndim not in (1, 2) or signal.dtype.kind not in "fiub" or not len(signal):
                raise InputError(
                    "the model must return real arrays with a row for each observation, "
                    f"not {signal.dtype} of shape {signal.shape}"
                )
        n, last = len(sides[0].signal), sides[-1]
        if len(last.signal) != n or self.arguments.get("n", n) != n:
            raise InputError(
                f"the model returned {' and '.join(str(len(s.signal)) for s in sides)} rows; "
                "rows are observations, so x and y each need n of them"
            )
        d, *rest = (side.signals + (side.noise or 0) for side in sides)
        center = bool(rest) if self.center is None else self.center
        flat_y = bool(rest) and last.signal.ndim == 1 and not last.noise
        return Layout(n, center, d, rest[0] if rest else None, flat_y)

    def draws(self, rng: np.random.Generator, part: slice) -> Iterator[Draw | BaseException]:
        batch: list[list[np.ndarray]] = []
        form: Any = None
        kind: Any = None
        for own in streams(rng, self.block_size, part):
            try:
                sides = self.call(own)
                drawn = [self._with_noise(own, s) if s.noise else s.signal for s in sides]
                new = [(side.signal.shape, side.signal.dtype.kind, side.noise) for side in sides]
                layout = self.layout(sides) if new != form else None
            except FAILURES as error:
                yield from self._batch(kind, batch)
                yield error
                continue
            if layout:
                yield from self._batch(kind, batch)
                form, kind = new, (layout, tuple(side.signals for side in sides))
            batch.append(drawn)
            if len(batch) * (drawn[0].size + drawn[-1].size) > 2 * BLOCK_ENTRIES:
                yield from self._batch(kind, batch)
        yield from self._batch(kind, batch)

    def _with_noise(self, rng: np.random.Generator, side: Columns) -> np.ndarray:
        n, count, deviation = len(side.signal), side.noise or 0, math.sqrt(side.variance)
        if self.name == "full":
            noise = deviation * GAUSSIAN.draw(rng, (1, n, count))
        else:
            from hdlss_sim.kernels.draws import fill_bartlett

            noise = np.empty((1, n, min(n, count)))
            fill_bartlett(rng, noise, 0, 0, count, deviation)
        return np.column_stack([side.signal, noise[0]])

    def _batch(self, kind: Any, batch: list[list[np.ndarray]]) -> Iterator[Draw | BaseException]:
        """Hand over what has gathered, and start afresh."""
        if not batch:
            return
        layout, signals = kind
        shape = (len(batch), layout.n, -1)
        sides = tuple(np.array(side, float).reshape(shape) for side in zip(*batch, strict=True))
        batch.clear()

        def reduce() -> Matrices:
            if self.name != "full":
                return sides
            pairs = zip(sides, signals, strict=True)
            return tuple(joined(side[:, :, :k], triangular(side[:, :, k:])) for side, k in pairs)

        draw = Draw(
            layout, shape[0], reduce, sides if self.name == "full" else None, signals=signals
        )
        finite = np.all([np.isfinite(side).all(axis=(1, 2)) for side in sides], axis=0)
        if finite.all():
            yield draw
            return
        for i, good in enumerate(finite):
            yield draw.only(i) if good else ValueError("the model's data are not finite")
