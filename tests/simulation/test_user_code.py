"""Users' own statistics and models."""

import shutil
import sys

import cloudpickle
import numpy as np
import pytest
from scipy import stats

import hdlss_sim
from hdlss_sim import InputError, statistic, with_noise
from hdlss_sim.simulation.preparation import prepare
from tests.simulation.simulate import generator, simulation, values

SPIKE = dict(kind="covariance", n=6, d=50, spikes=[30], center=True)


def own(function, model=SPIKE, records=("f()",), **more):
    return simulation(model, records, functions={"f": function}, **more)


def top(sample):
    x = sample.x - sample.x.mean(axis=-2, keepdims=True)
    return np.linalg.eigvalsh(x @ x.mT)[..., -1] / sample.n


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(
    ("invariant", "d", "sampler"), [(False, 50, "full"), (True, 1e12, "bartlett")]
)
def test_a_users_eigenvalue_is_the_built_in_one(batched, invariant, d, sampler):
    function = statistic(invariant=invariant, batched=batched)(lambda sample: top(sample))
    cell = own(function, SPIKE | {"d": d}, ["f()", "eigenvalue(1)"])
    assert cell.sampler == sampler
    np.testing.assert_allclose(*values(cell, 50), rtol=1e-10)


@pytest.mark.parametrize("invariant", [False, True])
def test_a_samples_directions_are_in_its_own_coordinates(invariant):
    @statistic(invariant=invariant)
    def pc(sample):
        return abs(np.linalg.svd(sample.x)[2][0] @ sample.pc())

    model = dict(kind="factor_model", n=6, d=60, norm=3, loadings="1 / j")
    np.testing.assert_allclose(*values(own(pc, model, ["f()", "cos_pc(1)"]), 20))

    @statistic(invariant=invariant)
    def paired(sample):
        left, _, right = np.linalg.svd(sample.x.T @ sample.y)
        return abs(left[:, 0] @ sample.u()) + 2 * abs(right[0] @ sample.v())

    factor = [[3, 1], [1, 0.5], [2, 0], [0, 1]]
    model = dict(kind="cross_covariance", n=6, d_x=20, d_y=9, factor=factor, center=False)
    np.testing.assert_allclose(*values(own(paired, model, ["f()", "cos_u() + 2 * cos_v()"]), 20))

    @statistic(invariant=invariant)
    def supervised(sample):
        cross = sample.x.T @ sample.y
        return abs(cross @ sample.target()) / np.linalg.norm(cross)

    model = dict(kind="regression", n=6, d=20, coefficients=[1, -2], center=False)
    np.testing.assert_allclose(*values(own(supervised, model, ["f()", "cos_continuum(0.5)"]), 20))


def test_the_small_sample_has_n_uncentred_rows():
    function = statistic(invariant=True)(lambda s: s.n * (s.x.mean(axis=0)[1:] ** 2).sum())
    assert stats.kstest(values(own(function), 4000)[0], stats.chi2(49).cdf).pvalue > 1e-5


@pytest.mark.parametrize(
    "model",
    [SPIKE, SPIKE | {"d": 1e12}, SPIKE | {"n": 30, "d": 4}, SPIKE | {"entries": "uniform"}],
)
@pytest.mark.parametrize("false", [lambda s: s.x[0, 2], lambda s: np.abs(s.x).sum()])
def test_a_false_promise_of_invariance_is_refused(model, false):
    with pytest.raises(InputError, match=r"functions\.f: it is declared invariant"):
        own(statistic(invariant=True)(false), model)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (statistic(invariant=True)(lambda s: (s.x**2).mean()), "declared invariant"),
        (lambda s: np.random.default_rng().random(), r"sample\.generator"),
        (statistic(batched=True)(lambda s: s.x[:, 0, 0] / s.x.std()), "depends on the others"),
        (statistic(batched=True)(lambda s: s.x.sum()), "for each replication"),
        (lambda s: None, "must return a real number"),
        (lambda s: s.x, "must return a real number"),
        (lambda s: 1j, "must return a real number"),
        (lambda s, k: k, "missing a required argument"),
    ],
)
def test_unfit_statistics_are_refused(function, message):
    with pytest.raises(InputError, match=message):
        own(function)


