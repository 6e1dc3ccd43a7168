"""What a check found: in each cell, along each series, and as a whole."""

import math
from dataclasses import dataclass

from hdlss_sim.experiment.axes import Scalar
from hdlss_sim.experiment.check_schema import Check, Role, Verdict
from hdlss_sim.experiment.sweep import Cell

VERDICTS: tuple[Verdict, ...] = ("consistent", "undecided", "rejected")  # from best to worst


@dataclass(frozen=True)
class Rate:
    """The fitted line `distance = coefficient * x ** exponent`, from `points` cells."""

    exponent: float
    error: float
    coefficient: float
    points: int


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """How far one sample is from a claim. Its numbers are NaN when no replication succeeded.

    `lower` and `upper` are the 95% confidence interval of the distance, and `noise_floor` is the
    distance that sampling alone stays under 95% of the time. `p_value` tests that the distance is
    at most `tolerance`. `estimate` and `target` are the value's mean and what is claimed of it
    (the median and the limit for `tends_to`; NaN for a law). `replications` counts those that
    succeeded, and `simulated` the draws of a simulated law.
    """

    replications: int
    tolerance: float
    failed: int = 0
    distance: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    noise_floor: float = math.nan
    p_value: float = math.nan
    estimate: float = math.nan
    target: float = math.nan
    method: str = ""
    simulated: int = 0


@dataclass(frozen=True, kw_only=True)
class CellResult(Measurement):
    """A cell agrees unless its distance is significantly above the tolerance."""

    cell: Cell
    agrees: bool


@dataclass(frozen=True)
class Series:
    """The cells that differ only in the check's `as`, in rising order; without `as`, one cell.

    `fixed` holds the other swept values.
    """

    fixed: dict[str, Scalar]
    cells: list[CellResult]
    verdict: Verdict
    reason: str
    rate: Rate | None

    @property
    def last(self) -> CellResult:
        return self.cells[-1]


@dataclass(frozen=True)
class CheckResult:
    """A check takes the worst verdict of its series. Each cell is tested at `cell_level`."""

    name: str
    check: Check
    series: list[Series]
    cell_level: float

    @property
    def worst(self) -> Series:
        """The series that decides the verdict; of several, the one that may end furthest away."""

        def badness(series: Series) -> tuple[int, float]:
            last = series.last
            far = last.upper if series.verdict == "consistent" else last.distance
            return VERDICTS.index(series.verdict), far if last.replications else -1.0

        return max(self.series, key=badness)

    @property
    def verdict(self) -> Verdict:
        return self.worst.verdict

    @property
    def expect(self) -> Verdict:
        return self.check.expect

    @property
    def role(self) -> Role | None:
        return self.check.role

    @property
    def description(self) -> str:
        return self.check.description

    @property
    def as_expected(self) -> bool:
        return self.verdict == self.expect

    @property
    def reason(self) -> str:
        worst = self.worst
        if len(self.series) == 1:
            return worst.reason
        alike = sum(series.verdict == worst.verdict for series in self.series)
        unit = "series" if self.check.as_ else "cells"
        return (
            f"{alike:,} of {len(self.series):,} {unit}; at {worst.last.cell.label}: {worst.reason}"
        )

    @property
    def distance(self) -> float:
        """At the end of the worst series."""
        return self.worst.last.distance

    @property
    def upper(self) -> float:
        """The upper confidence bound on that distance."""
        return self.worst.last.upper

    @property
    def cells(self) -> list[CellResult]:
        return [cell for series in self.series for cell in series.cells]
