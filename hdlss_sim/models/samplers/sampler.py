"""What every sampler offers, and the steps that they share."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import ClassVar, Protocol

import numpy as np

from hdlss_sim.models.draw import Drawn, Matrices
from hdlss_sim.models.population import Population

BLOCK_ENTRIES = 2**18


class Need(Enum):
    """The least that a statistic must be given."""

    NOTHING = auto()
    SIGNAL = auto()  # the inner products of the signal columns
    TRACE = auto()
    # The first k values:
    EIGENVALUE = auto()
    SINGULAR_VALUE = auto()
    ROOT = auto()
    # The first k values with their vectors:
    PRINCIPAL = auto()
    CROSS = auto()
    CANONICAL = auto()
    # The last value:
    SMALLEST_EIGENVALUE = auto()
    SMALLEST_ROOT = auto()
    # All the values:
    EIGENVALUES = auto()
    ROOTS = auto()
    PRODUCTS = auto()  # rows, however many, with the sample's cross-products
    # A row for each observation:
    SMALL = auto()
    LEVELS = auto()  # the small sample, with the noise of each variance kept apart
    FULL = auto()

    __hash__ = object.__hash__  # Enum's own is slow, and a plan may have a million cells


Needs = Mapping[Need, int]  # the largest k of each, or 1 where there is no k


_SPECTRA = {Need.EIGENVALUES, Need.ROOTS, Need.SMALLEST_EIGENVALUE, Need.SMALLEST_ROOT}
_SUMS = {Need.NOTHING, Need.SIGNAL, Need.TRACE}
_INVARIANT = frozenset(Need) - {Need.FULL}


def merged(needs: Iterable[Needs]) -> Needs:
    pairs = [pair for some in needs for pair in some.items()]
    return dict(sorted(pairs, key=lambda pair: pair[1]))


class Sampler(Protocol):
    """`revision` rises whenever a seed's draws change, which keeps old and new values apart."""

    revision: ClassVar[int] = 1

    @property
    def name(self) -> str: ...

    @property
    def block_size(self) -> int:
        """The replications that one generator fixes. It depends on the population alone."""

    @property
    def batch_size(self) -> int:
        """The part of a block that is worth drawing at once."""
        return self.block_size

    @property
    def seconds(self) -> float:
        """Roughly, the time to draw one replication."""

    @property
    def entries(self) -> float:
        """Roughly, the numbers that one replication holds at once."""

    def draws(self, rng: np.random.Generator, part: slice) -> Iterator[Drawn | BaseException]:
        """Consecutive batches that cover `part` of a block. An exception stands for one draw."""


@dataclass(frozen=True, eq=False)
class BuiltInSampler(Sampler):
    """`description` goes on from "the sampler, which", and `shows` says what a replay holds."""

    population: Population
    needs: Needs = field(default_factory=dict)
    name: ClassVar[str]
    description: ClassVar[str]
    shows: ClassVar[str]

    @property
    def offers(self) -> Collection[Need]:
        return _INVARIANT

    @property
    def obstacle(self) -> str:
        """What it requires that this population lacks, if anything."""
        return ""

    @property
    def cost(self) -> float:
        """Roughly, the time to draw one replication and meet the needs; `auto` takes the least."""
        rows, sides = self.population.rows, self.population.sides
        widths = [min(side.dimension, side.signals + rows.degrees) for side in sides]
        height = min(rows.degrees, self.entries / sum(widths))
        size, length = min(height, *widths), max(height, *widths)
        forming = 2e-11 * size * height * max(widths)
        forming = 10 * forming + 2e-6 + 3e-8 * size**2 if self.population.canonical else forming
        each = 2e-7 + 5e-9 * size * max(widths) + 8e-11 * size**2 * max(widths)
        depth = max(self.needs.values(), default=1)
        if depth > 3 or not _SPECTRA.isdisjoint(self.needs):
            solving = 1e-6 + 3.5e-8 * size**2 + 5e-11 * size**2 * length
        else:
            solving = depth * each * (not self.needs.keys() <= _SUMS)
        return self.seconds + rows.entries.beta**2 * (forming + solving)


def fitting(entries: float, *, budget: int = BLOCK_ENTRIES, most: int = 4096) -> int:
    """The power of two of replications, from 1 to `most`, whose entries fit in the budget."""
    return 1 << int(np.log2(np.clip(budget / entries, 1, most)))


def signal_columns(
    population: Population,
    rng: np.random.Generator,
    size: int,
    rows: int,
    given: np.ndarray | None = None,
) -> Matrices:
    """Each side's signal columns. `given` are the first latents, where a frame supplies them."""
    missing = population.x.factor.shape[1] - (0 if given is None else given.shape[2])
    latents = population.rows.entries.draw(rng, (size, rows, missing))
    if given is not None:
        latents = np.concatenate([given, latents], axis=2)
    return tuple(side.signal_columns(latents) for side in population.sides)


def row_scales(
    population: Population, rng: np.random.Generator, size: int, part: slice
) -> np.ndarray | None:
    scale = population.rows.scale
    return scale.draw(rng, (size, population.rows.n, 1))[part] if scale else None
