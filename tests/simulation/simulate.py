"""Run one cell's Simulation directly, without the runner."""

import numpy as np

from hdlss_sim.experiment.loading import load_experiment
from hdlss_sim.simulation.preparation import Preparer


def prepare(experiment):
    return [*Preparer(experiment).simulations()]


def simulation(model, records, **more):
    """`records` is a dict, or a list of formulas that are then named r0, r1, ..."""
    named = records if isinstance(records, dict) else {f"r{i}": r for i, r in enumerate(records)}
    source = {"seed": 1, "replications": 1, "model": model, "record": named, **more}
    return prepare(load_experiment(source))[0]


def generator(*seed):
    return np.random.Generator(np.random.SFC64(seed))


def block(cell, rng, start, stop):
    """The stored variables at positions start:stop of one block, by name."""
    batches = cell.compute(rng, start, stop)
    return {name: batches[it.record].values[it.part] for name, it in cell.outputs.items()}


def values(cell, count, seed=0):
    """The stored variables of `count` replications, in order."""
    size = cell.block_size
    blocks = [
        cell.compute(generator(seed, start), 0, min(size, count - start))
        for start in range(0, count, size)
    ]
    assert not [text for it in blocks for batch in it.values() for text in batch.failures.values()]
    return [
        np.concatenate([it[output.record].values[output.part] for it in blocks])
        for output in cell.outputs.values()
    ]
