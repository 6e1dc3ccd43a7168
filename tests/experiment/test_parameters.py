"""[let], swept lists, and parameters that are the same on every processor."""

import itertools
import json
import math

import mpmath
import numpy as np
import pytest

from hdlss_sim import Experiment, InputError, laws, load_experiment
from hdlss_sim.experiment import columns
from hdlss_sim.formulas import rounding
from hdlss_sim.formulas.distributions.building import law_from
from hdlss_sim.formulas.evaluation import number, parse
from tests.simulation.simulate import prepare


def experiment(sweep=None, let=None, record=None, **model):
    model = {"kind": "covariance", "n": 10, "d": 40} | model
    fixed = {key: it for key, it in model.items() if key not in (sweep or {})}
    tables = {"sweep": sweep or {}, "let": let or {}, "record": record or {"t": "trace()"}}
    return load_experiment({"seed": 1, "replications": 2, "model": fixed, **tables})


def column(found, name):
    return [cell.parameters[name] for cell in found.design.cells]


def test_let_works_in_any_order_and_wherever_a_parameter_does():
    let = {"spike": "2 * edge", "edge": "1 + sqrt(ratio)", "ratio": "d / n", "both": ["spike", 2]}
    found = experiment({"d": [10, 40, 90], "where": "ratio < 5"}, let, spikes="both")
    assert [cell.model["spikes"] for cell in found.design.cells] == [(4, 2), (6, 2)]
    assert found.design.moving("spike", found.design.cells) == {"d"}
    direct = experiment({"d": [10, 40]}, spikes=["2 + 2 * sqrt(d / n)", 2])
    assert [it.stream_key for it in prepare(found)] == [it.stream_key for it in prepare(direct)]


def test_a_changed_let_changes_the_key_of_the_records_that_use_it():
    record = {"plain": "trace()", "scaled": "trace() / c"}
    one, two = (prepare(experiment(let={"c": c}, record=record))[0].record_keys for c in (2, 3))
    assert (one["plain"] == two["plain"], one["scaled"] == two["scaled"]) == (True, False)


def test_a_let_may_be_text_or_undefined_in_some_cells():
    let = {"root": "sqrt(x)", "safe": "root if x >= 0 else 0", "side": "'up' if x > 0 else 'down'"}
    found = experiment({"x": [-1, 4]}, let)
    assert column(found, "root") == [math.nan, 2]
    assert (column(found, "safe"), column(found, "side")) == ([0, 2], ["down", "up"])


def test_a_series_along_a_derived_name_needs_one_thing_that_grows():
    design = experiment({"n": [5, 10], "d": [20, 40]}, {"ratio": "d / n", "two": "2"}).design
    assert design.moving("ratio", design.cells[:2]) == {"d"}
    for name, message in {"ratio": "d and n", "two": "not swept", "ration": "'ratio'"}.items():
        with pytest.raises(InputError, match=message):
            design.moving(name, design.cells)


def test_a_list_is_swept_under_its_text_and_used_by_its_numbers():
    sweep = {"spikes": [[], [9.0], ["d / 2", 3]], "d": [20, 40]}
    found = experiment(sweep, {"top": "spikes[1] if count(spikes) else 1"})
    assert found.design.coordinates["spikes"] == ["[]", "[9]", "[d / 2, 3]"]
    assert column(found, "top") == [1, 1, 9, 9, 10, 20]
    assert found.design.cells[-1].shown("spikes") == "[d / 2, 3]"
    assert prepare(found)[-1].stream_key == prepare(experiment(spikes=[20, 3]))[0].stream_key


def test_quoted_numbers_in_a_sweep_are_numbers():
    cases = [{"n": "5", "label": "1", "group": "1-2"}, {"n": 6, "label": "2", "group": "3-4"}]
    source = experiment().to_dict() | {"model": {"kind": "covariance"}}
    sweep = {"d": ["100", "10**4"], "x": [0, "1/4"], "cases": cases}
    design = load_experiment(source | {"sweep": sweep}).design
    assert design.coordinates == {"d": [100, 10_000], "x": [0, 0.25], "case": [0, 1]}
    assert design.cases == {"n": [5, 6], "label": ["1", "2"], "group": ["1-2", "3-4"]}


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"let": {"a": "b", "b": "a"}}, "let: . and . are defined by each other"),
        ({"let": {"n": "3"}}, "let.n: .*a parameter already"),
        ({"let": {"spikes": "[3]"}}, r"let.spikes: .*under \[model\]"),
        ({"let": {"t": "3"}}, "let.t: .*a record's"),
        ({"let": {"a": "t / 2"}}, "let.a: unknown name 't'"),
        ({"let": {"a": "trace()"}}, r"let.a: .*belong in \[record\]"),
        ({"let": {"a": "log(-n)"}}, "let.a: it is not a number in any cell"),
        ({"let": {"a": "sqrt(x)"}, "sweep": {"x": [-1, 1]}, "spikes": ["a"]}, "a undefined"),
        ({"sweep": {"spikes": [4, 9]}}, r"sweep.spikes: .*\[\[2\], \[4, 2\]\]"),
        ({"sweep": {"spikes": [[4], [4.0]]}}, "appears 2 times"),
        ({"sweep": {"alpha": [900]}, "spikes": ["d ** alpha"]}, "with alpha = 900, d = 40"),
        ({"kind": "spiked_cross_covariance", "alpha": 900, "beta": 1}, "alpha = 900"),
    ],
)
def test_refusals(tables, message):
    with pytest.raises(InputError, match=message):
        prepare(experiment(**tables))


