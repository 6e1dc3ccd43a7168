"""Writing an experiment's figures, tables and page."""

from __future__ import annotations

import base64
import json
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hdlss_sim.checks.results import CheckResult
from hdlss_sim.errors import InputError, located
from hdlss_sim.experiment.report_schema import Figure
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.report.estimation import Study
from hdlss_sim.report.figures.defaults import all_figures, figure_of
from hdlss_sim.report.pages.narrative import methods_paragraph
from hdlss_sim.report.pages.page import failure_rows, render, write_text
from hdlss_sim.report.tables.csv_file import write_csv
from hdlss_sim.report.tables.tabulation import table_of
from hdlss_sim.report.validation import require_file_names

if TYPE_CHECKING:
    import xarray as xr

    from hdlss_sim.report.drawing.style import Settings

# No dates, so that the same numbers give the same bytes.
_SAVING: dict[str, dict[str, Any]] = {
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"pil_kwargs": {"compress_level": 4}},
    "svg": {"metadata": {"Date": None}},
}


@dataclass(frozen=True)
class Written:
    """`figures` holds each figure's PNG, and `tables` each table's CSV, by name.

    The other formats lie beside them. `check_figures` holds the PNG that shows each check, and
    `table_blocks` each table as HTML, for an index page. `problems` says what could not be made.
    """

    page: Path
    figures: dict[str, Path]
    check_figures: dict[str, Path]
    tables: dict[str, Path]
    table_blocks: dict[str, str]
    problems: list[str] = field(default_factory=list)

    def moved(self, old: Path, new: Path) -> Written:
        """The same files, after those under `old` were moved under `new`."""
        groups: dict[str, Any] = {
            group: {name: new / it.relative_to(old) for name, it in getattr(self, group).items()}
            for group in ("figures", "check_figures", "tables")
        }
        return replace(self, page=new / self.page.relative_to(old), **groups)


def write_report(
    data: xr.Dataset,
    experiment: Experiment,
    results: Mapping[str, CheckResult],
    directory: str | Path,
    *,
    ledger: str = "",
) -> Written:
    """Write figures/, tables/ and report.html in `directory`, from the dataset alone."""
    from hdlss_sim.report.drawing.style import style_settings

    study, directory = Study(data, experiment, results), Path(directory)
    with located(experiment.origin):
        require_file_names(experiment)
        with located("style"):
            settings = style_settings(experiment.style, experiment.folder)
        figures, shown, blocks = all_figures(experiment, study.vectors), {}, {}
        for name, figure in figures.items():
            with located(f"figures.{name}"):
                shown[name] = _write_figure(study, figure, settings, directory / "figures", name)
        for name in experiment.tables:
            with located(f"tables.{name}"):
                blocks[name] = _write_table(study, directory / "tables", name)

    of_check = {name: figure_of(name, figures) for name in results}
    page = render(
        "report.html",
        title=experiment.title or "Simulation report",
        description=experiment.description,
        results=results,
        ledger=ledger,
        links={check: f"#figure-{name}" for check, name in of_check.items() if name},
        failures=failure_rows(data),
        figures=shown,
        tables=blocks,
        methods=methods_paragraph(data, experiment, results),
        text=experiment.text,
        changed=_unless_as_typed(experiment),
    )
    images = {name: directory / "figures" / f"{name}.png" for name in figures}
    return Written(
        write_text(directory / "report.html", page),
        images,
        {check: images[name] for check, name in of_check.items() if name is not None},
        {name: directory / "tables" / f"{name}.csv" for name in blocks},
        blocks,
    )


def _write_figure(
    study: Study, figure: Figure, settings: Settings, folder: Path, name: str
) -> dict[str, Any]:
    """Write a figure and its numbers, and return what the page shows of it."""
    from hdlss_sim.report.drawing.layout import on_sheet
    from hdlss_sim.report.figures.kinds import content_of

    content = content_of(study, figure)
    sheet = on_sheet(content.plot, settings, width=figure.width, inches_high=figure.height)
    folder.mkdir(parents=True, exist_ok=True)
    formats = dict.fromkeys(["pdf", "png", *figure.formats])
    for ending in formats:
        sheet.savefig(folder / f"{name}.{ending}", **_SAVING[ending])
    write_csv(content.numbers, folder / f"{name}.csv")
    return {
        "image": base64.b64encode((folder / f"{name}.png").read_bytes()).decode(),
        "inches": sheet.get_size_inches(),
        "title": figure.title,
        "caption": content.caption,
        "endings": [*formats, "csv"],
    }


def _write_table(study: Study, folder: Path, name: str) -> str:
    table = table_of(study, study.experiment.tables[name])
    write_text(folder / f"{name}.tex", table.latex(name))
    write_text(folder / f"{name}.md", table.markdown())
    write_csv(table.frame, folder / f"{name}.csv")
    return render("table.html", name=name, table=table)


def _unless_as_typed(experiment: Experiment) -> str:
    """The experiment in full, where its file does not tell the whole story, as after --set."""
    whole = json.loads(experiment.to_json())
    with suppress(InputError, tomllib.TOMLDecodeError):
        if Experiment.from_dict(tomllib.loads(experiment.text)).to_dict() == whole:
            return ""
    return "\n".join(f"{key}: {json.dumps(it, ensure_ascii=False)}" for key, it in whole.items())
