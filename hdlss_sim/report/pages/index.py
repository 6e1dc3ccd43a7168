"""The index page and the ledger of claims, over many experiments."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import quote

from hdlss_sim.checks.results import CheckResult
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.report.pages.page import render, write_text
from hdlss_sim.report.pages.verdicts import brief
from hdlss_sim.report.tables.csv_file import write_csv
from hdlss_sim.report.tables.typeset import markdown_rows
from hdlss_sim.report.text.markup import for_plain, literal
from hdlss_sim.report.writing import Written


class Judged(Protocol):
    """What one experiment found, as `study.findings.Findings` has it."""

    @property
    def experiment(self) -> Experiment: ...
    @property
    def results(self) -> Mapping[str, CheckResult]: ...
    @property
    def written(self) -> Written | None: ...


def write_index(entries: Mapping[str, Judged], directory: str | Path) -> Path:
    """Write index.html, ledger.csv and ledger.md, and return the page's path.

    `entries` maps each experiment's name to its findings. Links are relative to `directory`, and
    are left out where `written` is None, or a check is not among its `check_figures`.
    """
    import pandas as pd

    directory = Path(directory)

    def link(path: Path) -> str:
        return quote(Path(os.path.relpath(path, directory)).as_posix())

    studies: list[dict[str, Any]] = [
        {
            "name": name,
            "title": entry.experiment.title or literal(name),
            "results": entry.results,
            "page": link(entry.written.page) if entry.written else "",
            "figures": {
                check: link(path)
                for check, path in (entry.written.check_figures if entry.written else {}).items()
            },
            "tables": entry.written.table_blocks if entry.written else {},
        }
        for name, entry in entries.items()
    ]
    rows = [
        (study["name"], name, result, study["figures"].get(name, ""))
        for study in studies
        for name, result in study["results"].items()
    ]
    unexpected = [(study, name) for study, name, result, _ in rows if not result.as_expected]
    page = render(
        "index.html",
        title="Ledger of claims",
        studies=studies,
        count=len(rows),
        unexpected=unexpected,
    )
    path = write_text(directory / "index.html", page)
    write_csv(
        pd.DataFrame([_record(*row) for row in rows], columns=_COLUMNS), directory / "ledger.csv"
    )
    write_text(directory / "ledger.md", _markdown(studies, len(rows), len(unexpected)))
    return path


_COLUMNS = (
    "experiment", "check", "claim", "statement", "source", "expected", "verdict", "as_expected",
    "distance", "upper_bound", "tolerance", "reason", "figure",
)  # fmt: skip


def _record(study: str, name: str, result: CheckResult, figure: str) -> tuple[object, ...]:
    check = result.check
    claim = for_plain(check.claim), check.statement, for_plain(check.source)
    verdicts = result.expect, result.verdict, result.as_expected
    return study, name, *claim, *verdicts, *_sizes(result), result.reason, figure


def _sizes(result: CheckResult) -> tuple[float, float, float]:
    return result.distance, result.upper, result.worst.last.tolerance


def _markdown(studies: Iterable[dict[str, Any]], count: int, unexpected: int) -> str:
    headings = ["Experiment", "Claim", "Source", "Expected", "Found"]
    headings += ["Distance", "At most", "Tolerance"]
    rows, links = [], ["Figure", "---"]
    for study in studies:
        for name, result in study["results"].items():
            claim = result.check.claim or literal(result.check.statement)
            found = result.verdict if result.as_expected else result.verdict.upper()
            bounds = map(brief, _sizes(result))
            rows.append(
                [literal(study["name"]), claim, result.check.source, result.expect, found, *bounds]
            )
            links.append(f"[figure]({study['figures'][name]})" if name in study["figures"] else "")
    lines = markdown_rows(headings, rows, ["---"] * 5 + ["---:"] * 3).split("\n")
    table = "\n".join(f"{line} {link} |" for line, link in zip(lines, links, strict=True))
    return (
        f"# Ledger of claims\n\n{count - unexpected} of {count} verdicts are as expected. "
        f"*At most* is the upper end of the distance's 95% interval.\n\n{table}\n"
    )
