"""The templates of the pages. Everything that they show is escaped."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from hdlss_sim.report.pages.verdicts import brief
from hdlss_sim.report.text.markup import for_page, for_plain

if TYPE_CHECKING:
    import xarray as xr


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hdlss_sim.report.pages"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "label": lambda label: Markup(for_page(label)),
        "plain": for_plain,
        "brief": brief,
    }
    return environment


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


def write_text(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="replace", newline="\n")
    return path


def failure_rows(data: xr.Dataset) -> list[dict[str, Any]]:
    return json.loads(data.attrs.get("failures", "[]"))