def test_invariance_is_tried_for_every_argument():
    moment = statistic(invariant=True)(lambda s, k: (np.abs(s.x) ** k).sum())
    assert own(moment, records=["f(2)"])
    with pytest.raises(InputError, match="declared invariant"):
        own(moment, records=["f(2)", "f(4)", "2 * f(2)"])


@pytest.mark.parametrize("of", [np.max, lambda variances: variances.argmax() == 0])
def test_a_spike_does_not_hide_a_false_promise(of):
    false = statistic(invariant=True)(lambda s: of((s.x**2).mean(axis=0)))
    with pytest.raises(InputError, match="declared invariant"):
        own(false, dict(kind="covariance", n=20, d=1e9, spikes=["sqrt(d)"]))


@pytest.mark.parametrize(
    "function", [lambda s: sys.exit(3), lambda s: np.ma.masked_equal([1, 9], 9)]
)
def test_exits_and_masked_values_are_failures(function):
    outcome = own(function).run(generator(0), 0, 4)
    assert np.isnan(outcome.values["r0"]).all()
    assert outcome.failures[0].positions.tolist() == [0, 1, 2, 3]


def test_generators_that_a_model_spawns_follow_the_seed_and_the_replication():
    def spawning(rng, n):
        return [child.standard_normal((n, 2)) for child in rng.spawn(2)]

    cell = simulation(dict(kind=spawning, n=3), ["singular_value(1)"])
    (one,), (other,) = values(cell, 600, seed=1), values(cell, 600, seed=2)
    assert len({*one, *other}) == 1200
    assert cell.run(generator(1, 0), 7, 8).values["r0"] == one[7]


def test_a_users_name_hides_a_built_in_statistic():
    functions = {"corner": lambda s: 7, "spectrum": lambda s: [1, 2]}
    cell = simulation(SPIKE, ["corner()", "spectrum() + 1"], functions=functions)
    assert [found[0].tolist() for found in values(cell, 1)] == [7, [2, 3]]
    assert not cell.outputs["r1"].zeros


def test_named_numbers_vectors_and_arguments():
    def parts(sample, k):
        return {"entry": sample.x[0, k], "row": sample.x[0, :3]}

    cell = own(parts, records={"m": "f(n - 4)"})
    assert {name: output.vector for name, output in cell.outputs.items()} == {
        "m_entry": False,
        "m_row": True,
    }
    entry, row = values(cell, 9)
    np.testing.assert_array_equal(entry, row[:, 2])


def test_changing_the_sample_harms_no_other_record():
    def vandal(sample):
        sample.x[:] = 0
        return 1

    after = values(own(vandal, records=["f()", "trace()"]), 5)[1]
    np.testing.assert_array_equal(
        after, values(simulation(SPIKE, ["trace()"], sampler="full"), 5)[0]
    )


@pytest.mark.parametrize("batched", [False, True])
def test_failures_mark_their_own_replication_and_record(batched):
    @statistic(batched=batched)
    def fragile(sample):
        entry = sample.x[..., 0, 1]
        if np.any(entry > 1):
            raise ArithmeticError("too large")
        return np.where(entry < -1, np.inf, entry)

    functions = {"f": fragile, "g": lambda sample: sample.x[0, 1]}
    cell = simulation(SPIKE, {"a": "f() > 0", "b": "f()", "entry": "g()"}, functions=functions)
    outcome = cell.run(generator(1), 10, 110)
    entry = outcome.values["entry"]
    np.testing.assert_array_equal(outcome.values["b"], np.where(abs(entry) > 1, np.nan, entry))
    np.testing.assert_array_equal(np.isnan(outcome.values["a"]), abs(entry) > 1)
    failed = {f.message.split(" (")[0]: f.positions for f in outcome.failures if f.record == "b"}
    np.testing.assert_array_equal(
        failed["ArithmeticError: too large"], 10 + np.flatnonzero(entry > 1)
    )
    np.testing.assert_array_equal(
        failed["the value is not finite"], 10 + np.flatnonzero(entry < -1)
    )


def one_spike(rng, n, d, spike=30):
    return with_noise(spike**0.5 * rng.standard_normal((n, 1)), d - 1)