@pytest.mark.parametrize(
    "where",
    ["n == d", "x * 3 == 0.3 or n > d", "floor(d ** (1 / 3)) == 2 and entries != 'signs'", "r < 1"],
)
def test_where_keeps_the_same_cells_on_the_grid_as_one_by_one(where, monkeypatch):
    sweep = {"n": [4, 8], "d": [4, 8, 27], "x": [0.1, 0.2], "entries": ["signs", "gaussian"]}
    expected = [
        (n, d, x, entries)
        for n, d, x, entries in itertools.product(*sweep.values())
        if number(where, {"n": n, "d": d, "x": x, "entries": entries, "r": d / n})
    ]
    for spared in ("Columns.holds", "_on_the_grid"):
        with monkeypatch.context() as patch:
            patch.setattr(f"{columns.__name__}.{spared}", lambda *_: None)
            cells = experiment(sweep | {"where": where}, {"r": "d / n"}).design.cells
        assert [tuple(cell.swept.values()) for cell in cells] == expected


@pytest.mark.parametrize("doubt", [rounding._DOUBT, 1e-3], ids=["long double", "decimal"])
def test_powers_and_logarithms_of_parameters_are_rounded_correctly(doubt, monkeypatch):
    monkeypatch.setattr(rounding, "_DOUBT", doubt)
    with mpmath.workprec(200):
        for d, alpha in itertools.product(range(2, 400, 2), (0.75, 1 / 3, -1.1, 34.0)):
            values = {"d": float(d), "alpha": alpha}
            assert number("d ** alpha", values) == float(mpmath.mpf(d) ** alpha)
            assert number("sum([d] ** alpha)", values) == float(mpmath.mpf(d) ** alpha)
            assert number("exp(d / 99) - log(d)", values) == float(mpmath.exp(d / 99)) - float(
                mpmath.log(d)
            )


def test_a_log_range_keeps_the_values_of_geomspace():
    sweep = {"x": {"from": 0.03, "to": 7e5, "count": 40, "scale": "log"}}
    found = experiment(sweep).design.coordinates["x"]
    np.testing.assert_allclose(found, np.geomspace(0.03, 7e5, 40), rtol=1e-12)


def test_the_last_bit_of_a_constant_changes_no_key(monkeypatch):
    def keys(factor=2):
        let = {"edge": "marchenko_pastur_upper_edge(d / n)", "spike": f"{factor} * edge"}
        found = experiment(let=let, record={"t": "trace() / edge"}, spikes=["spike"])
        (simulation,) = prepare(found)
        return column(found, "spike"), simulation.stream_key, simulation.record_keys

    here, stronger = keys(), keys(3)
    monkeypatch.setitem(laws.CONSTANTS, "marchenko_pastur_upper_edge", lambda _: 9 + 2e-15)
    there = keys()
    assert here[0] != there[0] and here[1:] == there[1:]
    assert here[1] != stronger[1]


def test_an_experiment_stored_by_the_first_release_keeps_its_meaning():
    stored = {
        "seed": 1,
        "replications": 2,
        "model": {"kind": "covariance", "n": 5, "row_scale": "uniform(0.5, 1.5)"},
        "sweep": {"d": ["100", "10000"]},
        "functions": {"count": "mine.py:count", "gamma": "mine.py:gamma"},
        "record": {"c": "count(2) + gamma(2, 3)", "p": "sf(gamma(2, 3), trace())"},
        "checks": {"a": {"value": "p", "law": "A + 1", "let": {"A": "uniform(0.5, 1.5)"}}},
        "figures": {"f": {"kind": "qq", "value": "p", "law": "t(5, 1)", "title": "t(5, 1)"}},
    }
    old = Experiment.from_json(json.dumps(stored))
    assert old.design.coordinates == {"d": ["100", "10000"]}
    assert old.model["row_scale"] == "uniform(loc=0.5, scale=1.5)"
    assert old.record == {"c": "own_count(2) + gamma(2, 3)", "p": "sf(gamma(2, loc=3), trace())"}
    assert law_from(parse("A + 1").tree, {}, old.checks["a"].let).support() == (1.5, 3)
    assert (old.figures["f"].law, old.figures["f"].title) == ("t(5, loc=1)", "t(5, 1)")
    assert Experiment.from_json(old.to_json()).to_dict() == old.to_dict()
