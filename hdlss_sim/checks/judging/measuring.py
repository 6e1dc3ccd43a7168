"""One check, measured in each of its cells."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from hdlss_sim.checks import gaps
from hdlss_sim.checks.gaps import Gap
from hdlss_sim.checks.judging.claims import Claim, alike, claim_in
from hdlss_sim.checks.judging.structure import Structure, margin
from hdlss_sim.checks.judging.values import CellValues, cell_values, vectors_in
from hdlss_sim.checks.kolmogorov import measure_law
from hdlss_sim.checks.means import ROUNDING, measure_limit, measure_mean
from hdlss_sim.checks.results import Measurement
from hdlss_sim.checks.spectra import measure_spectrum, pooled
from hdlss_sim.experiment.check_schema import Check
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.experiment.sweep import Cell

if TYPE_CHECKING:
    import xarray as xr


def measurements(
    data: xr.Dataset, experiment: Experiment, check: Check, cells: list[Cell]
) -> Iterator[tuple[Cell, Measurement, Gap | None]]:
    """Each cell's measurement and, for a series, its gap between quantiles. In no set order."""
    structure = Structure(check.value, experiment, vectors_in(data))
    groups = alike(check, cells)
    samples = cell_values(data, check.value, [cell for group in groups for cell in group])
    for group in groups:
        claim = claim_in(check, group[0], data.sizes["replication"], experiment.seed)
        for cell in group:
            yield cell, *_measured(next(samples), check, claim, structure)


def margin_gaps(
    data: xr.Dataset, check: Check, cells: list[Cell], chances: list[float]
) -> list[Gap]:
    """How far an inequality is from holding with the chances claimed; none for another value."""
    formula = margin(check.value)
    if formula is None:
        return []
    samples = zip(cell_values(data, formula, cells), chances, strict=True)
    found = [gaps.margin_gap(it.values, chance) for it, chance in samples if len(it.values)]
    return found if len(found) == len(cells) else []


def _measured(
    sample: CellValues, check: Check, claim: Claim, structure: Structure
) -> tuple[Measurement, Gap | None]:
    values, target, tolerance, gap = sample.values, claim.target, claim.tolerance, None
    if not len(values):
        return Measurement(replications=0, failed=sample.failed, tolerance=tolerance), None
    if sample.vector:
        spectrum = pooled(values, sample.zeros, sample.zero_values)
        found = measure_spectrum(spectrum, target, tolerance)
        gap = gaps.spectrum_gap(spectrum, target) if check.as_ else None
    elif check.kind == "law":
        values.sort()
        found = measure_law(values, target, tolerance)
        gap = gaps.law_gap(values, target) if check.as_ else None
    elif check.kind == "tends_to":
        values.sort()
        found = measure_limit(values, target, claim.within, tolerance)
        gap = gaps.limit_gap(values, found, claim.within) if check.as_ else None
    else:
        outcomes = structure.outcomes(sample.cell.parameters)
        found = measure_mean(values, check.kind, target, tolerance, outcomes)
    if structure.constant and not found.simulated:
        found, gap = _exactly(found, check), gap and gap._replace(error=0.0)
    return (replace(found, failed=sample.failed) if sample.failed else found), gap


def _exactly(found: Measurement, check: Check) -> Measurement:
    """A value with no randomness in it has no sampling error, only rounding."""
    unit = 1.0 if check.kind in ("law", "tends_to") else abs(found.target) or 1.0
    distance = found.distance if found.distance > ROUNDING * unit else 0.0
    return replace(
        found,
        distance=distance,
        lower=distance,
        upper=distance,
        noise_floor=0.0,
        p_value=float(distance <= found.tolerance + ROUNDING * unit),
        method="exact",
    )
