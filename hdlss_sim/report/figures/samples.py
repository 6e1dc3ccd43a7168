"""Figures with a panel for each cell's sample: Q-Q plots, histograms, spectra and scree plots."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from hdlss_sim import checks, laws
from hdlss_sim.checks.judging.summaries import cell_table
from hdlss_sim.checks.judging.values import CellValues, cell_values, is_vector
from hdlss_sim.experiment.check_schema import Check
from hdlss_sim.experiment.report_schema import Figure
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.formulas.evaluation import number, parse
from hdlss_sim.report.arrangement import MOST_PANELS, facets, separating
from hdlss_sim.report.drawing.histogram import bars, draw_bars
from hdlss_sim.report.drawing.plot import draw_nothing, failure_note
from hdlss_sim.report.drawing.qq import draw_qq, quantiles
from hdlss_sim.report.drawing.scree import draw_scree, leading, threshold_label, wishart_threshold
from hdlss_sim.report.figures.content import Content, plot_of
from hdlss_sim.report.figures.defaults import law_in, sample_and_law
from hdlss_sim.report.figures.overview import overview
from hdlss_sim.report.quantities import CellEstimate, Quantity, Study, points
from hdlss_sim.report.text.markup import for_figure
from hdlss_sim.report.text.naming import Naming, counted, definitions, sentence


class Drawn(NamedTuple):
    draw: Callable[..., None]
    columns: dict[str, Any]
    note: str = ""


def qq_figure(study: Study, figure: Figure, cells: Sequence[Cell]) -> Content:
    value, law, _ = sample_and_law(figure, study.experiment)
    assert law is not None
    subject, names = _names(figure, value, law)
    laws_of = _laws(figure, study.experiment)
    rng = np.random.default_rng(study.experiment.seed)
    line = names[0] if figure.compare or figure.detrend else "45° line"

    def panel(sample: CellValues) -> Drawn:
        frozen = laws_of(sample.cell)
        sample.values.sort()
        found = quantiles(
            sample.values, frozen[0], compare=frozen[1] if figure.compare else None,
            envelope=figure.envelope, band=figure.band, rng=rng,
            detail=50 if len(cells) == 1 else 20 if len(cells) < 10 else 10,
        )  # fmt: skip
        draw = partial(draw_qq, found=found, detrend=figure.detrend, names=(line, names[-1]))
        return Drawn(draw, found.columns)

    caption = sentence(
        f"Q-Q plot of {subject} against {names[0]}"
        + ", less the law's quantiles" * figure.detrend
        + f", with {names[-1]} for comparison" * bool(figure.compare),
        f"The pale curves are {counted(figure.envelope, 'sample')} of the same size from the law"
        * bool(figure.envelope),
        f"A correct sample stays wholly inside the band with probability {figure.band:g}"
        * bool(figure.band),
    )
    ylabel = f"Quantiles of {subject}" + " − the law's" * figure.detrend
    labels = {"xlabel": f"Quantiles of {names[0]}", "ylabel": ylabel, "aspect": 0.9}
    return _by_cell(study, figure, cells, panel, caption, labels)


def histogram_figure(study: Study, figure: Figure, cells: Sequence[Cell]) -> Content:
    value, law, _ = sample_and_law(figure, study.experiment)
    subject, names = _names(figure, value, law)
    laws_of = _laws(figure, study.experiment)

    def panel(sample: CellValues) -> Drawn:
        found = bars(
            sample.values[np.isfinite(sample.values)],
            laws_of(sample.cell),
            restored=sample.zero_values, weight=sample.zeros, bins=figure.bins, limits=figure.xlim,
        )  # fmt: skip
        parts = [("bar", found.edges[:-1], found.edges[1:], found.heights)]
        atoms, masses = np.array([*found.atoms]), np.array([*found.atoms.values()]).T
        parts += [(f"{a} mass", atoms, atoms, b) for a, b in zip(_WHOSE, masses, strict=False)]
        parts += [
            (f"{a} density", x, x, y)
            for a, (x, y) in zip(_WHOSE[1:], found.densities, strict=False)
        ]
        kinds, *columns = zip(*parts, strict=True)
        table = dict(zip(("from", "to", "height"), map(np.concatenate, columns), strict=True))
        table = {"part": np.repeat(kinds, [len(it) for it in columns[0]]), **table}
        return Drawn(partial(draw_bars, found=found, names=names), table, found.note)

    pooled = is_vector(value, study.vectors, cells[0])
    caption = f"Histogram of {subject}" + ", pooled over replications and with its zeros" * pooled
    caption += f", against the density of {' and of '.join(names)}" * bool(names)
    return _by_cell(study, figure, cells, panel, caption, {"xlabel": subject, "ylabel": "Density"})


_WHOSE = ("sample", "law", "compare")


def scree_figure(study: Study, figure: Figure, cells: Sequence[Cell]) -> Content:
    value = sample_and_law(figure, study.experiment)[0]
    subject, level = _names(figure, value, None)[0], figure.level or 0.05
    label = (
        Naming(figure.labels).of(figure.threshold) if figure.threshold else threshold_label(level)
    )

    def panel(sample: CellValues) -> Drawn:
        found = leading(sample.values, figure.count)
        if figure.threshold:
            line: float | None = number(figure.threshold, sample.cell.parameters)
        else:
            line = _noise_threshold(study.experiment, value, sample.cell, level)
        scale = figure.yscale or "linear"
        draw = partial(draw_scree, found=found, threshold=line, label=label, yscale=scale)
        return Drawn(draw, {**found, "threshold": np.full(len(found["index"]), line, dtype=float)})

    caption = f"The largest entries of {subject}: the median and central 90% over replications"
    return _by_cell(study, figure, cells, panel, caption, {"xlabel": "Index", "ylabel": subject})


def _noise_threshold(experiment: Experiment, value: str, cell: Cell, level: float) -> float | None:
    """Tracy-Widom's point for the spectrum of white noise; None where that does not apply."""
    model, kind = cell.model, experiment.model["kind"]
    if experiment.record.get(value, "").replace(" ", "") != "spectrum()" or model.get("row_scale"):
        return None
    if kind == "double_wishart":
        sizes = model["p"], model["q"], model["n"] - model["center"]
        if sizes[0] + sizes[1] >= sizes[2]:
            return None
        point = laws.tracy_widom(1).isf(level) * laws.jacobi_logit_scale(*sizes)
        return float(special.expit(laws.jacobi_logit_center(*sizes) + point))
    coloured = any(model.get(key) for key in ("steps", "equicorrelation", "autocorrelation"))
    if kind != "covariance" or coloured or not isinstance(model["spectrum"], float):
        return None
    return model["spectrum"] * wishart_threshold(
        model["n"], model["d"], level, center=model["center"]
    )


