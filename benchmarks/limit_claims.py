"""Limit claims whose truth is known, and their verdicts over many independent studies."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

import hdlss_sim
from hdlss_sim import checks
from hdlss_sim.checks.results import CheckResult
from hdlss_sim.formulas.distributions.building import bound
from hdlss_sim.formulas.evaluation import parse

CLAIMS: dict[str, dict[str, Any]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())


def studies(case: dict[str, Any], count: int, seed: int = 1) -> Iterator[CheckResult]:
    """The claim's result in `count` independent studies. Each has its own simulated law, if any.

    The values come from one long run that is cut up or, with `draw`, straight from a law.
    """
    size, swept = case["replications"], list(case.get("sweep", {}))
    along = {"as": swept[0]} if swept else {}
    study = {
        "seed": seed,
        "replications": 1 if "draw" in case else count * size,
        "model": case.get("model", {"kind": "covariance", "n": 2, "d": 1}),
        "sweep": case.get("sweep", {}),
        "record": {"x": case.get("value", "trace()")},
        "checks": {"claim": {"value": "x"} | along | case["claim"]},
    }
    if "draw" in case:
        study["model"] = {key: it for key, it in study["model"].items() if key not in swept}
    experiment, data = hdlss_sim.load_experiment(study), hdlss_sim.run(study, jobs=1)
    rng = np.random.default_rng(seed)
    for part in range(count):
        if "draw" in case:
            tree, cells = parse(case["draw"]).tree, experiment.design.cells
            values = np.array([bound(tree, cell.parameters, {})(rng, size) for cell in cells])
            sample = xr.Dataset(
                {"x": (data["x"].dims, values.reshape(*data["sampler"].shape, size))},
                data["sampler"].coords,
            )
        else:
            sample = data.isel(replication=slice(part * size, (part + 1) * size))
        yield checks.judge(sample, experiment.model_copy(update={"seed": part}))["claim"]
