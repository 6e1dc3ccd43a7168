"""One figure or table of a dataset, from Python."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from hdlss_sim.checks.judging.values import experiment_of
from hdlss_sim.errors import InputError, located, suggestion
from hdlss_sim.experiment.report_schema import Figure, Table
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.report.estimation import Study
from hdlss_sim.report.figures.defaults import all_figures
from hdlss_sim.report.tables.tabulation import table_of
from hdlss_sim.report.tables.typeset import Typeset
from hdlss_sim.report.validation import validate_display
from hdlss_sim.store.result import stored_experiment

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

Shown = TypeVar("Shown", Figure, Table)


def figure(
    data: xr.Dataset,
    name: str | None = None,
    ax: Axes | ArrayLike | None = None,
    *,
    style: str | Path | None = None,
    **keys: Any,
) -> matplotlib.figure.Figure:
    """The experiment's figure of this name, or the one that `keys` describe, as in the file.

    Args:
        data: what `run` or `load` returned.
        name: a figure of the experiment, or a check's own.
        ax: your own axes, or an array with one for each panel. The figure then keeps your
            settings, and is yours to lay out.
        style: a Matplotlib style or style file, in place of the experiment's.
        **keys: those of a `[figures.NAME]` table. With `name`, they change that figure.

    Returns:
        A Matplotlib figure at its printed size.

    >>> import hdlss_sim
    >>> study = {"seed": 1, "replications": 50, "model": {"kind": "covariance", "n": 10},
    ...          "sweep": {"d": [20, 40]}, "record": {"top": "eigenvalue(1)"}}
    >>> data = hdlss_sim.run(study, jobs=1)
    >>> len(figure(data, kind="histogram", value="top").axes)
    2
    """
    from hdlss_sim.report.figures.drawing.layout import on_sheet
    from hdlss_sim.report.figures.drawing.plot import on_axes
    from hdlss_sim.report.figures.drawing.style import style_settings
    from hdlss_sim.report.figures.kinds import content_of

    study = Study(data, experiment_of(data))
    declared = all_figures(study.experiment, study.vectors)
    asked = _asked(study, "figures", declared, name, keys)
    plot = content_of(study, asked).plot
    if ax is None:
        folder = stored_experiment(data).folder if style is None else Path()
        settings = style_settings(style or study.experiment.style, folder)
        return on_sheet(plot, settings, width=asked.width, inches_high=asked.height)
    axes = list(np.ravel(np.array(ax, dtype=object)))
    if len(axes) != len(plot.panels):
        raise InputError(
            f"the figure has {len(plot.panels)} panels, and {len(axes)} axes were given; "
            "pass one for each, or choose cells with 'where'"
        )
    on_axes(plot, axes)
    return axes[0].figure


def table(data: xr.Dataset, name: str | None = None, **keys: Any) -> Typeset:
    """The experiment's table of this name, or the one that `keys` describe, as in the file.

    Args:
        data: what `run` or `load` returned.
        name: a table of the experiment.
        **keys: those of a `[tables.NAME]` table. With `name`, they change that table.

    Returns:
        A table with `latex()`, `markdown()` and `html()`, and every digit in the DataFrame `frame`.

    >>> import hdlss_sim
    >>> study = {"seed": 1, "replications": 50, "model": {"kind": "covariance", "n": 10},
    ...          "sweep": {"d": [20, 40]}, "record": {"top": "eigenvalue(1)"}}
    >>> data = hdlss_sim.run(study, jobs=1)
    >>> table(data, value="top", spread="sd").frame["d"].tolist()
    [20.0, 40.0]
    """
    study = Study(data, experiment_of(data))
    return table_of(study, _asked(study, "tables", study.experiment.tables, name, keys))


def _asked(
    study: Study,
    section: str,
    declared: Mapping[str, Shown],
    name: str | None,
    keys: dict[str, Any],
) -> Shown:
    if name is not None and name not in declared:
        raise InputError(
            f"the experiment has no {section[:-1]} '{name}'. {suggestion(name, declared)}"
        )
    base = {} if name is None else declared[name].model_dump(exclude_unset=True)
    whole = study.experiment.to_dict() | {section: {name or "new": base | keys}}
    asked = getattr(Experiment.from_dict(whole), section)[name or "new"]
    with located(f"the {section[:-1]}"):
        validate_display(asked, study.experiment, study.vectors, study.defined)
    return asked
