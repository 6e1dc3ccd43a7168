"""Bartlett's columns, drawn one at a time as Golub and Kahan's iteration reaches them."""

import math
from collections.abc import Collection
from functools import cached_property

import numpy as np

from hdlss_sim.models.draw import Matrices
from hdlss_sim.models.samplers.growing.sampler import NOISE, GrowingSampler, levels
from hdlss_sim.models.samplers.growing.search import Start
from hdlss_sim.models.samplers.growing.streams import NORMAL, Streams
from hdlss_sim.models.samplers.sampler import Need


class KrylovSampler(GrowingSampler):
    """Of X'Y, or of X where there is no Y. The band links the left and right vectors in turn."""

    name = "krylov"
    description = "draws only the noise columns that Lanczos' iteration reaches"
    shows = "not the data, but the centred signal columns beside the noise columns that were drawn"
    growth, margin, squared = 1.2, 2, False

    @property
    def offers(self) -> Collection[Need]:
        if self.population.y:
            return {Need.NOTHING, Need.SIGNAL, Need.SINGULAR_VALUE, Need.CROSS}
        return {Need.NOTHING, Need.SIGNAL, Need.EIGENVALUE, Need.PRINCIPAL}

    def length(self, k: int) -> int:
        """Rounding can carry the iteration beyond the rank, until a side's columns are used up."""
        m, sides = self.population.rows.degrees, self.population.sides
        return 2 * min(s.signals + sum(min(c, m) for _, c in levels(s)) for s in sides) + 1

    def fewest(self, k: int) -> int:
        return 2 * k + 3

    def typical(self, sizes: np.ndarray) -> int:
        return int(sizes[-1 - len(sizes) // 8])  # the cost is cubic, so a few may try again

    def negligible(self, size: np.ndarray | int) -> float:
        # A single chain tells two tied spikes apart only by their gap, of about n ** -0.5.
        return 1e-11

    def expected(self, k: int) -> int:
        rank = min(self.population.rows.degrees, self.length(k) / 2)
        edge = 14 * (rank * (2 + k) / 3) ** (1 / 3) + 6 * len(self._outliers)
        if k > len(self._outliers):
            return int(edge)
        rate = math.acosh(min(2 * self._outliers[k - 1] - 1, 1e100))
        return int(min(edge, 2 * len(self._outliers) + 2 + 52 / rate))

    def held(self, size: int) -> float:
        columns = self._per_step * size + self.population.x.factor.shape[1]
        rows = min(columns, self.population.rows.degrees)
        return columns * (rows / 2 + 2 + size / 2) + 3 * size

    def drawing(self, size: int) -> float:
        pending = sum(side.signals for side in self.population.sides)
        pending += size * max(self._per_step - 1, 0) / 2
        rows = min(self._per_step * size + pending, self.population.rows.degrees)
        each = 5e-8 + 1e-8 * pending + size * (4e-9 * (1 + self._per_step)) + rows * 2e-9
        return size * (each + 2e-11 * rows * (size * (1 + self._per_step) + 10 * pending))

    def piece(self, streams: Streams, size: int) -> Matrices:
        return self._run(streams, size, keep=False)[:2]

    def shown(self, streams: Streams, size: int) -> dict[str, np.ndarray]:
        *_, (kept,), plan = self._run(streams, size, keep=True)
        signals = [side[0] for side in self.signal_columns(streams)]
        shown = {}
        for place, (name, signal) in enumerate(zip("xy", signals, strict=False)):
            noise = kept[plan[:, 0] % len(signals) == place].T
            shown[name] = np.hstack(
                [np.pad(signal, [(0, len(noise) - len(signal)), (0, 0)]), noise]
            )
        return shown

    def _run(self, streams: Streams, size: int, *, keep: bool) -> Matrices:
        from hdlss_sim.kernels.krylov import bidiagonalise

        sides, latents = self.population.sides, self.latents(streams)
        if not latents.size:  # with no signal, the iteration starts from any row coordinate
            latents = np.zeros((len(streams), 0, 1), latents.dtype)
        if size not in self._plans:
            self._plans[size] = self._plan(size, latents.shape[2])
        plan, degrees, scales = self._plans[size]
        signals = np.array([side.signals for side in sides])
        widths = signals + np.bincount(plan[:, 0] % len(sides), minlength=len(sides))
        bands = np.zeros((len(streams), size, 2))
        bases = np.zeros((len(streams), size, widths.max() * self.with_directions), latents.dtype)
        factor, entries = np.vstack([s.factor for s in sides]), streams.draw(NOISE, degrees, scales)
        rows = plan[-1, 2] if len(plan) else latents.shape[2]
        kept = np.zeros((len(streams), len(plan), rows * keep), latents.dtype)
        bidiagonalise(latents, factor, signals, entries, plan, bands, bases, kept)
        return bands, bases, kept, plan

    def solve(self, piece: Matrices, size: int, k: int, start: Start, vectors: bool) -> Matrices:
        from hdlss_sim.kernels.banded import band_eigenpair

        return band_eigenpair(
            piece[0], size, k, start.guess, start.step, gram=False, vectors=vectors
        )

    def directions(self, piece: Matrices, streams: Streams, vectors: np.ndarray) -> Matrices:
        from hdlss_sim.kernels.krylov import combine

        sides, bases = self.population.sides, np.ascontiguousarray(piece[1])
        found = tuple(np.empty((len(bases), side.signals + 1), bases.dtype) for side in sides)
        for first, out in enumerate(found, start=2 - len(sides)):
            combine(bases, vectors, first, out)
        return found

    @cached_property
    def _plans(self) -> dict[int, Matrices]:
        return {}

    def _plan(self, size: int, rows: int) -> Matrices:
        """Each column's step and rows before and after, then the laws and scales of the entries."""
        sides, m = self.population.sides, self.population.rows.degrees
        plan, tables, scales = [], [np.empty(0)], [np.empty(0)]
        for step in range(size) if len(sides) == 2 else range(1, size, 2):
            for variance, count in levels(sides[step % len(sides)]):
                if step // 2 < min(count, m):
                    tables.append(np.append(np.full(rows, NORMAL), [count - step // 2, m - rows]))
                    scales.append(np.full(rows + 2, math.sqrt(variance)))
                    plan.append((step, rows, rows := min(rows + 1, m)))
        return np.array(plan, int).reshape(-1, 3), np.concatenate(tables), np.concatenate(scales)

    @cached_property
    def _per_step(self) -> float:
        return sum(len(levels(side)) for side in self.population.sides) / 2

    @cached_property
    def _outliers(self) -> list[float]:
        """Roughly, each squared singular value that stands out, over the edge of the bulk's."""
        population, m = self.population, self.population.rows.degrees
        x, y = population.x, population.y
        own = [np.square(side.factor).sum(axis=1) for side in population.sides]
        mean = [side.noise.sums[0] / m for side in population.sides]
        top = [float(side.white_variance[0]) for side in population.sides]
        if y is None:
            signal = own[0] + (population.fixed**2 if population.fixed.size else 0)
            bulk, reach = mean[0], math.sqrt(top[0]) + math.sqrt(mean[0])
        else:
            shared = np.square(x.factor @ y.factor.T).sum(axis=1)
            signal = np.append(shared + own[0] * mean[1], own[1] * mean[0])
            signal = np.sort(signal)[::-1][: max(x.signals, y.signals) if shared.all() else None]
            bulk = mean[0] * mean[1]
            reach = math.sqrt(mean[0] * top[1]) + math.sqrt(mean[1] * top[0]) + math.sqrt(bulk)
        edge = max(reach**2, 1e-30 * signal.max(initial=0), 1e-300)
        return [ratio for ratio in np.sort((signal + bulk) / edge)[::-1].tolist() if ratio > 1.02]
