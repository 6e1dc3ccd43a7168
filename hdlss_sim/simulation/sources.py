"""Where a cell's samples come from: a built-in population, or a user's function."""

import inspect
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from hdlss_sim.errors import FAILURES, InputError, located
from hdlss_sim.experiment.parameters import SIZES, whole_number
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.models import MODELS
from hdlss_sim.models.draw import Draw
from hdlss_sim.models.population import Layout
from hdlss_sim.models.samplers import Need, Sampler, choose_sampler
from hdlss_sim.models.samplers.full import FullSampler
from hdlss_sim.simulation.own_code.loading import UserCode, describe
from hdlss_sim.simulation.own_code.model import Columns, UserSampler, sides_of

_MODEST_ENTRIES = 10**6
_ATTEMPTS = 8


def _modest(n: int) -> int:
    """Enough columns that reducing them changes the matrix."""
    return 3 * n + 47


def spread(cells: list[Cell]) -> list[Cell]:
    """A few cells to try users' code on: the smallest first, then the largest, then others."""
    ordered = sorted(
        cells, key=lambda c: [v for k in SIZES if isinstance(v := c.model.get(k), int)]
    )
    places = [0, len(cells) - 1, *range(0, len(cells), -(-len(cells) // 6))]
    return [ordered[place] for place in dict.fromkeys(places)]


class BuiltInSource:
    digest = ""

    def __init__(self, kind: str) -> None:
        self.kind, self.model = kind, MODELS[kind]
        self.parameter_names = [*self.model.parameters]

    def takes(self, name: str) -> bool:
        return name in self.model.parameters

    def sampler(self, cell: Cell, needs: Collection[Need]) -> tuple[Sampler, Layout | None, Any]:
        """The sampler, the layout if it is known before drawing, and what identifies the model."""
        population = self.model.population(cell.model)
        # Defaults are left out, so that a model can gain a parameter and keep its streams.
        given = {
            name: population.rows.entries if name == "entries" else value
            for name, value in cell.model.items()
            if value not in ((), self.model.parameters[name].default)
        }
        key = (self.kind, sorted(given.items()))
        return choose_sampler(population, needs), population.layout, key

    def trial_draws(self, cell: Cell, count: int) -> Iterator[Draw]:
        """Full draws of the cell, with fewer columns if it has very many."""
        values, n = dict(cell.model), cell.model["n"]
        sizes = [name for name in (*SIZES[1:], "m") if name in values]
        if n * max(values[name] for name in sizes) > _MODEST_ENTRIES:
            lists = sum(len(value) for value in values.values() if isinstance(value, tuple))
            values |= {name: min(values[name], _modest(n) + lists) for name in sizes}
            if "steps" in values:
                values["steps"] = tuple((variance, 1.0) for variance, _ in values["steps"])
        sampler = FullSampler(self.model.population(values))
        for seed in range(count):
            yield from sampler.draws(np.random.default_rng(seed), slice(0, 1))


class UserSource:
    def __init__(self, code: UserCode, cells: list[Cell]) -> None:
        self.code, self.digest = code, code.digest
        self._signature = inspect.signature(code.function)
        self.parameter_names = [*self._signature.parameters][1:]
        self._probe: tuple[Cell, Layout, list[Columns]] | None = None
        for cell in spread(cells):
            if found := self._first_success(cell):
                self._probe = (cell, *found)
                break

    def takes(self, name: str) -> bool:
        parameters = list(self._signature.parameters.values())[1:]
        return any(p.name == name or p.kind is p.VAR_KEYWORD for p in parameters)

    def sampler(self, cell: Cell, needs: Collection[Need]) -> tuple[Sampler, Layout | None, Any]:
        sampler = self._plain(cell)
        if self._probe:
            probed, layout, sides = self._probe
            n = sampler.arguments.get("n", layout.n)
            if Need.FULL not in needs and any(side.noise is not None for side in sides):
                entries = n * sum(side.signals + n for side in sides)
                sampler = replace(sampler, name="bartlett", entries=entries)
            else:
                follows_d = isinstance(d := probed.model.get("d"), int) and layout.d >= d > 0
                growth = cell.model["d"] / d if follows_d else 1
                sampler = replace(sampler, entries=n * (layout.d + (layout.d_y or 0)) * growth)
        given = sorted((name, _canonical(value)) for name, value in sampler.arguments.items())
        return sampler, None, (self.code.name, given, sampler.center)

    def trial_draws(self, cell: Cell, count: int) -> Iterator[Draw]:
        def shortened(side: Any) -> Any:
            if not isinstance(side, Columns) or not side.noise:
                return side
            return replace(side, noise=min(side.noise, _modest(len(side.signal))))

        def function(rng: np.random.Generator, **arguments: Any) -> Any:
            result = self.code.function(rng, **arguments)
            return tuple(map(shortened, sides_of(result)))

        if self.sampler(cell, [])[0].entries > 100 * _MODEST_ENTRIES:
            return
        sampler = replace(self._plain(cell), function=function)
        for seed in range(count):
            draw = next(sampler.draws(np.random.default_rng(seed), slice(0, 1)))
            if isinstance(draw, Draw):
                yield draw

    def layout(self, cell: Cell) -> Layout | None:
        found = self._first_success(cell)
        return found[0] if found else None

    def _plain(self, cell: Cell) -> UserSampler:
        arguments = {name: value for name, value in cell.model.items() if self.takes(name)}
        for name, parameter in list(self._signature.parameters.items())[1:]:
            if parameter.annotation in (int, "int") and isinstance(arguments.get(name), float):
                with located(f"model.{name}"):
                    arguments[name] = whole_number(arguments[name], -(10**15))
        try:
            self._signature.bind("rng", **arguments)
        except TypeError as error:
            raise InputError(
                f"model.kind: {self.code.name}{self._signature}: {error}. It takes the generator "
                f"first, then parameters of [model] or [sweep], here {', '.join(cell.model)}"
            ) from None
        if not isinstance(center := cell.model.get("center"), bool | None):
            raise InputError("model.center: must be true or false")
        return UserSampler(self.code.function, arguments, center)

    def _first_success(self, cell: Cell) -> tuple[Layout, list[Columns]] | None:
        """A model that only raises is no bad input: its failures are counted when it runs."""
        sampler = self._plain(cell)
        for seed in range(_ATTEMPTS):
            try:
                sides, again = (sampler.call(np.random.default_rng(seed)) for _ in range(2))
                layout = sampler.layout(sides)
            except (InputError, MemoryError) as error:
                raise InputError(f"model.kind: {describe(error)}") from None
            except FAILURES:
                continue
            pairs = zip(sides, again, strict=False)
            if not all(np.array_equal(a.signal, b.signal, equal_nan=True) for a, b in pairs):
                raise InputError(
                    f"model.kind: {self.code.name} gave different data from the same seed; draw "
                    "every random number from the generator that it is given, not from np.random"
                )
            return layout, sides
        return None


def _canonical(value: Any) -> Any:
    if isinstance(value, list):
        return [_canonical(item) for item in value]
    return float(value) if type(value) is int else value


Source = BuiltInSource | UserSource
