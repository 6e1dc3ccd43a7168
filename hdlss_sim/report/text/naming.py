"""What swept names, formulas and cells are called in figures and tables."""

import ast
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from hdlss_sim.experiment.axes import Scalar
from hdlss_sim.experiment.check_schema import Check
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.formulas.evaluation import parse
from hdlss_sim.report.text.formulas import Typesetter
from hdlss_sim.report.text.markup import for_figure, literal, printed_width
from hdlss_sim.report.text.numerals import numeral

CASE_LABEL = "label"


@dataclass(frozen=True)
class Naming:
    """`labels` are the user's own, for a swept name, a recorded name or a whole formula."""

    labels: Mapping[str, str]

    def of(self, formula: str) -> str:
        """The user's label; else the name or formula as mathematics."""
        if formula in self.labels:
            return for_figure(self.labels[formula])
        return Typesetter(self.labels).label(formula)

    def in_prose(self, formula: str) -> str:
        """As `of`, but a name that is a word gets quotation marks, lest it be read as one."""
        label = self.of(formula)
        worded = (formula.isidentifier() or formula in self.labels) and not label.startswith("$")
        return f"“{label}”" if worded else label

    def _operand(self, formula: str, *, prose: bool = False) -> str:
        """A comparison or a conditional gets brackets, to part it from the words around it."""
        label = self.in_prose(formula) if prose else self.of(formula)
        loose = isinstance(parse(formula).tree, ast.Compare | ast.BoolOp | ast.IfExp)
        return f"[{label}]" if loose and formula not in self.labels else label

    def words(self, name: str) -> str:
        """The user's label for a name that is no formula, such as a check's; else the name."""
        return for_figure(self.labels.get(name, literal(name.replace("_", " "))))

    def statement(self, check: Check) -> str:
        """A check's claim, as a clause."""
        value, target = (
            self._operand(check.value, prose=True),
            self._operand(check.target, prose=True),
        )
        claim = {
            "law": f"{value} has the law {target}",
            "tends_to": f"{value} is within {self.of(check.within or '0')} of {target}",
            "at_most": f"the mean of {value} is at most {target}",
            "at_least": f"the mean of {value} is at least {target}",
        }.get(check.kind, f"the {check.kind} of {value} is {target}")
        where = f", where {self.of(check.where)}" if check.where else ""
        return claim + where + (f", as {self.of(check.as_)} grows" if check.as_ else "")

    def distance(self, check: Check) -> str:
        """What a check measures, for an axis."""
        within = self.of(check.within or "0")
        value, target = self._operand(check.value), self._operand(check.target)
        if printed_width(value) > 12:  # it would bury the axis; the caption has it
            value = "the value"
        return {
            "law": f"Distance of {value} from {target}",
            "tends_to": f"Share of {value} further than {within} from {target}",
            "at_most": f"Excess of the mean of {value} over {target}",
            "at_least": f"Shortfall of the mean of {value} from {target}",
        }.get(check.kind, f"Distance of the {check.kind} of {value} from {target}")

    def cell(self, cell: Cell, names: Iterable[str]) -> str:
        """Each name with its value. A case's label stands by itself."""
        return ", ".join(
            own_words(name, cell.shown(name)) or self._equation(cell, name) for name in names
        )

    def constants(self, cells: Sequence[Cell]) -> str:
        """The swept values that all of these cells share."""
        first = cells[0].swept
        same = [name for name in first if all(cell.swept[name] == first[name] for cell in cells)]
        return ", ".join(self._equation(cells[0], name) for name in same)

    def _equation(self, cell: Cell, name: str) -> str:
        value = cell.shown(name)
        return f"{self.of(name)} = {own_words(name, value) or numeral(value)}"


def own_words(name: str, value: Scalar) -> str:
    """The label that the user gave a case; nothing for any other swept value."""
    return for_figure(value) if name == CASE_LABEL and isinstance(value, str) else ""


def sentence(*parts: object) -> str:
    """Join the parts that are neither empty nor false, each ending in a full stop."""
    return " ".join(f"{part}{'' if str(part)[-1] in '.?!' else '.'}" for part in parts if part)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Sequence[str], comma: str = ", ") -> str:
    """The items as "a, b and c", or with another comma as "a; b; and c"."""
    last = " and " if comma == ", " else f"{comma}and "
    return last.join(filter(None, [comma.join(items[:-1]), *items[-1:]]))


def capital(words: str) -> str:
    return words if words.startswith("p-value") else words[:1].upper() + words[1:]
