"""A finished table, written as booktabs LaTeX, Markdown or HTML."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from hdlss_sim.report.tables.columns import Column, body, spans
from hdlss_sim.report.tables.latex import latex_table
from hdlss_sim.report.text.markup import for_markdown, for_page

if TYPE_CHECKING:
    import pandas as pd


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
        def row(tag: str, labels: Iterable[str]) -> str:
            return "".join(
                f"<{tag}{' class=text' * column.is_text}>{for_page(label)}</{tag}>"
                for column, label in zip(self.columns, labels, strict=True)
            )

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

    def latex(self, label: str = "") -> str:
        return latex_table(self.columns, self.stubs, title=self.title, note=self.note, label=label)

    def _repr_html_(self) -> str:
        return f"<p><b>{for_page(self.title)}</b></p>{self.html()}<p>{for_page(self.note)}</p>"


def markdown_rows(
    headings: Sequence[str], rows: Iterable[Sequence[str]], rules: Sequence[str]
) -> str:
    lines = [[for_markdown(label) for label in row] for row in (headings, *rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in (lines[0], rules, *lines[1:]))
