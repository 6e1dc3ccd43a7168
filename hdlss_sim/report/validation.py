"""Refusing a faulty figure or table before any work starts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hdlss_sim.checks.estimates import SUMMARIES, require_options
from hdlss_sim.checks.judging.values import is_vector
from hdlss_sim.errors import InputError, located, suggestion
from hdlss_sim.experiment.report_schema import Display, Figure, Table
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.experiment.sweep import Cell, in_cell
from hdlss_sim.formulas.evaluation import evaluate, number
from hdlss_sim.report.arrangement import MOST_PANELS, groups, is_numeric, separating
from hdlss_sim.report.figures.defaults import (
    OF_A_SAMPLE,
    boundary,
    figure_quantities,
    file_name,
    law_in,
    sample_and_law,
    steady,
    x_name,
)
from hdlss_sim.report.quantities import CHECK_SUMMARIES, Quantity, cells_of, quantities

Vectors = Mapping[str, bool]
_USERS_OF = {
    "target": ("bias", "mse", "rmse"),
    "level": ("rejection_rate",),
    "probability": ("quantile",),
}


def validate(experiment: Experiment, outputs: Mapping[str, Any]) -> None:
    """`outputs` says of each recorded name whether it is a `vector`.

    Matplotlib is loaded only to read a `style`.
    """
    vectors = {name: output.vector for name, output in outputs.items()}
    with located(experiment.origin):
        require_file_names(experiment)
        for section in ("figures", "tables"):
            for name, display in getattr(experiment, section).items():
                with located(f"{section}.{name}"):
                    validate_display(display, experiment, vectors)
        if experiment.style is not None:
            from hdlss_sim.report.drawing.style import style_settings

            with located("style"):
                style_settings(experiment.style, experiment.folder)


def require_file_names(experiment: Experiment) -> None:
    """Each name can only ever be a file of its own in its own folder, on any system."""
    for section in ("figures", "tables"):
        seen: dict[str, str] = {}
        for name in getattr(experiment, section):
            if file_name(name) != name:
                raise InputError(
                    f"{section}: {name!r:.80} cannot name a file; use up to 60 letters, digits, "
                    f"underscores and hyphens, as in '{file_name(name)}', and put words in 'title'"
                )
            if (other := seen.setdefault(name.casefold(), name)) != name:
                raise InputError(
                    f"{section}: '{other}' and '{name}' differ only in case; rename one"
                )


def validate_display(display: Display, experiment: Experiment, vectors: Vectors) -> None:
    cells = cells_of(display, experiment)
    used: list[str] = []
    for key in ("rows", "columns", "lines", "x", "y"):
        given = getattr(display, key, None) or []
        for name in [given] if isinstance(given, str) else given:
            if name not in cells[0].parameters:
                known = cells[0].parameters
                raise InputError(f"{key}: '{name}' is not a parameter. {suggestion(name, known)}")
            if name in used:
                raise InputError(f"{key}: '{name}' is already used; give each name one place")
            used.append(name)
    if isinstance(display, Table):
        _quantities(display, quantities(display, of_check=CHECK_SUMMARIES), cells, vectors)
        return
    assert isinstance(display, Figure)
    if display.kind in OF_A_SAMPLE:
        _sample(display, experiment, cells, vectors)
        return
    found = figure_quantities(display, vectors)
    _quantities(display, found, cells, vectors)
    if any(quantity.summary == "verdict" for quantity in found):
        raise InputError("a verdict cannot be plotted; choose 'distance' or 'p_value'")
    claim = experiment.checks[display.check].kind if display.check and not display.summary else ""
    if display.detrend and claim not in ("mean", "at_most", "at_least"):
        raise InputError(
            "'detrend' needs a 'check' of a mean or a bound, and no 'summary'; otherwise write the "
            "difference as the 'value'"
        )
    if display.kind == "phase":
        _phase(display, found, cells)
    else:
        _axis(display, "x", x_name(display, experiment, cells), cells)
        for label, formula in display.reference.items():
            _numbers(f"reference.{label}", formula, cells)
    by_default = "log" if display.kind == "convergence" else None
    for name in "xy":
        limits = getattr(display, f"{name}lim")
        if limits and limits[0] <= 0 and (getattr(display, f"{name}scale") or by_default) == "log":
            raise InputError(
                f'{name}lim: a log scale needs positive limits; or set {name}scale = "linear"'
            )


def _quantities(
    display: Display, found: Sequence[Quantity], cells: Sequence[Cell], vectors: Vectors
) -> None:
    kinds = {bool(quantity.check) for quantity in found}
    for name in display.summary:
        if (name in CHECK_SUMMARIES) not in kinds:
            known = SUMMARIES if False in kinds else CHECK_SUMMARIES
            raise InputError(f"summary: '{name}' does not apply here. {suggestion(name, known)}")
    if display.values and display.label is not None:
        raise InputError("'label' goes with 'value'; give each item of 'values' its own")
    for option, users in _USERS_OF.items():
        if not any(it.summary in users for it in found if getattr(it, option) is not None) and any(
            getattr(it, option) is not None for it in (display, *display.values)
        ):
            raise InputError(
                f"'{option}' has no effect without summary = {' or '.join(map(repr, users))}"
            )
    for quantity in found:
        if quantity.value is None:
            if quantity.summary not in CHECK_SUMMARIES:
                hint = suggestion(quantity.summary, CHECK_SUMMARIES)
                raise InputError(f"a check has no summary '{quantity.summary}'. {hint}")
            continue
        require_options(quantity.summary, target=quantity.target, probability=quantity.probability)
        if is_vector(quantity.value, vectors, cells[0]):
            raise InputError(
                f"'{quantity.value}' is a vector; record one entry, as in eigenvalue(1)"
            )
        if quantity.is_exact(vectors):
            _numbers("value", quantity.value, cells)
        elif quantity.target is not None:
            _numbers("target", quantity.target, cells)


def _sample(
    figure: Figure, experiment: Experiment, cells: Sequence[Cell], vectors: Vectors
) -> None:
    value, law, let = sample_and_law(figure, experiment)
    vector = is_vector(value, vectors, cells[0])
    if figure.kind == "qq" and vector:
        raise InputError(
            f"a Q-Q band is for independent values; draw '{value}' by kind = \"spectrum\""
        )
    if figure.kind in ("scree", "spectrum") and not vector:
        raise InputError(
            f"'{value}' is one number, not a vector; record spectrum() and use its name"
        )
    if law is None and (figure.kind == "qq" or figure.compare):
        raise InputError("there is no law to draw against; give 'law', or a 'check' that has one")
    for key, formula in (("law", figure.law), ("compare", figure.compare)):
        for cell in cells if formula else ():
            with located(key + in_cell(cell.swept)):
                law_in(cell.parameters, str(formula), let, experiment)
    if figure.threshold is not None:
        _numbers("threshold", figure.threshold, cells)


def _phase(figure: Figure, found: Sequence[Quantity], cells: Sequence[Cell]) -> None:
    if figure.x is None or figure.y is None:
        raise InputError("a phase map needs 'x' and 'y', the names along its axes")
    if len(found) > 1:
        raise InputError("a phase map has one colour scale; give one summary")
    _axis(figure, "x", figure.x, cells)
    if figure.boundaries or figure.yscale or is_numeric(cells[0], figure.y):
        _axis(figure, "y", figure.y, cells)
    faceted = [*figure.rows, *figure.columns]
    panels = groups(cells, [*faceted, *separating(cells, [figure.x, figure.y, *faceted])])
    if len(panels) > MOST_PANELS:
        raise InputError(
            f"the other swept names would make {len(panels)} maps; choose up to {MOST_PANELS} "
            "with 'where'"
        )
    for label, formula in figure.boundaries.items():
        for own in panels.values():
            with located(f"boundaries.{label}"):
                axes = dict.fromkeys([figure.x, figure.y], np.empty(0))
                evaluate(boundary(formula), steady(own) | axes)


def _axis(figure: Figure, key: str, name: str | None, cells: Sequence[Cell]) -> None:
    if name is None:
        return
    if not is_numeric(cells[0], name):
        raise InputError(f"{key}: '{name}' is not a number; put it in 'rows' or 'columns' instead")
    least = min(float(cell.parameters[name]) for cell in cells)
    if getattr(figure, f"{key}scale") == "log" and least <= 0:
        raise InputError(f"{key}scale: a log scale needs positive values of '{name}'")


def _numbers(key: str, formula: str, cells: Sequence[Cell]) -> None:
    for cell in cells:
        try:
            number(formula, cell.parameters)
        except InputError as error:
            raise InputError(f"{key}: {error}{in_cell(cell.swept)}") from None
