"""The `[figures.*]` and `[tables.*]` sections of the experiment file."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from hdlss_sim.errors import InputError, suggestion
from hdlss_sim.experiment.section import FormulaText, Name, Section, Whole


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple) else [value]


def _entries(value: Any) -> Any:
    return [it if isinstance(it, dict | Item) else {"value": it} for it in _listed(value)]


def _labelled(value: Any) -> Any:
    return value if isinstance(value, dict) else {"theory": value}


Label = Annotated[str, Field(max_length=300)]
Caption = Annotated[str, Field(max_length=3000)]
Names = Annotated[list[str], BeforeValidator(_listed)]
Probability = Annotated[float, Field(gt=0, lt=1)]
Scale = Literal["linear", "log"]
Limits = Annotated[list[float], Field(min_length=2, max_length=2)]
Formulas = Annotated[dict[Label, FormulaText], Field(max_length=20)]
References = Annotated[dict[Label, FormulaText], BeforeValidator(_labelled)]


class Summarised(Section):
    """What to compute in a cell: a summary of a formula, or the distance that a check found."""

    value: FormulaText | None = None
    check: str | None = None
    summary: Names = []
    target: FormulaText | None = None
    level: Probability | None = None
    probability: Probability | None = None
    null: FormulaText | None = None
    rejects: Literal["large", "small"] | None = None
    spread: Literal["se", "sd"] | None = None
    label: Label | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.value is not None and self.check is not None:
            raise InputError("give 'value' or 'check', not both")
        return self


class Item(Summarised):
    """One item of `values`: a line of a figure, or a column of a table."""

    digits: Whole | None = Field(default=None, ge=0, le=15)
    reference: References = {}
    law: FormulaText | None = None

    @model_validator(mode="after")
    def _some_source(self) -> Self:
        if self.value is None and self.check is None:
            raise InputError("give 'value' (a formula) or 'check' (the name of a check)")
        return self


class Display(Summarised):
    """What figures and tables share."""

    values: Annotated[list[Item], BeforeValidator(_entries)] = Field(default=[], max_length=40)
    where: FormulaText | None = None
    rows: Names = []
    columns: Names = []
    title: Label = ""
    caption: Caption = ""
    labels: dict[str, Label] = {}
    reach: float | None = None
    along: str | None = None

    @property
    def default_summary(self) -> str:
        """That of a value for which no `summary` is given."""
        return "mean"

    @model_validator(mode="after")
    def _something_to_show(self) -> Self:
        if bool(self.values) == (self.value is not None or self.check is not None):
            raise InputError("give exactly one of 'check', 'value' and 'values'")
        if self.along is not None and self.reach is None:
            raise InputError("'along' needs 'reach': the level to be reached, as in reach = 0.8")
        return self


class Table(Display):
    digits: Whole | None = Field(default=None, ge=0, le=15)

    @model_validator(mode="after")
    def _keys_fit_a_table(self) -> Self:
        if self.reach is not None and self.along is None:
            raise InputError("""in a table 'reach' needs 'along', as in along = "n\"""")
        if any(item.law for item in self.values):
            raise InputError("an item of a table has no key 'law'; remove it")
        return self


_SUMMARY_KEYS = {"summary", "target", "level", "probability", "null", "rejects", "reach", "along"}
_LAW_KEYS = {"law", "let", "law_label", "compare", "compare_label", "marks"}
_OVERLAY_KEYS = {"values", "lines", "marks"}
_BOX_KEYS = _OVERLAY_KEYS | {"x", "yscale", "reference"}
_CURVE_KEYS = _SUMMARY_KEYS | _BOX_KEYS | {"xscale", "xmarks", "join", "spread"}
KEYS_OF_KIND = {
    "qq": _LAW_KEYS | {"envelope", "band", "detrend"},
    "histogram": _LAW_KEYS | _OVERLAY_KEYS | {"bins"},
    "spectrum": _LAW_KEYS | _OVERLAY_KEYS | {"bins"},
    "ecdf": _LAW_KEYS | _OVERLAY_KEYS | {"xscale"},
    "box": _BOX_KEYS,
    "scatter": _OVERLAY_KEYS | {"xscale", "yscale", "xmarks", "reference"},
    "scree": {"count", "threshold", "level", "yscale", "marks"},
    "convergence": _CURVE_KEYS | {"rate"},
    "curve": _CURVE_KEYS | {"detrend"},
    "power": _CURVE_KEYS,
    "phase": _SUMMARY_KEYS | {"x", "y", "xscale", "yscale", "boundaries", "zlim"},
}


