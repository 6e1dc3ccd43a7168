"""checks.csv: a row for each check and cell."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hdlss_sim.checks.judging.summaries import cell_table
from hdlss_sim.checks.results import CheckResult

if TYPE_CHECKING:
    import pandas as pd

_OF_A_CELL = (
    *("agrees", "finding", "lower", "upper", "noise_floor", "tolerance", "allowance"),
    *("estimate", "target"),
    *("replications", "failed", "method", "simulated"),
)


def checks_table(results: Mapping[str, CheckResult]) -> pd.DataFrame:
    """The table of checks.csv, with a row for each check and cell.

    Args:
        results: what `judge` returned.

    Returns:
        A DataFrame. `verdict`, `reason` and the rate are those of the cell's series.

    >>> import hdlss_sim
    >>> data = hdlss_sim.run({
    ...     "seed": 1, "replications": 500, "model": {"kind": "covariance", "n": 5, "d": 1},
    ...     "record": {"x": "trace()"}, "checks": {"unbiased": {"value": "x", "mean": 1}},
    ... }, jobs=1)
    >>> checks_table(hdlss_sim.checks.judge(data))["finding"].tolist()
    ['agrees']
    """
    rows = [
        (result, series, cell)
        for result in results.values()
        for series in result.series
        for cell in series.cells
    ]
    columns: dict[str, list[Any]] = {
        "distance": [cell.distance for _, _, cell in rows],
        "p_value": [cell.p_value for _, _, cell in rows],
        "verdict": [series.verdict for _, series, _ in rows],
        "expect": [result.expect for result, _, _ in rows],
        **{name: [getattr(cell, name) for _, _, cell in rows] for name in _OF_A_CELL},
        "cell_level": [result.cell_level for result, _, _ in rows],
        "rate": [series.rate.exponent if series.rate else math.nan for _, series, _ in rows],
        "rate_se": [series.rate.error if series.rate else math.nan for _, series, _ in rows],
        "reason": [series.reason for _, series, _ in rows],
    }
    names = {"check": [result.name for result, _, _ in rows]}
    return cell_table(names, [cell.cell for _, _, cell in rows], columns)
