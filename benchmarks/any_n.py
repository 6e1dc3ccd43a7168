"""The targets in n, beside "the draws": NumPy's time merely to draw the full data."""

import tracemalloc
from collections.abc import Iterator

import numpy as np

import hdlss_sim
from benchmarks import plain
from benchmarks.measure import Row, duration, seconds, speedup
from benchmarks.simulation import LEADING, each, ours, spiked

SPIKES = [10, 6, 4]
PCA = [f"{name}({k})" for name in ("eigenvalue", "cos_pc") for k in (1, 2, 3)]


def cross(n: int, a: float) -> dict:
    """Lee's factor matrix with a = b: an outlier at 2, and none at 0.5."""
    return dict(kind="cross_covariance", n=n, d_x=2 * n, d_y=2 * n, factor=[[a, a], [a, a]])


def covariance(n: int, spikes: list[int]) -> dict:
    return dict(kind="covariance", n=n, d=2 * n, spikes=spikes)


def canonical(n: int, correlations: list[float]) -> dict:
    return dict(kind="double_wishart", p=n // 10, q=n // 5, n=n, correlations=correlations)


def draws(count: int) -> float:
    out = np.empty(count)
    return seconds(lambda: plain.rng.standard_normal(out=out))


def growth(work: str, time: float, name: str, before: float, most: float) -> Row:
    beside = f"{name}: {duration(before)}"
    return Row(work, duration(time), beside, time / before, most, at_most=True)


def peak(model: dict, records: list[str]) -> float:
    record = {f"r{i}": formula for i, formula in enumerate(records)}
    tracemalloc.start()
    hdlss_sim.run({"seed": 1, "replications": 8192, "model": model, "record": record}, jobs=1)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def rows() -> Iterator[Row]:
    time, gram = ours(spiked(200), LEADING, 400_000), each(plain.spiked_gram, 200, 20, 200, 1)
    yield speedup("spiked cross-covariance, n 20, d 200", time, "Gram", gram, 100)
    yield from _outliers()
    yield from _edges()
    time = ours(covariance(2000, SPIKES), ["eigenvalues()"], 8)
    dense = seconds(lambda: plain.wishart(1, 2000, 4000), repeats=2)
    yield speedup("whole spectrum, three spikes, n 2,000, d 4,000", time, "dense NumPy", dense, 6)


def _outliers() -> Iterator[Row]:
    works = [
        ("cross-covariance outlier, n 1,000, d 2,000", cross, 2, LEADING, 1000, 4000, 1500),
        ("three spikes and vectors, n 1,000, d 2,000", covariance, SPIKES, PCA, 1000, 2000, 700),
        (
            "root of correlation 0.8, (200, 400, 2000)",
            canonical,
            [0.8],
            ["root(1)"],
            2000,
            600,
            500,
        ),
    ]
    for work, model, signal, records, n, columns, target in works:
        small, large = model(n, signal), model(10**9, signal)
        time = ours(small, records, 40_000)
        yield speedup(work, time, "the draws", draws(n * columns), target)
        yield growth("the same at n 1e9", ours(large, records, 40_000), f"n {n:,}", time, 1.5)
        before, after = peak(small, records), peak(large, records)
        sizes = f"{after / 1e6:.1f} MB", f"n {n:,}: {before / 1e6:.1f} MB"
        yield Row("its peak memory", *sizes, after / before, 1, at_most=True)


def _edges() -> Iterator[Row]:
    time = ours(cross(1000, 0.5), LEADING, 1024)
    yield speedup(
        "cross-covariance edge, n 1,000, d 2,000", time, "the draws", draws(4 * 10**6), 30
    )
    yield growth("the same at n 10,000", ours(cross(10**4, 0.5), LEADING, 128), "n 1,000", time, 12)
    for name, model, call in [("Wishart", covariance, "eigenvalue"), ("Jacobi", canonical, "root")]:
        records = [f"{call}({k})" for k in (1, 2, 3)]
        times = {p: ours(model(10**p, []), records, 2**19 // 10 ** (p // 3)) for p in (3, 6, 9)}
        for p in (6, 9):
            work = f"first three {name} roots at the edge, n 1e{p}"
            yield growth(work, times[p], f"n 1e{p - 3}", times[p - 3], 12)
