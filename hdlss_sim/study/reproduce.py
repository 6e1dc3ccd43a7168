"""Every shipped experiment, judged together, and the ledger of their claims."""

import io
import sys
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, redirect_stderr
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hdlss_sim.experiment.loading import shipped_experiments
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.report.text.naming import counted
from hdlss_sim.runner.progress import say
from hdlss_sim.runner.workers import processes
from hdlss_sim.store.failures import described
from hdlss_sim.store.folder import Folder
from hdlss_sim.study import limits
from hdlss_sim.study.launch import Options
from hdlss_sim.study.preparation import prepared, whole_spans
from hdlss_sim.study.run import run_into

if TYPE_CHECKING:
    from hdlss_sim.checks.results import CheckResult
    from hdlss_sim.report import Written

FIGURE_SECONDS = 0.5  # only to order the work


@dataclass(frozen=True)
class Reproduced:
    """One experiment's findings without its open dataset, so that a worker can send them back."""

    experiment: Experiment
    results: "dict[str, CheckResult]"
    written: "Written | None"
    failures: list[dict[str, Any]]
    as_expected: bool


@dataclass(frozen=True)
class Ledger:
    """`page` is the index; ledger.csv, ledger.md and a folder for each outcome lie beside it."""

    outcomes: dict[str, Reproduced]
    page: Path

    @property
    def as_expected(self) -> bool:
        return all(outcome.as_expected for outcome in self.outcomes.values())

    def __str__(self) -> str:
        lines, expected = [], []
        for name, outcome in self.outcomes.items():
            expected += [result for result in outcome.results.values() if result.as_expected]
            lines += [
                f"{name}: {check} is {result.verdict}, EXPECTED {result.expect}: {result.reason}"
                for check, result in outcome.results.items()
                if not result.as_expected
            ]
            if outcome.failures:
                lines.append(f"{name}: {described(outcome.failures)}")
        total = sum(len(outcome.results) for outcome in self.outcomes.values())
        counts = Counter(result.verdict for result in expected).most_common()
        kinds = ", ".join(f"{count} {verdict}" for verdict, count in counts) or "none"
        return "\n".join(
            [
                *lines,
                f"{len(expected)} of {total} verdicts are as expected ({kinds}).",
                f"Ledger: {self.page}, with ledger.csv and ledger.md",
            ]
        )


def reproduce(directory: Path, options: Options) -> Ledger:
    """Run each shipped experiment into its own folder under `directory`, and write the ledger.

    All are validated before any starts. Each check's level is divided by the number of checks, so
    that the level bounds the chance of any false disagreement in the whole ledger.
    """
    from hdlss_sim.report import write_index

    paths, seconds, checks = shipped_experiments(), {}, 0
    workers = min(limits.worker_count(options.jobs), len(paths))
    for name, path in paths.items():
        layout = prepared(path, options.settings)
        spans = whole_spans(layout)
        limits.require_cell_memory(layout)
        limits.require_time(layout, spans, 1, options.max_hours)
        figures = len(layout.experiment.figures) * options.report
        seconds[name] = limits.expected_seconds(spans, 1) + FIGURE_SECONDS * figures
        checks += len(layout.experiment.checks)
    longest_first = {name: paths[name] for name in sorted(paths, key=lambda name: -seconds[name])}
    each = replace(options, jobs=1, level_divisor=max(checks, 1))

    outcomes = {}
    with Folder(directory).held(), _running(longest_first, directory, each, workers) as finished:
        say(f"Running {len(paths)} experiments on {counted(workers, 'worker')}.")
        for name, outcome in finished:
            outcomes[name] = outcome
            remark = "" if outcome.as_expected else ": NOT as expected"
            say(f"[{len(outcomes)}/{len(paths)}] {name}{remark}")
        outcomes = {name: outcomes[name] for name in paths}
        return Ledger(outcomes, write_index(outcomes, directory))


@contextmanager
def _running(
    paths: Mapping[str, Path], directory: Path, options: Options, workers: int
) -> Iterator[Iterator[tuple[str, Reproduced]]]:
    """Whole experiments go to the workers, because judging and drawing take most of the time."""
    tasks = [(name, path, directory.absolute() / name, options) for name, path in paths.items()]
    if workers == 1:
        yield (_run(*task) for task in tasks)
        return
    from joblib import Parallel, delayed

    with processes(workers) as pool, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="joblib")  # of tasks dropped after an error
        parallel = Parallel(workers, batch_size=1, return_as="generator_unordered", **pool.options)
        with closing(parallel(delayed(_run)(*task) for task in tasks)) as finished:
            yield finished


def _run(name: str, path: Path, directory: Path, options: Options) -> tuple[str, Reproduced]:
    with redirect_stderr(_Notes(name)):
        found = run_into(path, directory, options)
    with found.data:
        return name, Reproduced(
            found.experiment, found.results, found.written, found.failures, found.as_expected
        )


class _Notes(io.StringIO):
    """Standard error with the experiment's name before each line. It is no terminal, so the
    experiments that run side by side draw no progress bars over each other."""

    def __init__(self, experiment: str) -> None:
        super().__init__()
        self._experiment, self._stream = experiment, sys.stderr

    def write(self, text: str) -> int:
        for line in filter(None, text.splitlines()):
            self._stream.write(f"{self._experiment}: {line}\n")
        self._stream.flush()
        return len(text)
