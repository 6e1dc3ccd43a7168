"""Verdicts in brief: for the terminal, the page and the ledger."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from rich import box
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from hdlss_sim.checks.results import CheckResult

_COLOURS = {"consistent": "green", "undecided": "yellow", "rejected": "red"}


def brief(distance: float) -> str:
    return f"{distance:.3g}" if math.isfinite(distance) else "-"


def verdict_table(results: Mapping[str, CheckResult]) -> Table:
    """A row for each check. The reason is given where the verdict is not a plain success."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("check", overflow="fold")
    table.add_column("verdict", no_wrap=True)
    for heading in ("distance", "at most"):
        table.add_column(heading, justify="right", no_wrap=True)
    notes = [_note(result) for result in results.values()]
    if any(notes):
        table.add_column("note", overflow="fold")
    for (name, result), note in zip(results.items(), notes, strict=True):
        colour = _COLOURS[result.verdict]
        verdict = Text(result.verdict, colour if result.as_expected else f"bold {colour}")
        row = [Text(name), verdict, Text(brief(result.distance)), Text(brief(result.upper))]
        table.add_row(*row, *[Text(note)] * any(notes))
    return table


def _note(result: CheckResult) -> str:
    if not result.as_expected:
        return f"EXPECTED {result.expect}: {result.reason}"
    return "" if result.verdict == "consistent" else "as expected"
