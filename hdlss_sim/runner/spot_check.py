"""Whether stored values are those that this installation would compute."""

from typing import TYPE_CHECKING

from hdlss_sim.runner.task import Span, simulate
from hdlss_sim.simulation.piece import Shelf
from hdlss_sim.store.stored import agree

if TYPE_CHECKING:
    from hdlss_sim.simulation.cell import Simulation

OWN_CODE_REPLICATIONS = 2
BUILT_IN_REPLICATIONS = 16


def reproduced(shelf: Shelf, start: int, stop: int, simulation: "Simulation", seed: int) -> bool:
    """Compute the first few replications of the range again, within one block, and compare.

    Keys cannot see a library whose random streams have changed, nor a file that users' code reads.
    """
    count = OWN_CODE_REPLICATIONS if simulation.holds_gil else BUILT_IN_REPLICATIONS
    size = simulation.block_size
    stored = shelf.read(start, min(stop, start + count, (start // size + 1) * size))
    span = Span(stored.key, simulation, seed, start, stored.stop, simulation.seconds, step=count)
    return stored.values.keys() == simulation.outputs.keys() and agree(stored, simulate(span).piece)
