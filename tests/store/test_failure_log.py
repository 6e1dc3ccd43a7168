"""The failure entries are those of a direct count, however the replications arrive."""

import itertools
import random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from hdlss_sim.simulation.piece import Failed, Piece
from hdlss_sim.store.failures import MAX_MESSAGES, NOT_RUN, OTHERS, FailureLog


def whole(messages):
    messages = np.array(messages)
    failures = [Failed("a", str(m), np.flatnonzero(messages == m)) for m in set(messages) - {""}]
    return Piece("key", 0, len(messages), {"a": np.where(messages == "", 1.0, np.nan)}, failures)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(), st.integers(2, 250), st.sets(st.integers(1, 249), max_size=6))
def test_entries_match_a_direct_count(seed, count, cuts):
    rng = random.Random(seed)
    messages = ["", *rng.choices(["", "", *"stuvwxyz"], k=count - 1)]
    order = [message for message in dict.fromkeys(messages) if message]
    shown = [OTHERS if m in order[MAX_MESSAGES:] else m for m in messages]
    expected = [
        {"record": "a", "message": m, "count": shown.count(m), "first": shown.index(m)}
        for m in dict.fromkeys(shown)
        if m
    ]

    edges = sorted({0, count, *(cut for cut in cuts if cut < count)})
    stored, *later = [whole(messages).cut(*rows) for rows in itertools.pairwise(edges)]
    earlier, log = FailureLog(), FailureLog()
    earlier.add(stored)
    log.restore("key", earlier.entries("key", stored.stop))
    for piece in rng.sample(later, len(later)):
        log.add(piece)
    assert log.entries("key", count) == expected


def test_the_rule_for_stopping():
    for good, stopped in ((99, False), (100, True)):
        piece, log = whole(["no"] * good + [""] + ["late"] * 50), FailureLog()
        for rows in ((60, piece.stop), (0, 60)):
            log.add(piece.cut(*rows))
        assert bool(log.stopped) == stopped
    assert [(e["message"], e["count"]) for e in log.entries("key", 151)] == [
        ("no", 100),
        (NOT_RUN, 51),
    ]
