"""Writing an experiment's figures, tables and page."""

from __future__ import annotations

import json
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hdlss_sim.checks.results import CheckResult
from hdlss_sim.errors import InputError, located
from hdlss_sim.experiment.report_schema import Figure
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.report.estimation import Study
from hdlss_sim.report.figures.defaults import all_figures, figure_of
from hdlss_sim.report.pages.narrative import methods, notation
from hdlss_sim.report.pages.page import encoded, render, write_file
from hdlss_sim.report.pages.verdicts import caveat
from hdlss_sim.report.tables.csv_file import csv_bytes
from hdlss_sim.report.tables.tabulation import table_of
from hdlss_sim.report.validation import require_file_names
from hdlss_sim.simulation.undefined import notes
from hdlss_sim.store.result import listed

if TYPE_CHECKING:
    import xarray as xr

    from hdlss_sim.report.figures.drawing.style import Settings


@dataclass(frozen=True)
class Written:
    """`figures` holds each figure's PNG, and `tables` each table's CSV, by name.

    The other formats lie beside them. `check_figures` holds the PNG that shows each check, and
    `table_blocks` each table as HTML, for an index page. `captions` are the figures', and
    `problems` says what could not be made.
    """

    page: Path
    figures: dict[str, Path]
    check_figures: dict[str, Path]
    tables: dict[str, Path]
    table_blocks: dict[str, str]
    captions: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def moved(self, old: Path, new: Path) -> Written:
        """The same files, after those under `old` were moved under `new`."""
        groups: dict[str, Any] = {
            group: {name: new / it.relative_to(old) for name, it in getattr(self, group).items()}
            for group in ("figures", "check_figures", "tables")
        }
        return replace(self, page=new / self.page.relative_to(old), **groups)


class _Made(NamedTuple):
    """A figure with its caption, or a table as a block of HTML; or why it could not be made."""

    files: dict[str, bytes]
    caption: str = ""
    block: str = ""
    problem: str = ""


def write_report(
    data: xr.Dataset,
    experiment: Experiment,
    results: Mapping[str, CheckResult],
    directory: str | Path,
    *,
    ledger: str = "",
) -> Written:
    """Write figures/, tables/ and report.html, from the dataset alone.

    Args:
        data: the stored replications.
        experiment: the one whose figures and tables are wanted; its sweep must be the dataset's.
        results: those of `checks.judge`.
        directory: where the files go.
        ledger: the link from the page to its place in a ledger, if it has one.

    Returns:
        Where the files are. A figure or table that cannot be made is named in `problems`, and in
        its place on the page; the rest is still written.

    >>> import tempfile, hdlss_sim
    >>> study = {"seed": 1, "replications": 9, "model": {"kind": "covariance", "n": 5, "d": 9},
    ...          "record": {"total": "trace()"}, "tables": {"means": {"value": "total"}}}
    >>> data, experiment = hdlss_sim.run(study, jobs=1), hdlss_sim.load_experiment(study)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(data, experiment, {}, folder).tables["means"].name
    'means.csv'
    """
    study, directory, problems = Study(data, experiment, results), Path(directory), []
    with located(experiment.origin):
        require_file_names(experiment)
    asked, settings = all_figures(experiment, study.vectors), {}
    if asked:
        from hdlss_sim.report.figures.drawing.style import style_settings

        try:
            settings = dict(style_settings(experiment.style, experiment.folder))
        except InputError as error:
            problems.append(f"The figures have the default style, because {error}")

    def made(section: str, name: str, make: Callable[[], _Made]) -> _Made:
        try:
            found = make()
        except OSError:
            raise
        except Exception as error:
            cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            return _Made({}, problem=f"{section}.{name} could not be made: {cause}")
        for ending, content in found.files.items():
            write_file(directory / section / f"{name}.{ending}", content)
        return found

    figures = {
        name: made("figures", name, partial(_figure, study, it, settings))
        for name, it in asked.items()
    }
    tables = {
        name: made("tables", name, partial(_table, study, name)) for name in experiment.tables
    }
    of_check = {check: name for check in results if (name := figure_of(check, asked))}
    page = render(
        "report.html",
        title=experiment.title or "Simulation report",
        description=experiment.description,
        notation=notation(experiment) if results else "",
        notes=notes(data, experiment),
        problems=problems,
        results=results,
        caveat=caveat([experiment]),
        ledger=ledger,
        figure_of=of_check,
        failures=listed(data, "failures"),
        warnings=listed(data, "warnings"),
        figures=figures,
        tables=tables,
        methods=methods(data, experiment, in_ledger=bool(ledger)),
        text=experiment.text,
        changed=_unless_as_typed(experiment),
    )
    images = {
        name: directory / "figures" / f"{name}.png" for name, it in figures.items() if it.files
    }
    return Written(
        write_file(directory / "report.html", encoded(page)),
        images,
        {check: images[name] for check, name in of_check.items() if name in images},
        {name: directory / "tables" / f"{name}.csv" for name, it in tables.items() if it.files},
        {name: it.block for name, it in tables.items() if it.files},
        {name: figures[name].caption for name in images},
        problems + [it.problem for it in (*figures.values(), *tables.values()) if it.problem],
    )


def _figure(study: Study, figure: Figure, settings: Settings) -> _Made:
    from hdlss_sim.report.figures.drawing.layout import on_sheet
    from hdlss_sim.report.figures.kinds import content_of

    content = content_of(study, figure)
    sheet = on_sheet(content.plot, settings, width=figure.width, inches_high=figure.height)
    files = {it: sheet.as_file(it) for it in dict.fromkeys(["png", "pdf", *figure.formats])}
    return _Made(files | {"csv": csv_bytes(content.numbers)}, content.caption)


def _table(study: Study, name: str) -> _Made:
    table = table_of(study, study.experiment.tables[name])
    files = {"tex": encoded(table.latex(name)), "md": encoded(table.markdown())}
    return _Made(files | {"csv": csv_bytes(table.frame)}, block=render("table.html", table=table))


def _unless_as_typed(experiment: Experiment) -> str:
    """The experiment in full, where its file does not tell the whole story, as after --set."""
    whole = json.loads(experiment.to_json())
    with suppress(InputError, tomllib.TOMLDecodeError):
        if Experiment.from_dict(tomllib.loads(experiment.text)).to_dict() == whole:
            return ""
    return "\n".join(f"{key}: {json.dumps(it, ensure_ascii=False)}" for key, it in whole.items())
