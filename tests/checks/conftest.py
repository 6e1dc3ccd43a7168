import numpy as np
import pytest
import xarray as xr

from hdlss_sim import checks
from hdlss_sim.experiment.schema import Experiment


def dataset(draw, check=None, *, sweep=None, count=500, seed=0, zeros=0.0, formula="trace()"):
    """A result whose record `x` is `draw(rng, count, **swept)` in each cell."""
    experiment = Experiment.from_dict(
        {
            "seed": seed,
            "replications": count,
            "model": {"kind": "covariance", "n": 20} | ({} if "d" in (sweep or {}) else {"d": 50}),
            "sweep": sweep or {},
            "record": {"x": formula},
            "checks": {"claim": {"value": "x"} | check} if check else {},
        }
    )
    design, rng = experiment.design, np.random.default_rng(seed)
    drawn = {cell.index: draw(rng, count, **cell.swept) for cell in design.cells}
    shape = np.shape(drawn[design.cells[0].index])
    values = np.full((*design.shape, *shape), np.nan)
    for index, sample in drawn.items():
        values[index] = sample
    over = design.dimensions
    coordinates = design.coordinates | {k: ("case", v) for k, v in design.cases.items()}
    coordinates["sampler"] = (over, np.full(design.shape, "full"))
    if len(shape) == 2:
        coordinates["x_zeros"] = (over, np.broadcast_to(zeros, design.shape))
    variable = ((*over, "replication", "x_index")[: values.ndim], values)
    stored = {"experiment": experiment.to_json(), "experiment_text": "", "experiment_folder": ""}
    return xr.Dataset({"x": variable}, coordinates, stored)


@pytest.fixture(name="dataset")
def dataset_fixture():
    return dataset


@pytest.fixture
def judged():
    return lambda *args, **options: checks.judge(dataset(*args, **options))["claim"]
