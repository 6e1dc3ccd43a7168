"""Numbers as labels: parameter values, ticks, and estimates rounded to what their errors allow."""

import math
from collections.abc import Sequence

from hdlss_sim.report.text.markup import literal

MISSING = "–"


def numeral(value: float | bool | str, digits: int = 12) -> str:
    """A value with no needless digits: 200, 0.4, $10^{6}$."""
    if isinstance(value, str):
        return literal(value)
    if isinstance(value, bool):
        return str(value).lower()
    if not math.isfinite(value):
        return {math.inf: "∞", -math.inf: "−∞"}.get(value, MISSING)
    value = float(f"{value:.{digits}g}") + 0.0
    if value == 0 or (1e-4 <= abs(value) < 1e5 and value != 1e4):
        return _signed(f"{value:.15g}")
    return min(_scientific(value), _signed(f"{value:.15g}"), key=_printed_length)


def p_value(value: float) -> str:
    return "< $10^{-16}$" if value < 1e-16 else numeral(value, 2)


def tick_numerals(values: Sequence[float], unit: int) -> list[str]:
    """Multiples of 10 ** `unit`, all with the same number of decimals."""
    largest = max(map(abs, values), default=0)
    if 1e-3 <= largest < 1e5:
        return [fixed(value, max(0, -unit)) for value in values]
    return [_scientific(round(value, -unit)) if value else "0" for value in values]


def decade_numerals(values: Sequence[float]) -> list[str]:
    """The ticks of a logarithmic axis: all plain, or all as powers of ten."""
    plain = all(9e-4 < value < 9e3 for value in values)
    return [numeral(it) if plain else _scientific(float(f"{it:.12g}")) for it in values]


def error_places(error: float) -> int:
    """The decimals to keep: one digit of the error, or two when it begins with 1 or 2."""
    leading, exponent = f"{error:.1e}".split("e")
    return -int(exponent) + (float(leading) < 3)


def with_error(estimate: float, error: float, places: int | None = None) -> str:
    """The text "estimate (error)", both cut at the same decimal place."""
    if not (math.isfinite(estimate) and math.isfinite(error) and error > 0):
        shown = fixed(estimate, places)
        return f"{shown} ({MISSING})" if math.isfinite(estimate) and error != 0 else shown
    size = max(abs(estimate), error)
    if places is None:
        places = error_places(max(error, size * 1e-14))
        if places < 0 or size < 1e-4:
            exponent = math.floor(math.log10(size))
            scale = 10.0**exponent
            both = with_error(estimate / scale, error / scale, places + exponent)
            return rf"{both}$\,\times\,10^{{{exponent}}}$" if exponent else both
    # An error is never shown as zero: it is rounded up to the last place.
    error = round(max(error, 10.0**-places), places)
    return (
        f"{fixed(estimate, places)} ({fixed(error, places) if error >= 1e-6 else numeral(error)})"
    )


def shared_places(errors: Sequence[float]) -> int | None:
    """Decimals at which each of a column's errors has one digit or two, if there are such."""
    if not errors:
        return None
    places = min(error_places(min(errors)), 1 - int(f"{max(errors):.1e}".split("e")[1]))
    return places if 0 <= places <= 6 and min(errors) >= 0.95 * 10.0**-places else None


def with_spread(mean: float, sd: float, places: int | None = None) -> str:
    """The text "mean (SD)". Unless `places` is given, the SD keeps two digits."""
    if not (math.isfinite(mean) and sd > 0):
        return f"{fixed(mean, places)} (0)" if sd == 0 else with_error(mean, sd, places)
    if places is None and 1e-4 <= sd < 1e5:
        places = max(1 - int(f"{sd:.1e}".split("e")[1]), 0)
    if places is None:
        return (
            f"{numeral(mean, max(2, 2 + int(math.log10(abs(mean) / sd or 1))))} ({numeral(sd, 2)})"
        )
    return f"{fixed(mean, places)} ({fixed(sd, places)})"


def with_interval(value: float, lower: float, upper: float, places: int | None = None) -> str:
    """The text "value [lower, upper]". The ends are rounded outwards.

    With no value and an open end, it is the bound alone, such as "> 400".
    """
    if math.isnan(value):
        open_above, open_below = upper == math.inf, lower == -math.inf
        if open_above == open_below:
            return MISSING
        return f"> {numeral(lower, 3)}" if open_above else f"< {numeral(upper, 3)}"
    if math.isnan(lower) or math.isnan(upper) or upper == lower:
        return fixed(value, places)
    if not math.isfinite(upper - lower):
        return f"{numeral(value, 3)} [{numeral(lower, 3)}, {numeral(upper, 3)}]"
    if places is None:
        places = error_places(max(upper - value, value - lower))
    unit = 10.0**-places
    ends = math.floor(lower / unit + 1e-9) * unit, math.ceil(upper / unit - 1e-9) * unit
    middle, low, high = (
        f"{given:.0f}" if given in (0, 1) else fixed(round(it, places), max(places, 0))
        for given, it in zip((value, lower, upper), (value, *ends), strict=True)
    )
    return f"{middle} [{low}, {high}]"


def aligned(values: Sequence[float | bool | str]) -> list[str]:
    """A column of parameter values, padded to the same decimals where all are plain numbers."""
    texts = [numeral(value) for value in values]
    places = max(len(text.partition(".")[2]) for text in texts)
    if places > 4 or any(
        not isinstance(v, float) or "$" in t for v, t in zip(values, texts, strict=True)
    ):
        return texts
    return [fixed(float(value), places) for value in values]


def fixed(value: float, places: int | None) -> str:
    """A number to `places` decimals, or else to six significant digits."""
    if places is None or not math.isfinite(value):
        return numeral(value, 6)
    return _signed(f"{round(value, places) + 0.0:.{places}f}")


def _signed(text: str) -> str:
    return text.replace("-", "−", text.startswith("-"))


def _scientific(value: float) -> str:
    mantissa, exponent = f"{value:.14e}".split("e")
    mantissa = mantissa.rstrip("0").rstrip(".")
    factor = {"1": "", "-1": "-"}.get(mantissa, rf"{mantissa}{{\times}}")
    return f"${factor}10^{{{int(exponent)}}}$"


def _printed_length(text: str) -> float:
    if "e" in text.replace("times", ""):
        return math.inf
    return len(text.replace(r"{\times}", "x").strip("$").replace("^{", "").replace("}", ""))
