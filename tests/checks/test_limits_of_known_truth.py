"""The rule for a series, on courses that have misled simpler rules."""

import re

import numpy as np
import pytest
from scipy import stats

WIDE = {"d": [1e2, 1e4, 1e6, 1e8, 1e10, 1e12]}
SHORT = {"d": [25, 50, 100]}
NORMAL = {"law": "normal()", "as": "d"}
TO_ZERO = {"tends_to": 0, "within": 0.05, "as": "d"}


def course(shift, scale=lambda d: 1):
    return lambda rng, count, d: shift(d) + scale(d) * rng.normal(size=count)


@pytest.mark.parametrize("count", [1000, 100_000])
@pytest.mark.parametrize(
    ("shift", "sweep"),
    [
        (lambda d: 2 * d ** (-1 / 3), SHORT),
        (lambda d: (d / 200) ** 0.5 / (1 + d / 200), {"d": [25, 50, 100, 200, 400]}),
        (lambda d: 12 / d - 2 / d**0.5, {"d": [10, 40, 160, 640]}),
        (lambda d: 2 / np.log(d) ** 0.5, WIDE),
        (lambda d: 20 / np.log(np.log(d)), WIDE),
        (lambda d: 300 / d + d**-0.05, WIDE),
    ],
)
def test_more_evidence_never_rejects_a_true_limit(judged, shift, sweep, count):
    result = judged(course(shift), NORMAL, sweep=sweep, count=count)
    assert result.verdict == "undecided", result.reason


@pytest.mark.parametrize(("errors", "verdict"), [(3.2, "undecided"), (3.45, "rejected")])
def test_a_stall_is_tested_at_each_cells_share_of_the_level(judged, errors, verdict):
    """Half of 0.001 lies beyond 3.29 standard errors. The rate allows 0.8 of the gap to stay."""
    x = stats.norm.ppf(np.arange(0.5, 40_000) / 40_000)
    gap = errors * np.hypot(1, 0.8) / 200 / (1 - 0.8)
    check = {"mean": 0, "as": "d", "slowest": "1 / d"}
    result = judged(lambda rng, count, d: gap + x, check, sweep={"d": [8, 10]}, count=len(x))
    assert result.verdict == verdict


def test_a_short_sweep_rejects_only_with_a_stated_rate(judged):
    def result(shift, **keys):
        return judged(course(shift), NORMAL | keys, sweep=SHORT, count=5000)

    assert result(lambda d: 0.4).verdict == "undecided"
    assert "a sweep to d = 2500" in result(lambda d: 0.4).reason
    assert result(lambda d: 0.4, slowest="1 / sqrt(d)").verdict == "rejected"
    assert result(lambda d: 4 / d**0.5, slowest="1 / sqrt(d)").verdict == "undecided"


def test_the_size_that_a_reason_names_is_where_the_gap_reaches_the_noise(judged):
    reason = judged(course(lambda d: 10 / d**0.5), NORMAL, sweep=SHORT, count=2000).reason
    size = float(reason.partition("about d = ")[2].split()[0])
    assert 1 < 10 / size**0.5 * 2000**0.5 < 4  # the shift there, in standard errors


@pytest.mark.parametrize(
    ("shift", "scale", "verdict", "words"),
    [
        (lambda d: 0, lambda d: d**-0.25, "consistent", "the gap fell"),
        (lambda d: 0, lambda d: 1e-16, "consistent", "lost in rounding"),
        (lambda d: 0.013, lambda d: d**-0.5, "undecided", "stalled"),
        (lambda d: 1e-4 * np.log(d), lambda d: 1e-4, "undecided", "it rose"),
        (lambda d: 1e-3, lambda d: d**-0.3, "undecided", "dying away"),
        (lambda d: 0.07, lambda d: d**-0.5, "rejected", "fell by at most"),
    ],
)
def test_being_inside_within_is_not_yet_convergence(judged, shift, scale, verdict, words):
    result = judged(course(shift, scale), TO_ZERO, sweep=WIDE)
    assert result.verdict == verdict
    assert words in result.reason


