"""The count of failed replications, and the rule that stops a cell which fails throughout."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from hdlss_sim.simulation.piece import Piece

PROBATION = 100
MAX_MESSAGES = 5
MAX_LINES = 10
OTHERS = "other messages"
NOT_RUN = f"not run, because every record failed in each of the first {PROBATION} replications"

Counts = dict[tuple[str, str], tuple[int, int]]  # (record, message) -> (first, count)


def barren(piece: Piece) -> int:
    """In how many of the replications on probation the piece has no value at all."""
    rows = min(piece.stop, PROBATION) - piece.start
    if rows <= 0:
        return 0
    leading = [
        array[:rows] if array.ndim == 1 else array[:rows, 0] for array in piece.values.values()
    ]
    return int(np.isnan(leading).all(axis=0).sum())


class FailureLog:
    """Failures by cell key. The outcome does not depend on how pieces are cut or ordered.

    A cell is stopped when its first `PROBATION` replications give no value. Whatever workers
    computed beyond them before that was known is dropped, so timing plays no part.
    """

    def __init__(self) -> None:
        self._barren: Counter[str] = Counter()
        self._early: defaultdict[str, Counts] = defaultdict(dict)
        self._late: defaultdict[str, Counts] = defaultdict(dict)
        self.stopped: set[str] = set()

    def add(self, piece: Piece) -> None:
        if not piece.failures:
            return
        self._barren[piece.key] += barren(piece)
        if self._barren[piece.key] == PROBATION:
            self.stopped.add(piece.key)
        for failed in piece.failures:
            early = failed.replications < PROBATION
            for counts, part in ((self._early, early), (self._late, ~early)):
                if len(found := failed.replications[part]):
                    kind = (failed.record, failed.message)
                    _count(counts[piece.key], kind, int(found.min()), len(found))

    def restore(self, key: str, entries: Iterable[dict[str, Any]]) -> None:
        """Take over the entries of a stored result for the start of this cell."""
        for entry in entries:
            kind = (entry["record"], entry["message"])
            _count(self._early[key], kind, entry["first"], entry["count"])

    def entries(self, key: str, replications: int) -> list[dict[str, Any]]:
        """Per record, the first few messages; the rest are counted together."""
        counts = dict(self._early.get(key, {}))
        if key not in self.stopped:
            for kind, (first, count) in self._late.get(key, {}).items():
                _count(counts, kind, first, count)
        shown: Counts = {}
        seen: Counter[str] = Counter()
        for (record, message), (first, count) in sorted(counts.items(), key=_in_order):
            seen[record] += 1
            _count(
                shown, (record, message if seen[record] <= MAX_MESSAGES else OTHERS), first, count
            )
        if key in self.stopped and replications > PROBATION:
            shown |= {(record, NOT_RUN): (PROBATION, replications - PROBATION) for record in seen}
        return [
            {"record": record, "message": message, "count": count, "first": first}
            for (record, message), (first, count) in shown.items()
        ]


def described(entries: list[dict[str, Any]]) -> str:
    """The stored entries in a few lines: each record and message once, with where it first came."""
    kinds: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for entry in entries:
        kinds.setdefault((entry["record"], entry["message"]), []).append(entry)
    total = sum(entry["count"] for entry in entries)
    lines = [f"Failures, stored as NaN: {total:,}"]
    for (record, message), alike in list(kinds.items())[:MAX_LINES]:
        count, first = sum(entry["count"] for entry in alike), alike[0]
        place = f"first at {first['cell']}, replication {first['first']}"
        lines.append(f"  {record}, {count:,} of them ({place}): {message}")
    if len(kinds) > MAX_LINES:
        lines.append("  The attribute 'failures' of the result lists the others.")
    return "\n".join(lines)


def _in_order(item: tuple[tuple[str, str], tuple[int, int]]) -> tuple[int, str, str]:
    (record, message), (first, _) = item
    return first, record, message


def _count(counts: Counts, kind: tuple[str, str], first: int, count: int) -> None:
    earliest, so_far = counts.get(kind, (first, 0))
    counts[kind] = (min(first, earliest), so_far + count)
