"""What a check found: in each cell, along each series, and as a whole."""

from collections import Counter
from dataclasses import dataclass, field, replace

from hdlss_sim.checks.measurement import Finding, Measurement
from hdlss_sim.checks.trend import Rate
from hdlss_sim.experiment.axes import Scalar
from hdlss_sim.experiment.check_schema import Check, Role, Verdict
from hdlss_sim.experiment.sweep import Cell

__all__ = ["VERDICTS", "CellResult", "CheckResult", "Measurement", "Rate", "Series"]

VERDICTS: tuple[Verdict, ...] = ("consistent", "undecided", "rejected")  # from best to worst
_MEANINGS = {
    "law": "the largest gap between the sample's cdf and the law's (Kolmogorov's distance)",
    "Levy": "the largest gap between the sample's cdf and the law's, if either may also move "
    "sideways by that part of the law's range (Levy's distance)",
    "spectrum": "the largest gap between the law's cdf and that of all the entries that are not "
    "zero (Kolmogorov's distance), or the relative error in their share if that is larger",
    "tends_to": "the share of replications that lie further from the limit than is allowed",
    "mean": "the difference between the mean and the claimed one, in the value's units",
    "median": "the difference between the median and the claimed one, in the value's units",
    "at_most": "the excess of the mean over the claimed bound, in the value's units",
    "at_least": "the shortfall of the mean from the claimed bound, in the value's units",
}
_VERBS: dict[Finding, tuple[str, str]] = {
    "agrees": ("agrees", "agree"),
    "disagrees": ("disagrees", "disagree"),
    "unresolved": ("cannot tell", "cannot tell"),
}


@dataclass(frozen=True, kw_only=True)
class CellResult(Measurement):
    """The measurement of one cell, and what it shows at the cell's share of the level."""

    cell: Cell
    finding: Finding

    @property
    def agrees(self) -> bool:
        return self.finding == "agrees"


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
    """A check takes the worst verdict of its series. Each cell is tested at `cell_level`.

    The value is undefined in the cells `left_out`, which are in no series. The `notes` end the
    reason, and tell of those cells and of any simulated law inside a formula.
    """

    name: str
    check: Check
    series: list[Series]
    cell_level: float
    left_out: list[Cell] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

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
        """What was measured in the worst series and, if it is undecided, what would decide it."""
        worst, reason = self.worst, self.worst.reason
        if len(self.series) > 1:
            place = replace(worst.last.cell, swept=worst.fixed).label
            reason = f"With {place}, {reason[0].lower()}{reason[1:]}"
        return " ".join([reason, *self.notes])

    @property
    def meaning(self) -> str:
        """What the distance is, as a noun phrase."""
        method = self.worst.last.method
        named = [name for name in ("Levy", "spectrum") if name in method]
        return _MEANINGS[named[0] if named else self.check.kind]

    @property
    def tally(self) -> str:
        """How many cells agree, and how many series get each verdict, in sentences."""
        cells = Counter(cell.finding for cell in self.cells)
        text = _counts("cell", "cells", [(cells[it], verbs) for it, verbs in _VERBS.items()])
        if not self.check.as_ or len(self.series) == 1:
            return text
        series = Counter(it.verdict for it in self.series)
        counts = [(series[it], (f"is {it}", f"are {it}")) for it in VERDICTS]
        return f"{text} {_counts('series', 'series', counts)}"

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


def _counts(one: str, many: str, counts: list[tuple[int, tuple[str, str]]]) -> str:
    """As in "Of 6 cells, 5 agree and 1 disagrees."."""
    total = sum(count for count, _ in counts)
    for count, (singular, plural) in counts:
        if count == total:
            every = f"Both {many}" if total == 2 else f"All {total:,} {many}"
            return f"The one {one} {singular}." if total == 1 else f"{every} {plural}."
    *first, last = (f"{count:,} {verbs[count > 1]}" for count, verbs in counts if count)
    return f"Of {total:,} {many}, {', '.join(first)} and {last}."
