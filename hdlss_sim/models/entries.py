"""The law of the independent entries, each of mean 0 and variance 1."""

import math
import re
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Protocol

import numpy as np

from hdlss_sim.errors import InputError, suggestion

_NAMED = ("gaussian", "signs", "uniform", "student_t(5)")
_STUDENT = re.compile(r"student_t\( *(\d{1,9}(\.\d*)?) *\)")


class Random(Hashable, Protocol):
    """A formula of random variables."""

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray: ...

    def moment(self, power: int) -> float:
        """The mean of that power; refused if it is infinite or cannot be computed."""


@dataclass(frozen=True)
class Entries:
    """A named `law`, or the draws of a `formula` less `mean` and over `deviation`.

    Entries that are `discrete` repeat their values, so a sample of them can be singular. Complex
    entries have independent real and imaginary parts, each of variance 1/2. The repr is part of a
    cell's key.
    """

    law: str
    degrees: float = 0.0
    formula: Random | None = field(default=None, repr=False)
    mean: float = field(default=0.0, repr=False)
    deviation: float = field(default=1.0, repr=False)
    discrete: bool = field(default=False, repr=False)
    is_complex: bool = field(default=False, repr=False)

    @staticmethod
    def is_named(text: object) -> bool:
        """Whether this is a name, known or not, and no law formula."""
        return isinstance(text, str) and bool(text.isidentifier() or _STUDENT.fullmatch(text))

    @staticmethod
    def of(given: str | Random, *, is_complex: bool = False) -> "Entries":
        entries = _named(given) if isinstance(given, str) else _standardised(given)
        return replace(entries, is_complex=is_complex)

    @property
    def beta(self) -> int:
        """The real numbers in one entry."""
        return 1 + self.is_complex

    @property
    def seconds(self) -> float:
        """Roughly, the time to draw one entry and add it to a Gram matrix."""
        return (2e-8 if self.degrees or self.formula else 5e-9) * self.beta**2

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        if not self.is_complex:
            return self._real(rng, math.prod(shape)).reshape(shape)
        parts = self._real(rng, 2 * math.prod(shape))
        parts *= math.sqrt(0.5)
        return parts.view(complex).reshape(shape)

    def _real(self, rng: np.random.Generator, count: int) -> np.ndarray:
        from hdlss_sim.kernels.draws import fill_normal, fill_student

        if self.formula:
            out = np.asarray(self.formula.draw(rng, (count,)), float)
            out -= self.mean
            out *= 1 / self.deviation
            return out
        out = np.empty(count)
        if self.law == "gaussian":
            fill_normal(rng, out)
        elif self.law == "student_t":
            fill_student(rng, self.degrees, out)
        elif self.law == "uniform":
            rng.random(out=out)
            out -= 0.5
            out *= math.sqrt(12)
        else:
            words = rng.bit_generator.random_raw(-(-count // 64))
            out[:] = 1 - 2 * np.unpackbits(words.view(np.uint8), count=count).view(np.int8)
        return out


def _named(text: str) -> Entries:
    if text in _NAMED[:3]:
        return Entries(text, discrete=text == "signs")
    if student := _STUDENT.fullmatch(text):
        if float(student[1]) <= 2:
            raise InputError(f"{text} has no variance; use more than 2 degrees of freedom")
        return Entries("student_t", float(student[1]))
    raise InputError(
        f"unknown entries {text!r:.60}. {suggestion(text, _NAMED)} "
        'A law formula has brackets, as in "gamma(2)"'
    )


@lru_cache(maxsize=256)
def _standardised(formula: Random) -> Entries:
    mean, square = formula.moment(1), formula.moment(2)
    if not square - mean**2 > 1e-6 * square:
        raise InputError(
            "this law has no variance, or too little beside its mean to be standardised; "
            "write one that varies, and subtract its mean if that is large"
        )
    mean = mean if abs(mean) > 1e-13 * math.sqrt(square) else 0.0  # sparse entries keep their zeros
    draws = formula.draw(np.random.default_rng(0), (4096,))
    discrete = len(np.unique(draws)) < len(draws)
    return Entries(repr(formula), 0.0, formula, mean, math.sqrt(square - mean**2), discrete)


GAUSSIAN = Entries("gaussian")