@pytest.mark.parametrize(("sampler", "d"), [("auto", 1e12), ("auto", 3), ("full", 40)])
def test_a_model_with_noise_columns_has_the_built_in_law(sampler, d):
    records = ["eigenvalue(1) - d / n", "smallest_eigenvalue() - d / n"]
    mine = simulation(dict(kind=one_spike, n=6, d=d), records, sampler=sampler)
    assert mine.sampler == {"auto": "bartlett", "full": "full"}[sampler]
    built_in = simulation(dict(kind="covariance", n=6, d=d, spikes=[30]), records)
    for ours, truth in zip(values(mine, 2000), values(built_in, 2000), strict=True):
        assert stats.ks_2samp(ours, truth).pvalue > 1e-5


def test_a_models_pair_is_centred_and_called_only_where_needed():
    calls = []

    def pair(rng, n, d):
        calls.append(1)
        x = rng.standard_normal((n, d)) + 5
        return x, x[:, :30] * 2

    cell = simulation(dict(kind=pair, n=5, d=40), ["singular_value(1)", "singular_value(4)"])
    whole = values(cell, 20)
    calls.clear()
    drawn = cell.replay(generator(0, 0), 17)
    assert len(calls) == 1
    x, y = (side - side.mean(axis=0) for side in drawn.values())
    np.testing.assert_allclose(np.array(whole)[:, 17], np.linalg.svd(x.T @ y / 5)[1][[0, 3]])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda rng, n, d: np.random.default_rng().random((n, d)), "different data"),
        (lambda rng, n, d: rng.random((d, n)), "rows are observations"),
        (lambda rng, n, d, rho: 0, "rho"),
        (lambda rng, n: rng.random((n, 2)), r"model\.d: the model has no such parameter"),
        (lambda rng, n, d: "text", "real arrays"),
    ],
)
def test_unfit_models_are_refused(function, message):
    with pytest.raises(InputError, match=message):
        simulation(dict(kind=function, n=5, d=9), ["trace()"])


def test_identity_follows_a_live_functions_constants_and_helpers():
    def identity(constant, body="x + SHIFT"):
        space = {"SHIFT": constant}
        exec(f"def helper(x): return {body}\ndef f(s): return helper(s.x[0, 0])", space)
        return own(space["f"]).identity

    assert identity(1.0) == identity(1.0)
    assert len({identity(1.0), identity(2.0), identity(1.0, "x - SHIFT")}) == 3


def test_editing_a_file_or_its_neighbour_changes_values_and_identity(tmp_path):
    (tmp_path / "mine.py").write_text("import near\ndef f(sample): return near.value()")
    (tmp_path / "study.toml").write_text(
        'seed = 1\nreplications = 1\n[model]\nkind = "covariance"\nn = 3\nd = 2\n'
        '[functions]\nf = "mine.py:f"\n[record]\nr = "f()"'
    )
    cells = []
    for number in (1, 2, 1):
        (tmp_path / "near.py").write_text(f"def value(): return {number}")
        cells += prepare(hdlss_sim.load_experiment(tmp_path / "study.toml"))
    (tmp_path / "near.py").unlink()
    assert [values(cloudpickle.loads(cloudpickle.dumps(c)), 1)[0][0] for c in cells] == [1, 2, 1]
    assert cells[0].identity == cells[2].identity != cells[1].identity
    assert cells[0].stream_key == cells[1].stream_key


def test_identity_follows_constants_that_a_file_reads_but_not_its_place(tmp_path):
    folder = tmp_path / "first"
    folder.mkdir()
    (folder / "mine.py").write_text(
        "import functools, json, pathlib\n"
        "HERE = pathlib.Path(__file__).parent\n"
        "LIMIT = json.loads((HERE / 'limit.json').read_text())\n"
        "@functools.cache\n"
        "def limit(): return LIMIT['c'] * len([HERE])\n"
        "def f(sample): return limit()\n"
    )
    cells = []
    for limit in (1.96, 1.645):
        (folder / "limit.json").write_text(f'{{"c": {limit}}}')
        cells.append(own(f"{folder / 'mine.py'}:f"))
    moved = shutil.move(folder, tmp_path / "second")
    assert cells[0].identity != cells[1].identity == own(f"{moved / 'mine.py'}:f").identity
    assert values(cloudpickle.loads(cloudpickle.dumps(cells[0])), 1)[0] == 1.96
