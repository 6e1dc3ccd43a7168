"""Running an experiment: in memory, into a folder, or one shard of it."""

import os
import warnings
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hdlss_sim.errors import InputError
from hdlss_sim.experiment.loading import Source
from hdlss_sim.runner import limits
from hdlss_sim.runner.dispatch import Crew
from hdlss_sim.runner.launch import Launch, crew_for
from hdlss_sim.runner.progress import say
from hdlss_sim.runner.shards import Shard
from hdlss_sim.runner.spot_check import SpotCheck
from hdlss_sim.runner.task import Span, unit_of
from hdlss_sim.simulation.own_code.identity import keeps_identity
from hdlss_sim.store.assembly import Result
from hdlss_sim.store.folder import Folder
from hdlss_sim.store.grid import Grid
from hdlss_sim.store.outline import Outline, Work
from hdlss_sim.store.result import RESULT, listed, netcdf_lock, stamp
from hdlss_sim.store.tally import HEADINGS, described
from hdlss_sim.study.findings import Findings, derive, mention_previous
from hdlss_sim.study.preparation import prepared, whole_spans

if TYPE_CHECKING:
    import xarray

Directory = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Options:
    """For runs that are judged together, `level_divisor` divides the level of every check, and
    `ledger` is the link from each page to their index."""

    settings: Iterable[str] = ()
    jobs: int = -1
    scheduler: str | None = None
    max_hours: float = limits.MAX_HOURS
    report: bool = True
    level_divisor: int = 1
    ledger: str = ""


@keeps_identity
def run(
    source: Source,
    out: Directory | None = None,
    jobs: int = -1,
    *,
    settings: Iterable[str] = (),
    report: bool = True,
    scheduler: str | None = None,
    max_hours: float = limits.MAX_HOURS,
) -> "xarray.Dataset":
    """Simulate an experiment. Bad input raises InputError before anything is written.

    Parameters
    ----------
    source
        A path, the name of a shipped experiment, a dict or an `Experiment`.
    out
        A folder, in which this does what `hdlss run` does: it computes what is missing there, and
        writes the checks, the figures and the page. With None, nothing is written or drawn.
    jobs
        The number of workers, or -1 for as many cores as pay. Values do not depend on it.
    settings
        Overrides, such as "model.n=50".
    report
        False leaves out the figures, the tables and the page.
    scheduler
        The address of a Dask scheduler, or the path of its scheduler file.
    max_hours
        A run that is expected to take longer is refused.

    Returns
    -------
    xarray.Dataset
        One variable for each record, over the swept names and `replication`. A failed replication
        is NaN, and gives a RuntimeWarning. An unexpected verdict raises nothing.

    Examples
    --------
    >>> import hdlss_sim
    >>> data = hdlss_sim.run({"seed": 1, "replications": 1000,
    ...                       "model": {"kind": "covariance", "n": 20}, "sweep": {"d": [100, 1e6]},
    ...                       "record": {"top": "eigenvalue(1) * n / d"}})
    >>> round(data.top.sel(d=1e6).mean().item(), 1)
    1.0
    """
    options = Options(
        settings=settings, jobs=jobs, scheduler=scheduler, max_hours=max_hours, report=report
    )
    data = _in_memory(source, options) if out is None else run_into(source, out, options).data
    for kind in HEADINGS:
        if entries := listed(data, kind):
            warnings.warn(described(entries, kind), RuntimeWarning, stacklevel=2)
    return data


def run_into(source: Source, directory: Directory, options: Options) -> Findings:
    """Complete the result in the folder, judge it, and return the verdicts and written paths."""
    outline = prepared(source, options.settings)
    limits.require_cell_memory(outline)
    experiment, folder = outline.experiment, Folder(Path(directory))
    before = stamp(folder.path / RESULT)
    with ExitStack() as stack:
        with crew_for(options.jobs, options.scheduler) as crew:
            result, launch = _begin(outline, folder, crew, options, None)
            stack.enter_context(folder.held())
            stack.callback(mention_previous, folder)
            if stamp(folder.path / RESULT) != before:
                raise InputError(f"{directory}: another run has just written there; try again")
            with closing(result):
                launch.complete(result.add, result.tally.stopped)
        stack.enter_context(netcdf_lock)
        result.assemble()
        del result, launch, outline
        return derive(
            folder,
            experiment,
            report=options.report,
            level_divisor=options.level_divisor,
            ledger=options.ledger,
        )


def run_shard(source: Source, directory: Directory, shard: Shard, options: Options) -> int:
    """Leave one share in the folder's checkpoints. Returns the number of replications in it."""
    outline, folder = prepared(source, options.settings), Folder(Path(directory))
    with crew_for(options.jobs, options.scheduler) as crew:
        result, launch = _begin(outline, folder, crew, options, shard)
        folder.create()
        with closing(result):
            launch.complete(result.add, result.tally.stopped)
    return result.wanted()


def _in_memory(source: Source, options: Options) -> "xarray.Dataset":
    outline = prepared(source, options.settings)
    held = outline.expected_bytes() / outline.filled
    limits.require_memory(outline, held, "the result", "give a folder (out=) to keep it on disk")
    with crew_for(options.jobs, options.scheduler) as crew:
        launch = Launch.checked(outline, whole_spans(outline), crew, options.max_hours, held=held)
        grid = Grid(outline)
        launch.complete(grid.add, grid.tally.stopped)
    return grid.dataset()


def _begin(
    outline: Outline, folder: Folder, crew: Crew, options: Options, shard: Shard | None
) -> tuple[Result, Launch]:
    """Find what is missing, and refuse it if it cannot fit. The folder is not changed."""
    if os.path.isdir(folder.path):  # noqa: PTH112 - Path.is_dir raises where it may not look
        folder.create()
    positions = {work.cell.index: position for position, work in enumerate(outline.cells)}

    def share(work: Work) -> tuple[int, int]:
        position, replications = positions[work.cell.index], outline.experiment.replications
        return (shard or Shard()).share(position, unit_of(work), replications)

    with netcdf_lock:
        result = Result(folder, outline, share, SpotCheck(outline))
    for notice in result.notices:
        say(notice)
    spans = [Span.of(*gap) for gap in result.missing()]
    if spans or result.journals:
        limits.require_disk(folder.path, limits.disk_bytes(outline, spans, assembled=not shard))
    if reuse := result.reuse():
        say(reuse)
    return result, Launch.checked(outline, spans, crew, options.max_hours)
