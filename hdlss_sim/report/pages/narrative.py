"""The methods paragraph: enough, in words, for a reader to repeat the simulation."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hdlss_sim.checks.results import CheckResult
from hdlss_sim.experiment.schema import Experiment, function_name
from hdlss_sim.models import MODELS
from hdlss_sim.report.pages.page import failure_rows
from hdlss_sim.report.text.markup import literal
from hdlss_sim.report.text.naming import Naming, counted, sentence
from hdlss_sim.report.text.numerals import numeral

if TYPE_CHECKING:
    import xarray as xr

_SAMPLERS = {
    "full": "the full sampler, which draws every entry of the data",
    "streamed": "the streamed sampler, which sums the Gram matrix of the data in chunks",
    "bartlett": "the Bartlett sampler, which replaces the noise by a triangular factor of its "
    "Gram matrix",
    "bidiagonal": "the bidiagonal sampler, which draws a bidiagonal matrix with the same "
    "distribution of eigenvalues",
}
_MOST_LISTED = 8


def methods_paragraph(
    data: xr.Dataset, experiment: Experiment, results: Mapping[str, CheckResult]
) -> str:
    cells = len(experiment.design.cells)
    models = {repr(cell.model) for cell in experiment.design.cells}
    used = Counter(name for name in data["sampler"].to_numpy().ravel().tolist() if name)
    samplers = [
        _SAMPLERS.get(name, f"the {name} sampler")
        + f" ({counted(count, 'cell')})" * (len(used) > 1)
        for name, count in used.items()
    ]
    records = [literal(f"{name} = {formula}") for name, formula in experiment.record.items()]
    failed = sum(entry["count"] for entry in failure_rows(data))
    versions = [f"{name} {it}" for name, it in json.loads(data.attrs["versions"]).items()]
    levels = [numeral(it) for it in sorted({result.check.level for result in results.values()})]
    return sentence(
        _model(experiment),
        _design(experiment),
        f"{'Each cell had' if cells > 1 else 'There were'} "
        f"{counted(experiment.replications, 'independent replication')}, "
        f"from seed {experiment.seed}",
        "Cells with the same model share their draws" * (len(models) < cells),
        f"Samples came from {_listed(samplers, '; ')}",
        "The recorded statistics have exactly the distribution that they have on the full data"
        * (set(used) != {"full"}),
        f"Each replication recorded {_listed(records, '; ')}",
        f"{counted(failed, 'value')} failed, and are left out of every summary" * bool(failed),
        f"The chance that a check finds any false disagreement is at most its level, "
        f"{' or '.join(levels)}" * bool(levels),
        f"The software was {_listed([literal(it) for it in versions])}",
    )


def _model(experiment: Experiment) -> str:
    kind, given = experiment.model["kind"], dict(experiment.model)
    if isinstance(kind, str) and kind in MODELS:
        summary = literal(MODELS[kind].summary.rstrip("."))
        named = f"the model {kind} ({summary})"
        defaults = {key: MODELS[kind].parameters[key].default for key in ("entries", "center")}
        given |= {
            k: v for k, v in defaults.items() if k not in {*given, *experiment.design.swept_names}
        }
    else:
        named = literal(
            f"the user's model {kind if isinstance(kind, str) else function_name(kind)}"
        )
    fixed = [f"{Naming({}).of(key)} = {_value(it)}" for key, it in given.items() if key != "kind"]
    return f"Data were drawn from {named}" + f", with {_listed(fixed)}" * bool(fixed)


def _design(experiment: Experiment) -> str:
    design, naming, axes = experiment.design, Naming({}), []
    for name, values in design.coordinates.items():
        label = naming.of(name)
        if name == "case":
            label = f"({', '.join(map(naming.of, design.cases))})"
            values = [list(case) for case in zip(*design.cases.values(), strict=True)]
        shown = [_value(value, "()") for value in values]
        if len(shown) > _MOST_LISTED:
            shown = [*shown[:3], "…", f"{shown[-1]} ({len(shown):,} values)"]
        axes.append(f"{label} = {', '.join(shown)}")
    where = experiment.sweep.get("where")
    kept = literal(f", keeping those where {where}") if where else ""
    crossed = "every combination of " * (len(axes) > 1)
    return (
        f"The design had {counted(len(design.cells), 'cell')}: {crossed}{_listed(axes, '; ')}{kept}"
        * bool(axes)
    )


def _value(value: Any, brackets: str = "[]") -> str:
    if isinstance(value, list | tuple):
        return brackets[0] + ", ".join(map(_value, value)) + brackets[1]
    return numeral(value if isinstance(value, int | float) else str(value))


def _listed(items: list[str], comma: str = ", ") -> str:
    last = f"{comma}and " if comma != ", " else " and "
    return last.join(filter(None, [comma.join(items[:-1]), *items[-1:]]))
