"""A finished table, written as booktabs LaTeX, Markdown or HTML."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from hdlss_sim.report.tables.columns import Column, body, parts, spans
from hdlss_sim.report.tables.latex import latex_table
from hdlss_sim.report.text.markup import for_markdown, for_page

if TYPE_CHECKING:
    import pandas as pd

_EMS_ON_PAPER = 52  # of A4 or US letter, in the widest common sans-serif font


@dataclass(frozen=True)
class Typeset:
    """A table of labels. Its first `stubs` columns name the rows; `frame` has every digit."""

    columns: list[Column]
    stubs: int
    title: str
    note: str
    frame: pd.DataFrame = field(repr=False)

    def markdown(self) -> str:
        lines = markdown_rows(
            [", ".join(it.headings) for it in self.columns],
            body(self.columns),
            ["---" if it.is_text else "---:" for it in self.columns],
        )
        title = self.title.strip() and f"**{for_markdown(self.title.strip())}**"
        return "\n\n".join(filter(None, [title, lines, for_markdown(self.note)])) + "\n"

    def html(self) -> str:
        # On a narrow screen the stubs stay in view, which needs their widths to be known.
        widths = [1.15 * it.width + 0.7 for it in self.columns[: self.stubs]]
        widths = [min(it, max(3, 13 * it / sum(widths))) for it in widths]
        pins = [
            f' style="--left:{sum(widths[:k]):.1f}rem;--wide:{it:.1f}rem"'
            for k, it in enumerate(widths)
        ]
        openings = [
            f' class="stub{" text" * it.is_text}"{pins[k]}'
            if k < self.stubs
            else " class=text" * it.is_text
            for k, it in enumerate(self.columns)
        ]

        def row(tag: str, labels: Iterable[str]) -> str:
            pairs = zip(openings, labels, strict=True)
            return "".join(f"<{tag}{opening}>{for_page(label)}</{tag}>" for opening, label in pairs)

        above = [
            "".join(
                f'<th colspan="{stop - start}"{" class=group" * bool(it)}>{for_page(it)}</th>'
                for it, start, stop in shared
            )
            for shared in spans(self.columns)
        ]
        own = row("th", (it.headings[-1] for it in self.columns))
        head = "".join(f"<tr>{it}</tr>" for it in (*above, own))
        rows = "\n".join(f"<tr>{row('td', it)}</tr>" for it in body(self.columns))
        return f'<table class="numbers"><thead>{head}</thead>\n{rows}</table>'

    def for_print(self) -> list[Typeset]:
        """The table in as many parts as the width of a printed page asks for."""
        runs = parts(self.columns, self.stubs, _EMS_ON_PAPER)
        return [replace(self, columns=run) for run in runs]

    def latex(self, label: str = "") -> str:
        return latex_table(self.columns, self.stubs, title=self.title, note=self.note, label=label)

    def _repr_html_(self) -> str:
        return f"<p><b>{for_page(self.title)}</b></p>{self.html()}<p>{for_page(self.note)}</p>"


def markdown_rows(
    headings: Sequence[str], rows: Iterable[Sequence[str]], rules: Sequence[str]
) -> str:
    lines = [[for_markdown(label) for label in row] for row in (headings, *rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in (lines[0], rules, *lines[1:]))
