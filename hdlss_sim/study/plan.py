"""What a run would do and need."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hdlss_sim.errors import InputError
from hdlss_sim.experiment.loading import Source
from hdlss_sim.report.text.naming import counted
from hdlss_sim.runner.blas import one_blas_thread
from hdlss_sim.runner.progress import duration
from hdlss_sim.runner.trial import trial
from hdlss_sim.study import limits
from hdlss_sim.study.limits import size
from hdlss_sim.study.preparation import prepared, whole_spans

MAX_ROWS = 20


@dataclass(frozen=True)
class PlannedCell:
    """`seconds` is on one core. It is 0 where an earlier cell has the very same values."""

    label: str
    sampler: str
    seconds: float


@dataclass(frozen=True)
class Plan:
    """Times are in seconds and good to a factor of about three; sizes are in bytes.

    `result` is the size of the stored values and `disk` the peak while they are assembled.
    `refusal` says why a run with the default limits would not start, if it would not.
    """

    cells: list[PlannedCell]
    replications: int
    workers: int
    seconds: float
    memory: float
    result: float
    disk: float
    refusal: str | None

    def __str__(self) -> str:
        shown = self.cells
        if len(shown) > MAX_ROWS:
            shown = sorted(shown, key=lambda cell: -cell.seconds)[:MAX_ROWS]
        width = max(len("Cell"), *(len(cell.label) for cell in shown))
        samplers = Counter(cell.sampler for cell in self.cells)
        lines = [
            f"{'Cell':{width}}  {'Sampler':10}  Time on one core",
            *(f"{c.label:{width}}  {c.sampler:10}  {duration(c.seconds)}" for c in shown),
            *([f"These are the {MAX_ROWS} dearest cells."] if shown is not self.cells else []),
            "",
            f"Cells:     {len(self.cells):,}, of {counted(self.replications, 'replication')}",
            f"Samplers:  {', '.join(f'{name} ({count:,})' for name, count in samplers.items())}",
            f"Time:      {duration(self.seconds)} to simulate on {counted(self.workers, 'worker')}",
            f"Memory:    {size(self.memory)}",
            f"Disk:      {size(self.result)} of values; {size(self.disk)} at the peak",
        ]
        return "\n".join(
            [*lines, f"\nA run would be refused. {self.refusal}"] if self.refusal else lines
        )


def plan(source: Source, jobs: int = -1, *, settings: Iterable[str] = ()) -> Plan:
    """Validate an experiment and estimate a run from scratch. Nothing is written.

    Users' code is timed on a few replications.
    """
    layout = prepared(source, settings)
    workers, refusal = limits.worker_count(jobs), None
    spans = whole_spans(layout)
    disk, block = limits.disk_bytes(layout, spans), limits.block_bytes(spans)
    costs = {span.key: span.cost for span in spans}
    try:
        limits.require_cell_memory(layout)
        workers = limits.workers_that_fit(layout, spans, workers)
        if any(span.simulation.holds_gil for span in spans):
            with one_blas_thread():
                spans, _ = trial(spans)
            costs |= {span.key: span.cost for span in spans}
        limits.require_time(layout, spans, workers, limits.MAX_HOURS)
        limits.require_disk(Path.cwd(), disk)
    except InputError as error:
        refusal = str(error)

    replications = layout.experiment.replications
    cells = [
        PlannedCell(cell.label, layout.simulations[key].sampler, costs.pop(key, 0) * replications)
        for cell, key in zip(layout.design.cells, layout.keys, strict=True)
    ]
    seconds = limits.expected_seconds(spans, workers)
    memory = limits.BASE_BYTES + max(workers * block, limits.cell_bytes(layout))
    return Plan(
        cells, replications, workers, seconds, memory, layout.expected_bytes(), disk, refusal
    )
