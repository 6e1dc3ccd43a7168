"""The `[checks.*]` sections of the experiment file."""

from typing import Literal, Self

from pydantic import Field, model_validator

from hdlss_sim.errors import InputError
from hdlss_sim.experiment.section import FormulaText, Name, Section

Verdict = Literal["consistent", "undecided", "rejected"]
Role = Literal["printed", "corrected", "control"]
KINDS = ("law", "tends_to", "mean", "median", "at_most", "at_least")


class Check(Section):
    """One claim about `value`. `claim` says it in words, and `source` where it is printed.

    `role` says whether it is a statement as printed, its correction, or a control that tries the
    check itself. `description` explains the check to a reader of the report.
    """

    value: FormulaText
    law: FormulaText | None = None
    let: dict[Name, FormulaText] = Field({}, max_length=50)
    tends_to: FormulaText | None = None
    within: FormulaText | None = None
    mean: FormulaText | None = None
    median: FormulaText | None = None
    at_most: FormulaText | None = None
    at_least: FormulaText | None = None
    tolerance: FormulaText | None = None
    resolution: FormulaText | None = None
    slowest: FormulaText | None = None
    where: FormulaText | None = None
    as_: str | None = Field(None, alias="as")
    level: float = Field(0.001, gt=0, lt=1)
    expect: Verdict = "consistent"
    claim: str = ""
    source: str = ""
    description: str = ""
    role: Role | None = None

    @property
    def kind(self) -> str:
        """The key that makes the claim: one of KINDS."""
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    @property
    def target(self) -> str:
        """The formula under that key."""
        return getattr(self, self.kind)

    @property
    def slowest_rate(self) -> str:
        """The formula of `slowest` for a limit, or of its default."""
        return self.slowest or f"1 / sqrt(log({self.as_}))"

    @property
    def statement(self) -> str:
        """The claim in symbols, on one line."""
        text = {
            "law": f"{self.value} has the law {self.law}",
            "tends_to": f"{self.value} is within {self.within} of {self.tends_to}",
            "mean": f"the mean of {self.value} is {self.mean}",
            "median": f"the median of {self.value} is {self.median}",
            "at_most": f"the mean of {self.value} is at most {self.at_most}",
            "at_least": f"the mean of {self.value} is at least {self.at_least}",
        }[self.kind]
        named = "".join(f", with {name} = {law}" for name, law in self.let.items())
        where = f", where {self.where}" if self.where else ""
        return text + named + where + (f", as {self.as_} grows" if self.as_ else "")

    @model_validator(mode="before")
    @classmethod
    def _spelt_as(cls, data: object) -> object:
        if isinstance(data, dict) and "as_" in data:
            raise InputError("unknown key 'as_'. Did you mean 'as'?")
        return data

    @model_validator(mode="after")
    def _one_claim(self) -> Self:
        given = [kind for kind in KINDS if getattr(self, kind) is not None]
        if not given:
            raise InputError(f"this check makes no claim; give one of {', '.join(KINDS)}")
        if len(given) > 1:
            raise InputError(
                f"a check makes one claim, but this has {' and '.join(given)}; "
                "give each its own check"
            )
        if self.tends_to is not None and self.within is None:
            raise InputError("'tends_to' needs 'within': how near counts, as in within = 0.05")
        if self.within is not None and self.tends_to is None:
            raise InputError("'within' goes with 'tends_to' only; here write 'tolerance'")
        if self.slowest is not None and self.as_ is None:
            raise InputError("'slowest' is the rate of a limit, so it needs 'as'; add it")
        if self.let and self.law is None:
            raise InputError("'let' names the random variables of a 'law'; remove it")
        return self