def _laws(figure: Figure, experiment: Experiment) -> Callable[[Cell], list[Any]]:
    """A cell's law and second law. Neighbours that have the same ones do not simulate them anew."""
    _, law, let = sample_and_law(figure, experiment)
    formulas = [it for it in (law, figure.compare) if it]
    names = sorted({name for it in (*formulas, *let.values()) for name in parse(it).names})

    @lru_cache(maxsize=1)
    def frozen(values: tuple[Any, ...]) -> list[Any]:
        parameters = {name: it for name, it in zip(names, values, strict=True) if it is not None}
        return [law_in(parameters, formula, let, experiment) for formula in formulas]

    return lambda cell: frozen(tuple(map(cell.parameters.get, names)))


def _names(figure: Figure, value: str, law: str | None) -> tuple[str, list[str]]:
    """What the value and the laws are called."""
    naming = Naming(figure.labels)
    given = ((law, figure.law_label), (figure.compare, figure.compare_label))
    names = [naming.of(it) if label is None else for_figure(label) for it, label in given if it]
    return Quantity(value, label=figure.label).subject(naming), names


def _by_cell(
    study: Study,
    figure: Figure,
    cells: Sequence[Cell],
    panel: Callable[[CellValues], Drawn],
    caption: str,
    labels: dict[str, Any],
) -> Content:
    import pandas as pd

    if len(cells) > MOST_PANELS:
        return _overview(study, figure, cells)
    value = sample_and_law(figure, study.experiment)[0]
    drawn, frames = {}, []
    for sample in cell_values(study.data, value, cells):
        count = len(sample.values)
        draw, columns, note = panel(sample) if count else Drawn(draw_nothing, {})
        drawn[sample.cell.index] = draw, failure_note(sample.failed, count, after=note)
        rows = [sample.cell] * max(map(len, columns.values()), default=1)
        frames.append(
            cell_table({}, rows, {"replications": count, "failed": sample.failed, **columns})
        )
    rest = separating(cells, [*figure.rows, *figure.columns])
    grid = facets(cells, Naming(figure.labels), rows=figure.rows, columns=figure.columns, rest=rest)
    plot = plot_of(grid, [drawn[facet.cells[0].index] for facet in grid.panels], **labels)
    caption = sentence(caption, definitions([value], study.experiment))
    return Content(plot, pd.concat(frames, ignore_index=True), caption)


def _overview(study: Study, figure: Figure, cells: Sequence[Cell]) -> Content:
    """Each cell's distance from the law; with no law, its mean, or that of its largest entry."""
    value, law, let = sample_and_law(figure, study.experiment)
    subject, names = _names(figure, value, law)
    if law is not None and figure.kind != "scree":
        name = figure.check
        if name is None or figure.law or figure.let:
            keys = {"value": value, "law": law, "let": let, "where": figure.where}
            name, check = "overview", Check.model_validate(keys)
            alone = study.experiment.model_copy(update={"checks": {name: check}})
            study = replace(study, given=checks.judge(study.data, alone))
        quantity = Quantity(check=name, summary="distance")
        label, found = f"Distance of {subject} from {names[0]}", points(study, quantity, cells)
    elif is_vector(value, study.vectors, cells[0]):
        quantity, label, found = Quantity(value), f"Mean of the largest entry of {subject}", {}
        for sample in cell_values(study.data, value, cells):
            mean = checks.estimate(np.fmax.reduce(sample.values, axis=1), failed=sample.failed)
            found[sample.cell.index] = CellEstimate.of(sample.cell, mean)
    else:
        quantity = Quantity(value)
        label, found = f"Mean of {subject}", points(study, quantity, cells)
    return overview(study, figure, cells, [(label, quantity, found)])
