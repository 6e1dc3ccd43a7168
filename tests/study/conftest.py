from collections import Counter

import pytest

from hdlss_sim.simulation.cell import Simulation


@pytest.fixture
def computed(monkeypatch):
    """Replications computed in this process, by record. Clear it between runs."""
    counts = Counter()
    original = Simulation.compute

    def counting(self, rng, start, stop):
        counts.update(dict.fromkeys(self.record_keys, stop - start))
        return original(self, rng, start, stop)

    monkeypatch.setattr(Simulation, "compute", counting)
    return counts