def test_a_few_replications_that_stay_away_are_not_convergence(judged):
    def draw(rng, count, d):
        return (np.arange(count) < 3) + rng.normal(size=count) / d**0.5

    result = judged(draw, TO_ZERO, sweep=WIDE, count=1000)
    assert result.verdict == "undecided"
    assert "number 3 at d = 1e10 and 3 at d = 1e12" in result.reason


def test_a_tolerance_is_reached_though_the_quantiles_never_meet(judged):
    def verdict(shift):
        return judged(course(shift), NORMAL | {"tolerance": 0.2}, sweep=WIDE, count=5000).verdict

    assert verdict(lambda d: 0.45 + 10 / d) == "consistent"  # the distance is 0.178
    assert verdict(lambda d: 0.45 + 2 * d**-0.08) == "undecided"
    assert verdict(lambda d: 1.0) == "rejected"


def test_a_share_that_never_moves_is_followed_by_its_margin_or_not_at_all(judged):
    check = {"mean": 1, "as": "d"}
    stuck, moving = course(lambda d: -20), course(lambda d: -200 * d**-0.05)
    assert judged(stuck, check | {"value": "x > 0"}, sweep=WIDE).verdict == "rejected"
    assert judged(moving, check | {"value": "x > 0"}, sweep=WIDE).verdict == "undecided"
    recorded = judged(course(lambda d: 0, lambda d: 0), check, sweep=WIDE, formula="trace() > 1")
    assert recorded.verdict == "undecided"
    assert "two sides" in recorded.reason


def test_the_tally_has_a_verb_for_each_count(judged):
    def draw(rng, count, d, shift):
        return shift + 1e3 / d + rng.normal(size=count)

    result = judged(draw, NORMAL, sweep={"d": [1e2, 1e6, 1e12], "shift": [0, 3]})
    assert result.tally == (
        "Of 6 cells, 2 agree and 4 disagree. Of 2 series, 1 is consistent and 1 is rejected."
    )
    assert result.reason.startswith("With shift = 3, at d = 1e12 the distance is")


ODD_VALUES = [
    lambda rng, count: np.zeros(count),
    lambda rng, count: np.full(count, 3.0),
    lambda rng, count: 1.0 * (rng.random(count) < rng.random()),
    lambda rng, count: rng.poisson(2, count),
    lambda rng, count: rng.normal(rng.normal(), 10 ** rng.uniform(-3, 1), count),
    lambda rng, count: 1e100 * rng.standard_cauchy(count) ** 3,
    lambda rng, count: 1e-200 * rng.lognormal(0, 8, count),
    lambda rng, count: np.maximum(rng.normal(-1.5, size=count), 0),
]
ODD_CLAIMS = [
    {"law": "normal()"},
    {"law": "normal()", "tolerance": 0.3},
    {"law": "max(normal(), 2) - 2"},
    {"law": "sign(normal())"},
    {"tends_to": 0, "within": 0.1},
    {"tends_to": 0, "within": 0, "tolerance": 0},
    {"mean": "1 / (2 + k * k)"},
    {"at_most": 0},
    {"median": 1},
    {"value": "x > 0", "mean": 1},
    {"value": "(x > 0) + (x > 1)", "mean": 1},
    {"value": "1 / (2 + k * k)", "mean": 0},
    {"value": "1 / (2 + k * k)", "law": "normal()"},
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(len(ODD_CLAIMS)))
def test_any_values_get_a_verdict_and_whole_sentences(judged, seed):
    rng = np.random.default_rng(seed)
    for _ in range(10):
        kinds = rng.choice(ODD_VALUES, 2)
        x = [[-3, 0, 2], [0.1, 0.5], [1, 2, 4, 8], [10, 1e3, 1e9, 1e100]][rng.integers(4)]
        result = judged(
            lambda rng, count, k, kinds=kinds: rng.choice(kinds)(rng, count),
            ODD_CLAIMS[seed] | {"as": "k", "level": [0.001, 0.9][rng.integers(2)]},
            sweep={"k": x},
            count=int(rng.choice([1, 2, 5, 30, 400])),
            seed=int(rng.integers(1000)),
        )
        assert re.fullmatch(r"At k = .*[^.]\.", result.reason)
        assert not re.search(r"\bnan\b", result.reason)
