"""Values that do not exist, or no longer hold, are never shown or reused as numbers."""

import shutil

import numpy as np
import pytest

import hdlss_sim
from hdlss_sim.errors import InputError
from tests.study.support import ROOT

MODEL = {"kind": "covariance", "n": 10, "d": 20}
STUDY = {"seed": 2, "replications": 50, "model": MODEL}


@pytest.mark.parametrize(
    "formula", ["trace() / max(spikes)", "trace() > min(spikes)", "spikes / trace()"]
)
def test_a_formula_of_an_empty_list_is_undefined_in_that_cell(formula, tmp_path):
    study = STUDY | {"sweep": {"spikes": [[], [5, 3]]}, "record": {"x": formula}}
    empty, spiked = hdlss_sim.run(study, out=tmp_path, jobs=1).x.values
    assert np.isnan(empty).all()
    assert np.isfinite(spiked).all()


def test_a_cell_that_no_longer_stops_is_computed_whole(tmp_path):
    study = STUDY | {"replications": 2000, "sampler": "bartlett", "sweep": {"c": [1, 7.3]}}
    rare = {"a": "log(eigenvalue(1) - c)"}
    failing = rare | {"b": "trace() if c < 2 else log(-trace())"}
    hdlss_sim.run(study | {"record": failing}, out=tmp_path, jobs=1)
    study |= {"record": rare | {"b": "trace()"}}
    fresh = hdlss_sim.run(study, jobs=1).a
    assert fresh.sel(c=7.3).count() > 0
    np.testing.assert_array_equal(hdlss_sim.run(study, out=tmp_path, jobs=1).a, fresh)


def test_old_values_of_a_revised_statistic_are_not_reused(tmp_path):
    """The fixture is this study as 0.1.0 stored it, when the population left out `row_scale`."""
    shutil.copy(ROOT / "tests/fixtures/row_scale_in_format_1.nc", tmp_path / "replications.nc")
    assert hdlss_sim.load(tmp_path).hit.mean() == 1
    study = {"seed": 1, "replications": 2000, "model": MODEL | {"row_scale": "1.1"}}
    study["record"] = {"hit": "eigenvalue(1) > 3.5 * population_eigenvalue(1)"}
    fresh = hdlss_sim.run(study, jobs=1).hit
    assert fresh.mean() < 1
    np.testing.assert_array_equal(hdlss_sim.run(study, out=tmp_path, jobs=1).hit, fresh)


def test_a_size_of_shift_that_would_be_lost_is_refused():
    model = {"kind": "two_class", "n": 10, "d": 20, "separation": "shift"}
    study = {"model": model, "sweep": {"shift": [4, 8]}, "record": {"c": "cos_mean_difference()"}}
    with pytest.raises(InputError, match="rename shift"):
        hdlss_sim.run(STUDY | study, jobs=1)


def test_only_a_share_gets_a_binomial_interval_when_it_is_always_zero(tmp_path):
    record = {"loss": "1000 * max(eigenvalue(1) - 50, 0)", "share": "eigenvalue(1) > 50"}
    both = {"values": ["loss", "share"]}
    study = STUDY | {"record": record, "sweep": {"k": [1, 2]}, "model": MODEL | {"d": "20 * k"}}
    study |= {"tables": {"t": both}, "figures": {"f": both | {"kind": "curve"}}}
    data = hdlss_sim.run(study, jobs=1)
    assert hdlss_sim.report.table(data, "t").frame.upper.max() == np.inf
    assert hdlss_sim.report.table(data, "t").frame.upper.min() == pytest.approx(
        1 - 0.025 ** (1 / 50)
    )
    assert np.isfinite(hdlss_sim.report.figure(data, "f").axes[0].get_ylim()).all()


@pytest.mark.parametrize(
    "figure",
    [
        {"kind": "box", "value": "x", "yscale": "log"},
        {"kind": "ecdf", "value": "x", "xscale": "log"},
        {"kind": "scatter", "values": ["x + 99", "x"], "yscale": "log"},
    ],
)
def test_a_log_axis_hides_no_values(figure):
    study = STUDY | {"record": {"x": "trace() - 20"}, "figures": {"f": figure}}
    with pytest.raises(InputError, match="would hide"):
        hdlss_sim.report.figure(hdlss_sim.run(study, jobs=1), "f")
