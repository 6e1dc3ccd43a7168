"""What two cores, four, and all that the machine has gain over one."""

import time
from collections.abc import Iterator

import numpy as np
from joblib import cpu_count

import hdlss_sim
from benchmarks.measure import Row, duration
from benchmarks.simulation import spiked


def slow(sample: hdlss_sim.Sample) -> float:
    return float(np.median([np.linalg.norm(row) for row in sample.x]))


WORK = {
    "spiked, n 20, d 200": (spiked(200), "cos_u(1)", 2_000_000),
    "largest Wishart eigenvalue (20, 5)": (
        dict(kind="covariance", n=20, d=5),
        "eigenvalue(1)",
        10_000_000,
    ),
    "a spike's vector, n 1e9": (
        dict(kind="covariance", n=1e9, d=2e9, spikes=[4]),
        "cos_pc(1)",
        3_000_000,
    ),
    "a whole spectrum, n 400, d 100": (
        dict(kind="covariance", n=400, d=100),
        "sum(log(eigenvalues()))",
        20_000,
    ),
    "DWD, n 40, d 1,000": (dict(kind="two_class", n=40, d=1000, separation=5), "cos_dwd()", 10_000),
    "a user's loop in Python": (dict(kind="covariance", n=50, d=100), "slow()", 50_000),
}


def _each(model: dict, formula: str, count: int, jobs: int) -> float:
    source = {"seed": 1, "replications": count, "model": model, "record": {"r": formula}}
    start = time.perf_counter()
    hdlss_sim.run(source | {"functions": {"slow": slow}}, jobs=jobs)
    return (time.perf_counter() - start) / count


def rows() -> Iterator[Row]:
    """Each core gets the same number of replications, and the start of the workers counts."""
    for work, (model, formula, count) in WORK.items():
        _each(model, formula, count // 10, 1)
        one = _each(model, formula, count, 1)
        for cores in sorted({2, min(4, cpu_count()), cpu_count()} - {1}):
            many = _each(model, formula, count * cores, cores)
            beside = f"one core: {duration(one)}"
            yield Row(f"{work}, on {cores} cores", duration(many), beside, one / many)
