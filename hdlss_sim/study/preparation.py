"""From a source to a layout that is known to be sound."""

from collections.abc import Iterable

from hdlss_sim.errors import InputError
from hdlss_sim.experiment.loading import Source, load_experiment
from hdlss_sim.runner.task import Span
from hdlss_sim.simulation.preparation import prepare
from hdlss_sim.store.layout import Layout

# What a cell costs besides its replications: seeding, bookkeeping and the calls of one block.
CELL_SECONDS = 3e-4


def prepared(source: Source, settings: Iterable[str] = ()) -> Layout:
    """Refuse any fault in the model, the records, the checks, the figures or the tables."""
    if isinstance(settings, str):
        raise InputError(f"settings must be a list, as in [{settings!r}]")
    experiment = load_experiment(source, settings)
    layout = Layout(experiment, prepare(experiment))
    if experiment.checks:
        from hdlss_sim import checks

        checks.validate(experiment, layout.outputs)
    if experiment.checks or experiment.figures or experiment.tables or experiment.style:
        from hdlss_sim import report

        report.validate(experiment, layout.outputs)
    return layout


def span_of(layout: Layout, key: str, start: int, stop: int) -> Span:
    """With the built-in estimate of its cost, which allows for blocks being drawn whole."""
    simulation = layout.simulations[key]
    size = simulation.block_size
    drawn = (-(-stop // size) - start // size) * size
    seconds = CELL_SECONDS + simulation.seconds * (drawn + stop - start) / 2
    return Span(key, simulation, layout.experiment.seed, start, stop, seconds / (stop - start))


def whole_spans(layout: Layout) -> list[Span]:
    return [span_of(layout, key, 0, layout.experiment.replications) for key in layout.simulations]
