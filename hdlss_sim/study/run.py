"""Running an experiment: in memory, into a folder, or one shard of it."""

import json
import os
import warnings
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from hdlss_sim.errors import InputError
from hdlss_sim.experiment.loading import Source
from hdlss_sim.runner.dispatch import Crew
from hdlss_sim.runner.progress import say
from hdlss_sim.runner.shards import Shard
from hdlss_sim.simulation.piece import Piece
from hdlss_sim.store.failures import FailureLog, described
from hdlss_sim.store.folder import Folder
from hdlss_sim.store.grid import Grid
from hdlss_sim.store.journal import JournalWriter
from hdlss_sim.store.layout import Layout
from hdlss_sim.store.result import RESULT, netcdf_lock, stamp
from hdlss_sim.store.versions import current_versions
from hdlss_sim.study import limits
from hdlss_sim.study.assembly import assemble
from hdlss_sim.study.findings import Findings, derive, mention_previous
from hdlss_sim.study.inventory import Inventory
from hdlss_sim.study.launch import Launch, Options, cleared, crew_for
from hdlss_sim.study.preparation import prepared, whole_spans

if TYPE_CHECKING:
    import xarray

Directory = str | os.PathLike[str]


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
    """Simulate an experiment, given as a path, a shipped name, a dict or an Experiment.

    Returns one variable per record, over the swept names and `replication`. A failed
    replication is NaN, and gives a RuntimeWarning. Values do not depend on `jobs`.

    With `out=None` nothing is written or drawn. With a folder, this does what `hdlss run` does:
    it computes what is missing there and writes the checks, and unless `report` is false the
    figures and the page. An unexpected verdict raises nothing.

    `jobs` is the number of workers, or -1 for as many cores as pay. `settings` are "KEY=VALUE"
    overrides, `scheduler` is the address of a Dask scheduler, and a run that is expected to
    take more than `max_hours` is refused. Bad input raises InputError before any work.
    """
    options = Options(
        settings=settings, jobs=jobs, scheduler=scheduler, max_hours=max_hours, report=report
    )
    data = _in_memory(source, options) if out is None else run_into(source, out, options).data
    if failures := json.loads(data.attrs["failures"]):
        warnings.warn(described(failures), RuntimeWarning, stacklevel=2)
    return data


def run_into(source: Source, directory: Directory, options: Options) -> Findings:
    """Complete the result in the folder, judge it, and return the verdicts and written paths."""
    layout = prepared(source, options.settings)
    limits.require_cell_memory(layout)
    folder = Folder(Path(directory))
    before = stamp(folder.path / RESULT)
    with ExitStack() as stack:
        with crew_for(options) as crew:
            inventory, launch = _begin(layout, folder, crew, options, None)
            stack.enter_context(folder.held())
            stack.callback(mention_previous, folder)
            if stamp(folder.path / RESULT) != before:
                raise InputError(f"{directory}: another run has just written there; try again")
            _checkpointed(inventory, launch, folder)
        stack.enter_context(netcdf_lock)
        assemble(inventory, folder)
        del inventory
        return derive(
            folder, layout.experiment, report=options.report, level_divisor=options.level_divisor
        )


def run_shard(source: Source, directory: Directory, shard: Shard, options: Options) -> int:
    """Leave one share in the folder's checkpoints. Returns the number of replications in it."""
    layout = prepared(source, options.settings)
    folder = Folder(Path(directory))
    with crew_for(options) as crew:
        inventory, launch = _begin(layout, folder, crew, options, shard)
        folder.create()
        _checkpointed(inventory, launch, folder)
    return inventory.count()


def _in_memory(source: Source, options: Options) -> "xarray.Dataset":
    layout = prepared(source, options.settings)
    failures = FailureLog()
    held = layout.expected_bytes()
    limits.require_memory(layout, held, "the result", "give a folder (out=) to keep it on disk")
    with crew_for(options) as crew:
        launch = cleared(layout, whole_spans(layout), crew, options.max_hours, held=held)
        grid = Grid(layout)

        def store(pieces: list[Piece]) -> None:
            for piece in pieces:
                grid.put(piece)
                failures.add(piece)

        launch.complete(store, failures.stopped)
    return grid.dataset(failures, current_versions())


def _begin(
    layout: Layout, folder: Folder, crew: Crew, options: Options, shard: Shard | None
) -> tuple[Inventory, Launch]:
    """Find what is missing, and refuse it if it cannot fit. The folder is not changed."""
    if os.path.isdir(folder.path):  # noqa: PTH112 - Path.is_dir raises where it may not look
        folder.create()
    replications = layout.experiment.replications
    positions = {key: position for position, key in enumerate(sorted(layout.simulations))}
    wanted = {
        key: (shard or Shard()).share(positions[key], simulation, replications)
        for key, simulation in layout.simulations.items()
    }
    with netcdf_lock:
        inventory = Inventory(folder.path, layout, wanted)
    spans = inventory.missing()
    if spans or inventory.journals:
        limits.require_disk(folder.path, limits.disk_bytes(layout, spans, assembled=not shard))
    if done := inventory.count():
        total = sum(stop - start for start, stop in wanted.values())
        say(f"{done:,} of {total:,} replications are already in {folder.path}.")
    return inventory, cleared(layout, spans, crew, options.max_hours)


def _checkpointed(inventory: Inventory, launch: Launch, folder: Folder) -> None:
    with closing(JournalWriter(folder.path)) as writer:

        def store(pieces: list[Piece]) -> None:
            inventory.add(writer.append(pieces))
            for piece in pieces:
                inventory.failures.add(piece)

        launch.complete(store, inventory.failures.stopped)
    if writer.journal.entries:
        inventory.journals.append(writer.journal)
        inventory.versions.append(writer.journal.versions)
