from collections import Counter

import pytest

from hdlss_sim.simulation.cell import Simulation


@pytest.fixture
def computed(monkeypatch):
    """Replications computed in this process, by stream. Clear it between runs."""
    counts = Counter()
    original = Simulation.run

    def counting(self, rng, start, stop):
        counts[self.stream_key] += stop - start
        return original(self, rng, start, stop)

    monkeypatch.setattr(Simulation, "run", counting)
    return counts
