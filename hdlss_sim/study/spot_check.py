"""Whether stored values are those that this installation would compute.

Keys cannot see a library whose random streams have changed, so a few values are computed again.
"""

from collections.abc import Iterator

import numpy as np

from hdlss_sim.runner.task import compute, draw_seconds, unit_of
from hdlss_sim.store.inventory import Part
from hdlss_sim.store.outline import Outline, Work
from hdlss_sim.store.stored import StoredResult, agree
from hdlss_sim.store.tally import CRASHED
from hdlss_sim.store.versions import current_versions

MOST_REPLICATIONS = 16
CHECKED_FILES = 20


def reproduced(part: Part, work: Work) -> bool:
    """Compute the first few replications of the part again, and compare."""
    count = 2 if work.simulation.looped else min(MOST_REPLICATIONS, unit_of(work))
    stop = min(part.stop, part.start + count)
    if not (keys := [*{*part.keys} - {*crashed(part, part.start, stop)}]):
        return True
    again = compute(work.only(keys), part.start, stop)
    stored = part.source.read(keys, again.start, again.stop)
    rows = again.stop - again.start
    return all(agree(stored.batches[key], again.batches[key].cut(0, rows)) for key in keys)


def crashed(part: Part, start: int, stop: int) -> list[str]:
    """The keys for which one of these replications may crash this process."""
    batches = part.source.read(part.keys, start, stop).batches
    if not isinstance(stored := part.source, StoredResult):
        return [key for key in batches if CRASHED in batches[key].failures.values()]
    return [
        key
        for key in batches
        if any(entry["message"] == CRASHED for _, entry in stored.records[key].notes)
        and any(np.isnan(array).any() for array in batches[key].values.values())
    ]


class SpotCheck:
    """Says whether the parts of one file may be used, given the versions that made it."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._passed: list[dict[str, str]] = []
        self._failed = False

    def __call__(self, parts: list[Part], versions: dict[str, str]) -> bool:
        outline, source = self._outline, parts[0].source
        this_release = current_versions()["hdlss_sim"] in versions.get("hdlss_sim", "").split(", ")
        if isinstance(source, StoredResult):
            this_release &= source.current
            held = sum(len(part.keys) * (part.stop - part.start) for part in parts)
            whole = held == len(outline.places) * outline.experiment.replications
            if whole and this_release and not outline.own_code:
                return True  # these values are joined to no others
        # A thousand shards of a slow function cannot all be tried, but every installation is.
        if versions in self._passed and len(self._passed) > CHECKED_FILES and not self._failed:
            return True
        # Another release may have mended a statistic that only some cells use.
        tried = self._cheapest(parts) if this_release else {p.keys[0]: p for p in parts}.values()
        if all(reproduced(part, self._work(part)) for part in tried):
            self._passed.append(versions)
            return True
        self._failed = True
        return False

    def _work(self, part: Part) -> Work:
        work, _ = self._outline.places[part.keys[0]][0]
        return work

    def _cheapest(self, parts: list[Part]) -> Iterator[Part]:
        """The cheapest part of each sampler, and the last part unless it is dear."""
        by_cost = sorted(parts, key=lambda part: -draw_seconds(self._work(part)))
        tried = [*{self._work(part).simulation.sampler: part for part in by_cost}.values()]
        yield from tried
        if draw_seconds(self._work(parts[-1])) < 0.01 and all(parts[-1] is not p for p in tried):
            yield parts[-1]
