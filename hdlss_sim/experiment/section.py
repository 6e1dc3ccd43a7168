"""What every table of the experiment file shares: strictness, and the types of its fields."""

import keyword
import math
import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

from hdlss_sim.errors import InputError, printable, suggestion
from hdlss_sim.formulas.evaluation import parse


class Section(BaseModel):
    """A table of the file. Unknown keys are refused, and text is never read as a number."""

    model_config = ConfigDict(
        strict=True, frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _admit(cls, data: Any) -> Any:
        """Only an experiment stored by 0.1.0 can still hold a control character here."""
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data:
            if key not in known and key not in cls.model_fields:
                raise InputError(f"unknown key '{key}'. {suggestion(str(key), known)}")
        return {key: printable(it) if isinstance(it, str) else it for key, it in data.items()}


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _formula_text(value: Any) -> Any:
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        value = repr(value)
    if not isinstance(value, str):
        raise InputError("must be a number, or a formula in quotation marks")
    return parse(value).text


def checked_name(name: str) -> str:
    """A name that a formula can use and a netCDF file can hold."""
    if keyword.iskeyword(name):
        raise InputError(f"'{name}' is a reserved word; choose another name, such as '{name}_1'")
    plain = name.isidentifier() and name[0] != "_" and unicodedata.normalize("NFKC", name) == name
    if not plain or len(name) > 60:
        raise InputError(
            f"{name!r} cannot be a name; use up to 60 letters, digits and underscores, "
            "starting with a letter"
        )
    return name


Whole = Annotated[int, BeforeValidator(_whole)]
FormulaText = Annotated[str, BeforeValidator(_formula_text)]
Name = Annotated[str, AfterValidator(checked_name)]
