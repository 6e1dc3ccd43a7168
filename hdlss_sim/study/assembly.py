"""From an inventory that is complete to `replications.nc`, without losing anything."""

from collections.abc import Iterator
from contextlib import closing

from hdlss_sim.simulation.piece import Piece
from hdlss_sim.store.failures import PROBATION
from hdlss_sim.store.folder import Folder
from hdlss_sim.store.journal import Entry, Journal
from hdlss_sim.store.netcdf import write_result
from hdlss_sim.store.result import RESULT
from hdlss_sim.store.stored import StoredResult
from hdlss_sim.store.versions import merged
from hdlss_sim.study.inventory import Inventory, Part


def assemble(inventory: Inventory, folder: Folder) -> None:
    """Replace the result unless it is current, and then clear the checkpoints away."""
    path, stored = folder.path / RESULT, inventory.stored
    if not _current(inventory):
        staged = folder.staging / RESULT
        layout = inventory.layout
        frame = layout.frame(_widths(inventory), inventory.failures, merged(inventory.versions))
        pieces = (piece for part in _parts(inventory) for piece in _pieces(inventory, part))
        write_result(staged, layout, frame, pieces)
        lost = path.exists() and (stored is None or _loses(inventory, stored, folder))
        if stored is not None:
            stored.data.close()
        # Figures go first, so that old ones are never seen beside the new values.
        folder.withdraw(keep=lost)
        if lost:
            folder.keep([path])
        staged.replace(path)
    folder.keep(journal.path for journal in inventory.journals if _unused(inventory, journal))
    folder.delete(journal.path for journal in inventory.journals)


def _current(inventory: Inventory) -> bool:
    stored = inventory.stored
    return (
        stored is not None
        and inventory.layout.description().items() <= stored.data.attrs.items()
        and not any(isinstance(part.shelf, Entry) for part in _parts(inventory))
    )


def _parts(inventory: Inventory) -> Iterator[Part]:
    for key, parts in inventory.parts.items():
        if key in inventory.failures.stopped:
            kept = (part for part in parts if part.start < PROBATION)
            yield from (Part(key, p.start, min(p.stop, PROBATION), p.shelf) for p in kept)
        else:
            yield from parts


def _pieces(inventory: Inventory, part: Part) -> Iterator[Piece]:
    if isinstance(part.shelf, Entry) or inventory.stored is None:
        yield part.shelf.read(part.start, part.stop)
    else:
        yield from (part.shelf.read(*rows) for rows in inventory.stored.slabs(part.stop))


def _widths(inventory: Inventory) -> dict[str, int]:
    widths = dict.fromkeys(inventory.layout.expected_widths(), 1)
    for part in _parts(inventory) if widths else ():
        entry = part.shelf
        if isinstance(entry, Entry) and (entry.start, entry.stop) == (part.start, part.stop):
            found = [entry.widths]
        else:
            found = [piece.widths for piece in _pieces(inventory, part)]
        widths = {name: max(width, *(f[name] for f in found)) for name, width in widths.items()}
    return widths


def _loses(inventory: Inventory, stored: StoredResult, folder: Folder) -> bool:
    layout = inventory.layout
    if stored.path in inventory.distrusted or layout.experiment.replications < stored.replications:
        return bool(stored.cells)
    if not (dropped := stored.cells.keys() - layout.simulations.keys()):
        return False
    new = StoredResult(folder.staging / RESULT)
    with closing(new.data):
        return not stored.within(new, dropped)


def _unused(inventory: Inventory, journal: Journal) -> bool:
    """Whether it has replications that the result does not."""
    layout = inventory.layout
    return journal.path in inventory.distrusted or any(
        entry.key not in layout.simulations or entry.stop > layout.experiment.replications
        for entry in journal.entries
    )
