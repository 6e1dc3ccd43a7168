"""From the measurements of a series to its verdict."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from hdlss_sim.checks.gaps import Gap, distance_gap
from hdlss_sim.checks.judging.claims import series_of
from hdlss_sim.checks.judging.measuring import margin_gaps, measurements
from hdlss_sim.checks.judging.values import experiment_of, is_vector, vectors_in
from hdlss_sim.checks.results import CellResult, CheckResult, Series
from hdlss_sim.checks.trend import closing, fitted_rate
from hdlss_sim.errors import InputError, located
from hdlss_sim.experiment.check_schema import Check, Verdict
from hdlss_sim.experiment.schema import Experiment

if TYPE_CHECKING:
    import xarray as xr

_SATURATED = 0.05  # a share this near to 0 or 1 can hide an approach


def judge(
    data: xr.Dataset, experiment: Experiment | None = None, *, level_divisor: float = 1
) -> dict[str, CheckResult]:
    """The verdict of each check of the experiment, which by default is the dataset's own.

    Each check's `level` is divided by `level_divisor`, and then among its cells.
    """
    if not level_divisor >= 1:
        raise InputError(f"level_divisor must be 1 or more, not {level_divisor}")
    experiment = experiment_of(data, experiment)
    results = {}
    for name, check in experiment.checks.items():
        with located(f"{experiment.origin}: checks.{name}"):
            results[name] = _judged(data, experiment, name, check.level / level_divisor)
    return results


def _judged(data: xr.Dataset, experiment: Experiment, name: str, level: float) -> CheckResult:
    check = experiment.checks[name]
    groups = series_of(check, experiment, vectors_in(data))
    cells = sorted((cell for group in groups for cell in group), key=lambda cell: cell.index)
    level /= len(cells)
    results, gaps = {}, {}
    for cell, found, gaps[cell.index] in measurements(data, experiment, check, cells):
        results[cell.index] = CellResult(**vars(found), cell=cell, agrees=found.p_value > level)

    series = []
    for group in groups:
        found_in = [results[cell.index] for cell in group]
        fixed = {name: value for name, value in group[0].swept.items() if name != check.as_}
        views = _views(data, check, found_in, [gaps[cell.index] for cell in group])
        rate = None
        if check.as_:
            bounded = check.kind in ("law", "tends_to")
            rate = fitted_rate(_along(check.as_, found_in), found_in, bounded=bounded)
        series.append(Series(fixed, found_in, *_verdict(check.as_, found_in, views), rate))
    return CheckResult(name, check, series, level)


def _verdict(
    along: str | None, cells: Sequence[CellResult], views: Iterable[Sequence[Gap]]
) -> tuple[Verdict, str]:
    last = cells[-1]
    if failed := sum(cell.failed for cell in cells):
        total = failed + sum(cell.replications for cell in cells)
        return "undecided", f"{failed:,} of {total:,} replications failed or gave no finite value"
    bound = f"the distance is at most {last.upper:.3g}"
    off = f"the distance is {last.distance:.3g}"
    off += f", above the tolerance of {last.tolerance:.3g}" if last.tolerance else ""
    if last.method != "exact":
        bound += " (95% confidence)"
        off += f" (p = {last.p_value:.2g})" if last.p_value > 1e-15 else " (p < 1e-15)"
    if along is None:
        return ("consistent", bound) if last.agrees else ("rejected", off)

    x = _along(along, cells)
    at = [replace(last.cell, swept={along: value}).label for value in x]
    if last.agrees and cells[-2].agrees:
        return "consistent", f"agrees at {at[-2]} and {at[-1]}; {bound}"
    if last.agrees:
        return "undecided", f"agrees at {at[-1]} but not at {at[-2]}; extend the sweep"
    for gaps in views:
        if (start := closing(x, gaps)) is not None:
            fall = 1 - gaps[-1].size / gaps[start].size
            return "undecided", (
                f"{off}, but the gap closed by {100 * fall:.3g}% from {at[start]} "
                f"to {at[-1]}; extend the sweep"
            )
    return "rejected", f"{off}, and not clearly closing as {along} grows"


def _along(name: str, cells: Sequence[CellResult]) -> list[float]:
    return [float(result.cell.swept[name]) for result in cells]


def _views(
    data: xr.Dataset, check: Check, cells: Sequence[CellResult], found: Sequence[Gap | None]
) -> Iterator[Sequence[Gap]]:
    """The ways to measure how far each cell is from the claim. Any one may show an approach."""
    if between_quantiles := [gap for gap in found if gap is not None]:
        yield between_quantiles
        # A spectrum's distance also falls when zeros swamp it, however wrong the rest may be.
        if not is_vector(check.value, vectors_in(data), cells[0].cell):
            pairs = zip(cells, between_quantiles, strict=True)
            yield [distance_gap(cell, gap.side) for cell, gap in pairs]
    else:
        gaps = [distance_gap(c, 1.0 if c.estimate > c.target else -1.0) for c in cells]
        sizes = [abs(cell.target) for cell in cells]
        if all(sizes) and sizes[-1] < sizes[0] and not cells[-1].tolerance:
            # A mean that stays twice a shrinking target comes no nearer to it.
            scaled = zip(gaps, sizes, strict=True)
            gaps = [Gap(gap.size / size, gap.error / size, gap.side) for gap, size in scaled]
        yield gaps
    share = cells[-1].distance if check.kind == "tends_to" else cells[-1].estimate
    if min(share, 1 - share) < _SATURATED:
        chances = [cell.target for cell in cells]
        if margins := margin_gaps(data, check, [result.cell for result in cells], chances):
            yield margins
