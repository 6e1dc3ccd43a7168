"""A value depends on the seed, the model, the sampler and its index, and on nothing else."""

import numpy as np
import pytest

import hdlss_sim
from hdlss_sim.runner.seeds import block_generator
from hdlss_sim.runner.workers import processes
from tests.simulation.simulate import prepare
from tests.study.support import assert_same, built_in, own_file, store

SPIKED = {
    "model": {"kind": "spiked_cross_covariance", "n": 8, "alpha": 0.8, "beta": 1},
    "sweep": {"d": [5, 1e9]},
    "record": {"value": "singular_value(1)", "cosine": "cos_u(1)"},
}
SPECTRA = {"record": {"all": "spectrum()", "total": "trace()"}}


@pytest.mark.parametrize("changes", [{}, SPIKED, SPECTRA, {"sampler": "full"}])
def test_workers_and_storage_do_not_matter(changes, tmp_path, monkeypatch):
    monkeypatch.setattr("hdlss_sim.runner.workers.THREAD_START_SECONDS", 0)
    experiment = built_in(replications=12_345, **changes)
    alone = hdlss_sim.run(experiment, jobs=1)
    assert_same(alone, hdlss_sim.run(experiment, jobs=2))
    assert_same(alone, store(experiment, tmp_path, jobs=3))


def test_cheap_compiled_work_on_many_cores_goes_to_processes(monkeypatch):
    experiment = built_in(replications=50_000, **SPIKED)
    alone, started = hdlss_sim.run(experiment, jobs=1), []
    monkeypatch.setattr("hdlss_sim.runner.workers.PROCESS_START_SECONDS", 0)
    monkeypatch.setattr("hdlss_sim.runner.workers.TURN_SECONDS", 1e3)
    monkeypatch.setattr(
        "hdlss_sim.runner.dispatch.processes", lambda count: started.append(count) or processes(1)
    )
    assert_same(alone, hdlss_sim.run(experiment, jobs=4))
    assert_same(alone, hdlss_sim.run(experiment, jobs=16))
    assert started == [16]


def test_values_are_the_blocks_in_order():
    experiment = hdlss_sim.load_experiment(built_in(sweep={"d": [40]}))
    (simulation,) = prepare(experiment)
    size = simulation.block_size
    blocks = [
        simulation.compute(block_generator(11, simulation.stream_key, b), 0, size)["top"].values[""]
        for b in range(3)
    ]
    data = hdlss_sim.run(experiment, settings=[f"replications={2 * size + 1}"], jobs=2)
    np.testing.assert_array_equal(data.top[0], np.concatenate(blocks)[: 2 * size + 1])
    assert len(np.unique(data.top)) == data.top.size


def test_a_cell_ignores_the_sweep_and_the_count():
    few = hdlss_sim.run(built_in(replications=7))
    many = hdlss_sim.run(built_in(replications=5000, sweep={"d": [100, 40.0, 3]}))
    np.testing.assert_array_equal(few.top, many.top.sel(d=[3, 40])[:, :7])
    fixed = hdlss_sim.run(built_in(sweep={}, model={"kind": "covariance", "n": 6, "d": 40}))
    np.testing.assert_array_equal(few.top.sel(d=40), fixed.top[:7])


def test_other_cells_and_seeds_are_independent():
    experiment = built_in(replications=4000, sweep={"d": [40, 41]})
    rows = np.vstack([hdlss_sim.run(experiment | {"seed": seed}).top for seed in (11, 12)])
    correlations = np.corrcoef(rows)[np.triu_indices(4, 1)]
    assert np.abs(correlations).max() < 4.5 / np.sqrt(4000)  # standard errors


def test_cells_with_one_model_share_their_draws(tmp_path):
    record = {"top": "eigenvalue(1)", "scaled": "factor * eigenvalue(1)"}
    data = store(built_in(sweep={"d": [40], "factor": [1, 2]}, record=record), tmp_path)
    np.testing.assert_array_equal(2 * data.scaled.sel(factor=1), data.scaled.sel(factor=2))


@pytest.mark.filterwarnings("ignore:Failures, stored as NaN")
def test_own_code_gives_the_same_values_and_messages_in_processes(tmp_path):
    source = own_file(tmp_path, record='entry = "entry()"\nlarge = "positives()"\nf = "fragile()"')
    alone, shared = (
        hdlss_sim.run(source, jobs=j, settings=["model.kind=mine.py:draw"]) for j in (1, 2)
    )
    assert (alone.entry > 0).all()
    assert_same(alone, shared)


def test_a_short_run_in_memory_leaves_no_trace(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("hdlss_sim.runner.progress.FIRST_LINE_SECONDS", 1e6)
    hdlss_sim.run(built_in())
    assert not list(tmp_path.iterdir())
    assert capsys.readouterr() == ("", "")
