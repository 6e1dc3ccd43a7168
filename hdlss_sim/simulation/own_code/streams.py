"""A separate random stream for each call of a user's model."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence


class _Seeds(ISpawnableSeedSequence):
    """The current stream's SeedSequence, which is dear, made only if the model spawns."""

    def __init__(self) -> None:
        self.words = [0]
        self.made: np.random.SeedSequence | None = None

    def generate_state(self, *args: Any, **kwargs: Any) -> Any:
        return self._sequence().generate_state(*args, **kwargs)

    def spawn(self, n_children: int) -> Any:
        return self._sequence().spawn(n_children)

    def _sequence(self) -> np.random.SeedSequence:
        self.made = self.made or np.random.SeedSequence(self.words)
        return self.made


def streams(rng: np.random.Generator, count: int, part: slice) -> Iterator[np.random.Generator]:
    """`part` of `count` streams. They are one Generator, seeded anew each time, which is quick."""
    seeds: Any = _Seeds()
    generator = np.random.Generator(np.random.SFC64(seeds))
    state: Any = generator.bit_generator.state
    for words in rng.bit_generator.random_raw((count, 4))[part].tolist():
        seeds.words, seeds.made = words, None
        state["state"]["state"] = words
        generator.bit_generator.state = state
        yield generator
