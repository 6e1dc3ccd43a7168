"""A table in booktabs LaTeX, fitted to the text of an ordinary article."""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hdlss_sim.report.tables.columns import Column, body, spans
from hdlss_sim.report.text.markup import for_latex, for_plain

_LINES_ON_A_PAGE = 42
_TEXT_WIDTH = 345.0  # points, in the article class at 10 points
# Of Computer Modern: the em of each size in points, and the width of characters in ems.
_EMS = {"": 10.0, r"\small": 9.25, r"\footnotesize": 8.5, r"\scriptsize": 7.97}
_WIDTHS = {
    character: width
    for characters, width in (
        ("^", 0.0), ("\u2009", 0.17), (".,:;[]il", 0.28), (" -fj", 0.34),
        ("()rst", 0.39), ("cez†", 0.45), ("0123456789/_ago", 0.5), ("bdhknpquvxy", 0.56),
        ("mMW%", 0.92),
    )
    for character in characters
}  # fmt: skip
_OTHER_WIDTH = 0.78
_ESTIMATE = re.compile(r"(\S+) ([(\[].*[)\]])(\$.*\$)?(†?)")


@dataclass(frozen=True)
class _Setting:
    """`padding` is the points either side of a column. `stacked` puts errors under estimates."""

    size: str
    padding: int
    stacked: bool = False

    def lines(self, columns: Sequence[Column], stubs: int) -> list[list[Sequence[str]]]:
        """The one line of each row, or its two."""
        if not self.stacked:
            return [[row] for row in body(columns)]
        return [
            [*zip(*((it, "") for it in row[:stubs]), *map(_stack, row[stubs:]), strict=True)]
            for row in body(columns)
        ]

    def fits(self, columns: Sequence[Column], stubs: int) -> bool:
        def width(label: str) -> float:
            printed = re.sub(r"\^\((.*?)\)", r"\1", for_plain(label)).replace(" × ", "×")
            ems = sum(_WIDTHS.get(character, _OTHER_WIDTH) for character in printed)
            return ems * _EMS[self.size] + 2 * self.padding

        lines = [[it.headings[-1] for it in columns], *itertools.chain(*self.lines(columns, stubs))]
        widths = [max(map(width, labels)) for labels in zip(*lines, strict=True)]
        for heading, start, stop in itertools.chain(*reversed(spans(columns))):
            widths[stop - 1] += max(0, width(heading) - sum(widths[start:stop]))
        return sum(widths) - 2 * self.padding <= _TEXT_WIDTH


_PREFERRED = (
    _Setting("", 6), _Setting(r"\small", 4), _Setting(r"\footnotesize", 3),
    _Setting("", 6, True), _Setting(r"\small", 4, True), _Setting(r"\footnotesize", 3, True),
    _Setting(r"\scriptsize", 3), _Setting(r"\scriptsize", 3, True),
)  # fmt: skip
_IN_PARTS = _PREFERRED[2]


def latex_table(columns: Sequence[Column], stubs: int, *, title: str, note: str, label: str) -> str:
    """A float, or a longtable if it is too long for a page. A very wide one is set in parts."""
    whole = next((it for it in _PREFERRED if it.fits(columns, stubs)), None)
    setting, parts = (whole, [columns]) if whole else (_IN_PARTS, _parts(columns, stubs))
    caption = rf"\caption{{{for_latex(title or label)}}}" + rf"\label{{tab:{label}}}" * bool(label)
    size = rf"{setting.size}\setlength{{\tabcolsep}}{{{setting.padding}pt}}" * bool(setting.size)
    below = rf"\par\smallskip{{\footnotesize\raggedright {for_latex(note)}\par}}" * bool(note)
    height = len(columns[0].entries) * (2.2 if setting.stacked else 1) + 3 + len(spans(columns))
    if height * len(parts) <= _LINES_ON_A_PAGE:
        tabulars = [_part(part, stubs, setting, "tabular") for part in parts]
        lines = [r"% Needs \usepackage{booktabs}", r"\begin{table}[htbp]", r"\centering", caption]
        lines += [size, r"\smallskip", "\n\\par\\medskip\n".join(tabulars), below, r"\end{table}"]
    else:
        lines = [r"% Needs \usepackage{booktabs,longtable}", r"\begingroup", size]
        lines += [_part(parts[0], stubs, setting, "longtable", caption + r" \\")]
        for part in parts[1:]:
            lines += [r"\addtocounter{table}{-1}", _part(part, stubs, setting, "longtable")]
        lines += [below, r"\endgroup"]
    return "\n".join(filter(None, lines)) + "\n"


def _stack(entry: str) -> tuple[str, str]:
    """An estimate, and its error or interval. A power of ten belongs to both."""
    if not (match := _ESTIMATE.fullmatch(entry)):
        return entry, ""
    estimate, error, power, dagger = match.groups("")
    return estimate + power + dagger, error + power


def _parts(columns: Sequence[Column], stubs: int) -> list[Sequence[Column]]:
    """The columns in runs that fit a page, each with the stubs; a group is kept whole if it can."""
    left = columns[:stubs]
    parts = [list(left)]
    for _, alike in itertools.groupby(columns[stubs:], lambda it: it.headings[:-1]):
        group = list(alike)
        for run in [group] if _IN_PARTS.fits([*left, *group], stubs) else [[it] for it in group]:
            if len(parts[-1]) > stubs and not _IN_PARTS.fits([*parts[-1], *run], stubs):
                parts.append(list(left))
            parts[-1] += run
    return [*parts]


def _part(
    columns: Sequence[Column], stubs: int, setting: _Setting, environment: str, caption: str = ""
) -> str:
    def line(labels: Iterable[str]) -> str:
        return " & ".join(map(for_latex, labels))

    head = [r"\toprule"]
    for row in spans(columns):
        shared = (
            rf"\multicolumn{{{stop - start}}}{{c}}{{{for_latex(heading)}}}"
            for heading, start, stop in row
        )
        rules = (rf"\cmidrule(lr){{{it.start + 1}-{it.stop}}}" for it in row if it.heading)
        head += [" & ".join(shared) + r" \\", " ".join(rules)]
    # The empty group stops a leading parenthesis from being read as an option of the rule above.
    head += ["{}" + line(it.headings[-1] for it in columns) + r" \\", r"\midrule"]
    if environment == "longtable":
        head = [*filter(None, [caption]), *head, r"\endfirsthead", *head, r"\endhead"]
    end = r" \\[2pt]" if setting.stacked else r" \\"
    rows = [" \\\\*\n".join(map(line, it)) + end for it in setting.lines(columns, stubs)]
    sides = "".join(
        "l" if it.is_text else "c" if setting.stacked and place >= stubs else "r"
        for place, it in enumerate(columns)
    )
    begin = rf"\begin{{{environment}}}{{@{{}}{sides}@{{}}}}"
    return "\n".join([begin, *head, *rows, r"\bottomrule", rf"\end{{{environment}}}"])