class Figure(Display):
    kind: str
    width: Literal["single", "medium", "double"] | float | None = None
    height: float | None = Field(default=None, ge=1, le=20)
    formats: Annotated[list[Literal["pdf", "png", "svg"]], BeforeValidator(_listed)] = []
    xlabel: Label | None = None
    ylabel: Label | None = None
    xlim: Limits | None = None
    ylim: Limits | None = None

    law: FormulaText | None = None
    let: dict[Name, FormulaText] = {}
    law_label: Label | None = None
    compare: FormulaText | None = None
    compare_label: Label | None = None
    envelope: Whole = Field(default=100, ge=0, le=1000)
    band: float = Field(default=0.95, ge=0, lt=1)
    detrend: bool = False
    bins: Whole | None = Field(default=None, ge=1, le=2000)
    count: Whole = Field(default=20, ge=1, le=2000)
    threshold: FormulaText | None = None

    x: str | None = None
    y: str | None = None
    lines: Names = []
    xscale: Scale | None = None
    yscale: Scale | None = None
    reference: References = {}
    marks: Formulas = {}
    xmarks: Formulas = {}
    join: bool | None = None
    rate: bool = True
    boundaries: dict[Label, FormulaText] = {}
    zlim: Limits | None = None

    @property
    def default_summary(self) -> str:
        return "rejection_rate" if self.kind == "power" else "mean"

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str) -> str:
        if kind not in KEYS_OF_KIND:
            raise InputError(f"unknown kind '{kind}'. {suggestion(kind, KEYS_OF_KIND)}")
        return kind

    @field_validator("width", mode="before")
    @classmethod
    def _known_width(cls, width: Any) -> Any:
        inches = type(width) in (int, float) and 2 <= width <= 20
        if not inches and width not in ("single", "medium", "double", None):
            raise InputError('must be "single", "medium", "double", or from 2 to 20 inches')
        return width

    @field_validator("envelope", "band", mode="before")
    @classmethod
    def _switch(cls, value: Any, info: Any) -> Any:
        if isinstance(value, bool):
            return cls.model_fields[info.field_name].default * value
        return value

    @field_validator("xlim", "ylim", "zlim")
    @classmethod
    def _increasing(cls, limits: list[float] | None) -> list[float] | None:
        if limits and limits[0] >= limits[1]:
            raise InputError("give the lower limit first, as in [0, 1]")
        return limits

    @model_validator(mode="after")
    def _keys_fit_the_kind(self) -> Self:
        for key in sorted(self.model_fields_set - KEYS_OF_KIND[self.kind]):
            if kinds := [kind for kind, keys in KEYS_OF_KIND.items() if key in keys]:
                raise InputError(
                    f"a '{self.kind}' figure has no key '{key}'; remove it, or choose one of the "
                    f"kinds that have it: {', '.join(kinds)}"
                )
        for key in sorted({key for item in self.values for key in item.model_fields_set}):
            if key not in KEYS_OF_KIND[self.kind] | {"value", "check", "label", "digits"}:
                raise InputError(f"an item of a '{self.kind}' figure has no key '{key}'; remove it")
        if self.kind == "scatter" and any(item.reference for item in self.values):
            raise InputError("a scatter plot's 'reference' belongs to the figure, not to an item")
        if self.kind == "scatter" and len(self.values) != 2:
            raise InputError("""a scatter plot needs two 'values', as in values = ["a", "b"]""")
        return self
