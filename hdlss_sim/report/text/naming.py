"""What swept names, formulas and cells are called in figures and tables."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from hdlss_sim.experiment.axes import Scalar
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.formulas.evaluation import parse
from hdlss_sim.report.text.markup import for_figure, literal
from hdlss_sim.report.text.mathematics import GREEK
from hdlss_sim.report.text.numerals import numeral

CASE_LABEL = "label"
_LONGEST = 100


@dataclass(frozen=True)
class Naming:
    """`labels` are the user's own, for a swept name, a recorded name or a whole formula."""

    labels: Mapping[str, str]

    def of(self, name: str) -> str:
        """The user's label; else a symbol for a name such as d, alpha or d_x; else the text."""
        if name in self.labels:
            return for_figure(self.labels[name])
        match = re.fullmatch(r"([A-Za-z]+)(?:_([a-z]|\d+))?", name)
        if not match or (len(match[1]) > 1 and match[1] not in GREEK):
            return literal(name if len(name) <= _LONGEST else name[: _LONGEST - 1] + "…")
        letter = GREEK.get(match[1], match[1])
        return for_figure(f"${letter}_{{{match[2]}}}$" if match[2] else f"${letter}$")

    def cell(self, cell: Cell, names: Iterable[str]) -> str:
        """Each name with its value. A case's label stands by itself."""
        return ", ".join(
            own_words(name, cell.parameters[name]) or self._equation(cell, name) for name in names
        )

    def constants(self, cells: Sequence[Cell]) -> str:
        """The swept values that all of these cells share."""
        first = cells[0].swept
        same = [name for name in first if all(cell.swept[name] == first[name] for cell in cells)]
        return ", ".join(self._equation(cells[0], name) for name in same)

    def _equation(self, cell: Cell, name: str) -> str:
        value = cell.parameters[name]
        return f"{self.of(name)} = {own_words(name, value) or numeral(value)}"


def own_words(name: str, value: Scalar) -> str:
    """The label that the user gave a case; nothing for any other swept value."""
    return for_figure(value) if name == CASE_LABEL and isinstance(value, str) else ""


def sentence(*parts: str) -> str:
    """Join the parts that are not empty, each ending in a full stop."""
    return " ".join(part if part[-1] in ".?!" else f"{part}." for part in parts if part)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def definitions(formulas: Iterable[str | None], experiment: Experiment) -> str:
    """A sentence that says what the recorded names in these formulas are."""
    used = {name for formula in formulas if formula for name in parse(formula).names}
    said = [f"{name} = {it}" for name, it in experiment.record.items() if name in used]
    return literal(f"Here {'; '.join(said)}") if said else ""
