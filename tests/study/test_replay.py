"""A replayed draw gives the stored value by an independent computation."""

import numpy as np
import pytest

import hdlss_sim
from tests.study.support import built_in, failures, own_file, store


@pytest.mark.parametrize("sampler", ["full", "auto"])
def test_the_draw_has_the_stored_eigenvalue(sampler):
    record = {"top": "eigenvalue(1)", "cosine": "cos_pc(1)"}
    model = {"kind": "covariance", "n": 6, "spikes": [9, 4]}
    data = hdlss_sim.run(built_in(replications=9000, sampler=sampler, record=record, model=model))
    for replication in (0, 8765):
        replayed = hdlss_sim.replay(data, replication, {"d": 40})
        assert replayed.sampler == data.sampler.sel(d=40)
        top = np.linalg.norm(replayed.drawn["x"], 2) ** 2 / 6
        assert top == pytest.approx(data.top.sel(d=40)[replication].item(), rel=1e-10)
        assert replayed.values["top"] == data.top.sel(d=40)[replication]


@pytest.mark.filterwarnings("ignore:Failures")
def test_a_failure_can_be_replayed_while_its_function_is_mended(tmp_path, monkeypatch):
    out = tmp_path / "out"
    data = store(own_file(tmp_path, 60, 'value = "fragile()"\nentry = "entry()"'), out)
    entry = next(e for e in failures(data) if "too large" in e["message"] and e["cell"] == "d = 5")
    replayed = hdlss_sim.replay(out, entry["first"], {"d": 5})
    assert replayed.drawn["x"][0, 0] > 1
    assert "too large" in replayed.failures["value"]

    monkeypatch.setenv("DRIFT", "1")
    with pytest.raises(hdlss_sim.InputError, match="cannot be reproduced"):
        hdlss_sim.replay(out, 0, {"d": 5})

    monkeypatch.delenv("DRIFT")
    code = tmp_path / "mine.py"
    code.write_text(code.read_text().replace("> 1:", "> 100:"))
    mended = hdlss_sim.replay(out, entry["first"], {"d": 5})
    np.testing.assert_array_equal(mended.drawn["x"], replayed.drawn["x"])
    assert not mended.failures


@pytest.mark.parametrize(
    ("replication", "cell", "message"),
    [
        (300, {"d": 3}, "from 0 to 299"),
        (0, {}, "2 cells match"),
        (0, {"D": 3}, "write 'd'"),
        (0, {"d": 4}, "choose from 3"),
    ],
)
def test_refusals(replication, cell, message):
    with pytest.raises(hdlss_sim.InputError, match=message):
        hdlss_sim.replay(hdlss_sim.run(built_in()), replication, cell)
