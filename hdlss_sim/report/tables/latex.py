"""A table in booktabs LaTeX, fitted to the text of an ordinary article."""

import re
from collections.abc import Sequence
from dataclasses import replace

from hdlss_sim.report.tables.columns import PADDING, Column, body, parts, spans
from hdlss_sim.report.text.markup import for_latex, lines_of, printed_width

_LINES_ON_A_PAGE = 42
_NORMAL_EMS, _SMALL_EMS = 34.5, 41.5  # in the 345 points of a 10-point article
_NEVER_SPLIT = 8  # columns of values
_ESTIMATE = re.compile(r"(\S+) ([(\[].*[)\]])(\$.*\$)?([†‡]*)")


def latex_table(columns: Sequence[Column], stubs: int, *, title: str, note: str, label: str) -> str:
    """A float, or a longtable if it is too long for a page.

    A wide table is set smaller, then with errors under their estimates, and only then in parts.
    """
    small = sum(it.width + 1.2 for it in columns) > _NORMAL_EMS
    whole = len(columns) - stubs <= _NEVER_SPLIT
    tall = [_stacked(it, split=place >= stubs) for place, it in enumerate(columns)]
    wide, still_wide = (len(parts(it, stubs, _SMALL_EMS)) > 1 for it in (columns, tall))
    if stacked := wide and (whole or not still_wide):
        columns = tall
    runs = [columns] if whole else parts(columns, stubs, _SMALL_EMS)
    caption = rf"\caption{{{for_latex(title)}}}" + (rf"\label{{tab:{label}}}" if label else "")
    size = r"\footnotesize\setlength{\tabcolsep}{3pt}" if small else ""
    size = r"\scriptsize\setlength{\tabcolsep}{2pt}" if stacked and still_wide else size
    below = rf"\par\smallskip{{\footnotesize\raggedright {for_latex(note)}\par}}" if note else ""
    if (len(columns[0].entries) + 3 + len(spans(columns))) * len(runs) <= _LINES_ON_A_PAGE:
        # The box centres a table that is still too wide, so that it uses both margins.
        tabulars = [
            f"\\makebox[\\linewidth]{{{_part(it, 'tabular', small, stacked)}}}" for it in runs
        ]
        lines = [r"% Needs \usepackage{booktabs}", r"\begin{table}[htbp]", r"\centering", caption]
        lines += [size, r"\smallskip", "\n\\par\\medskip\n".join(tabulars), below, r"\end{table}"]
    else:
        first, *later = runs
        lines = [r"% Needs \usepackage{booktabs,longtable}", r"\begingroup", size]
        lines += [_part(first, "longtable", small, stacked, caption + r" \\")]
        for run in later:
            lines += [r"\addtocounter{table}{-1}", _part(run, "longtable", small, stacked)]
        lines += [below, r"\endgroup"]
    return "\n".join(filter(None, lines)) + "\n"


def _stacked(column: Column, *, split: bool) -> Column:
    """Two lines for each entry: the estimate, then its error. A power of ten belongs to both."""
    entries = []
    for entry in column.entries:
        match = _ESTIMATE.fullmatch(entry) if split else None
        estimate, error, power, dagger = match.groups("") if match else (entry, "", "", "")
        entries += [estimate + power + dagger, error + power]
    return replace(column, entries=entries)


def _part(
    columns: Sequence[Column], environment: str, small: bool, stacked: bool, caption: str = ""
) -> str:
    widths = [it.width + PADDING for it in columns]
    spare = max((_SMALL_EMS if small else _NORMAL_EMS - len(columns) / 2) - sum(widths), 0)
    wanted = [max(printed_width(it.headings[-1]) - it.width, 0) for it in columns]
    share = min(spare / (sum(wanted) or 1), 1)
    widths = [width + share * more for width, more in zip(widths, wanted, strict=True)]

    def heading(text: str, start: int, stop: int, side: str) -> str:
        lines = lines_of(text, sum(widths[start:stop]) - PADDING + 0.01)
        stack = r" \\ ".join(map(for_latex, lines))
        return (
            rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stack}\end{{tabular}}"
            if lines[1:]
            else stack
        )

    head = [r"\toprule"]
    for row in spans(columns):
        shared = (
            rf"\multicolumn{{{it.stop - it.start}}}{{c}}{{{heading(*it, 'c')}}}" for it in row
        )
        rules = (rf"\cmidrule(lr){{{it.start + 1}-{it.stop}}}" for it in row if it.text)
        head += [" & ".join(shared) + r" \\", " ".join(rules)]
    sides = "".join("l" if it.is_text else "c" if stacked else "r" for it in columns)
    own = (heading(it.headings[-1], k, k + 1, sides[k]) for k, it in enumerate(columns))
    # The empty group stops a leading parenthesis from being read as an option of the rule above.
    head += ["{}" + " & ".join(own) + r" \\", r"\midrule"]
    if environment == "longtable":
        head = [*filter(None, [caption]), *head, r"\endfirsthead", *head, r"\endhead"]
    ends = (r" \\*", r" \\[2pt]") if stacked else (r" \\", r" \\")
    rows = [" & ".join(map(for_latex, it)) + ends[k % 2] for k, it in enumerate(body(columns))]
    begin = rf"\begin{{{environment}}}{{@{{}}{sides}@{{}}}}"
    return "\n".join([begin, *head, *rows, r"\bottomrule", rf"\end{{{environment}}}"])
