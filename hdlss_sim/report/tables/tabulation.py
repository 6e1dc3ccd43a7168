"""Tables of estimates, each rounded to the digits that its Monte Carlo error supports."""

import math
import re
from collections.abc import Sequence

from hdlss_sim.errors import InputError
from hdlss_sim.experiment.report_schema import Table
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.report.arrangement import key, levels, nested, separating
from hdlss_sim.report.estimation import (
    CellEstimate,
    Index,
    Study,
    failures,
    heavy_tails,
    numbers,
    points,
)
from hdlss_sim.report.quantities import (
    CHECK_SUMMARIES,
    Quantity,
    axis_label,
    beside_errors,
    headings,
    placed_cells,
    quantities,
    settings,
    settled,
)
from hdlss_sim.report.tables.columns import Column, stub
from hdlss_sim.report.tables.typeset import Typeset
from hdlss_sim.report.text.captions import remarks
from hdlss_sim.report.text.markup import for_figure, for_plain
from hdlss_sim.report.text.naming import (
    CASE_LABEL,
    Naming,
    capital,
    counted,
    listed,
    sentence,
)
from hdlss_sim.report.text.numerals import (
    MISSING,
    fixed,
    numeral,
    p_value,
    shared_places,
    with_error,
    with_interval,
    with_spread,
)


def table_of(study: Study, table: Table) -> Typeset:
    """Swept names that are needed to tell cells apart, and were not asked for, join the rows."""
    cells, naming = placed_cells(table, study.experiment), Naming(table.labels)
    asked = settled(quantities(table, study.experiment, of_check=CHECK_SUMMARIES), study.vectors)
    found, names, whole_names = [], [], []
    for quantity, name in zip(asked, headings(asked, naming, study.vectors), strict=True):
        found += [quantity, *(Quantity(it, digits=quantity.digits) for _, it in quantity.reference)]
        names += [name, *(capital(for_figure(label)) for label, _ in quantity.reference)]
        whole_names += [name, *(f"{name}: {for_figure(it)}" for it, _ in quantity.reference)]
    rows = [*table.rows, *separating(cells, [*table.rows, *table.columns])]
    down, across = nested(cells, rows), nested(cells, table.columns)

    measured = [points(study, quantity, cells) for quantity in found]
    shown = [_shown(study, *pair) for pair in zip(found, measured, strict=True)]
    for place, quantity in enumerate(found):  # theory has the decimals of the estimate beside it
        for after in range(place + 1, place + 1 + len(quantity.reference)):
            for index, point in measured[after].items():
                decimals = re.match(r"−?\d+\.(\d+) [^$]*$", shown[place].get(index, ""))
                if decimals:
                    shown[after][index] = fixed(point.estimate, len(decimals[1]))

    def column(place: int, own: Sequence[Cell], *heads: str) -> Column:
        by_row = {key(cell, rows): shown[place].get(cell.index, "") for cell in own}
        return Column(heads, [by_row.get(values, "") for values in down])

    def same_across(place: int) -> bool:
        own = measured[place]
        values = [{own[c.index].estimate for c in row if c.index in own} for row in down.values()]
        return len(down) < len(cells) and all(len(row) == 1 for row in values)

    # An exact value that is the same right across its row, such as a nominal level, stands once.
    free = [place for place, it in enumerate(found) if it in asked or len(asked) == 1]
    once = [
        place
        for place, quantity in enumerate(found)
        if len(across) == 1
        or (place in free and study.is_constant(quantity) and same_across(place))
    ]
    spread = [place for place in range(len(found)) if place not in once]
    columns = [stub(name, [it[place] for it in down], naming) for place, name in enumerate(rows)]
    columns += [column(place, cells, names[place]) for place in once]
    runs = levels(cells, table.columns)
    for own in across.values():
        labels = [naming.cell(own[0], run) for run in runs]
        for place in spread:
            heads = (names[place], *labels) if len(spread) == 1 else (*labels, names[place])
            columns.append(column(place, own, *heads))

    named = [
        (name, point)
        for name, it in zip(whole_names, measured, strict=True)
        for point in it.values()
    ]
    if not named:
        raise InputError("its value is undefined in every cell that was chosen; loosen 'where'")
    texts = [text for it in shown for text in it.values()]
    simulated = [it for it in found if it.value and not study.is_constant(it)]
    unnamed = not any(it.measure().lower() in " ".join(names).lower() for it in simulated)
    measures = {it.measure() for it in simulated}
    with_sd = [
        name for name, it in zip(names, found, strict=True) if it in simulated and it.spread == "sd"
    ]
    errors = "Monte Carlo standard errors"
    if with_sd:
        others = (
            ""
            if len(with_sd) == len(simulated)
            else f" under {listed(with_sd)}, and elsewhere {errors}"
        )
        errors = f"standard deviations{others}"
    count = counted(study.experiment.replications, "replication")
    subject = axis_label(asked, naming, study.experiment, study.vectors)
    note = sentence(
        for_figure(table.caption),
        table.along and f"Each entry is the {subject}, interpolated within the sweep",
        any("(" in text for text in texts) and f"Entries in parentheses are {errors}, from {count}",
        len(measures) == 1
        and unnamed
        and not table.along
        and f"Each estimate is {'an' if min(measures).isupper() else 'a'} {min(measures)}",
        settings(asked, naming),
        any("[" in text for text in texts) and "Square brackets hold 95% intervals",
        (lost := failures(named)) and f"† {lost}",
        (heavy := heavy_tails(named)) and f"‡ {heavy}",
        any("" in it.entries for it in columns)
        and "An entry is blank where there is no such cell, or the value is undefined",
        remarks(study.data, study.experiment, table, cells),
    )
    if asked[1:] and not table.along:
        subjects = listed([*{it.subject(naming): None for it in asked}])
        kinds = {it.measure(): None for it in asked if not it.is_exact(study.vectors)}
        subject = f"{listed([*kinds]) or 'values'} of {subjects}"
        if exact := beside_errors(asked, study.vectors):
            rest, apart = (
                listed([*{it.subject(naming): None for it in asked if (it in exact) == side}])
                for side in (False, True)
            )
            subject = f"{listed([*kinds])} of {rest}, beside the value of {apart}"
    by = listed([naming.of(name) for name in (*rows, *table.columns) if name != CASE_LABEL])
    frame = numbers(named, rounded=[for_plain(text) for text in texts])
    return Typeset(
        columns, len(rows), table.title or capital(subject) + (by and f", by {by}"), note, frame
    )


def _shown(study: Study, quantity: Quantity, found: dict[Index, CellEstimate]) -> dict[Index, str]:
    if quantity.summary == "verdict":
        series = study.results[str(quantity.check)].series
        verdicts = {it.cell.index: one.verdict for one in series for it in one.cells}
        return {index: verdicts[index] for index in found}
    places = quantity.digits
    if places is None and (spreads := [it.sd for it in found.values() if it.sd > 0]):
        alike = min(spreads) >= 1e-4 and max(spreads) < min(30 * min(spreads), 1e5)
        places = max(1 - math.floor(math.log10(min(spreads))), 0) if alike else None
    elif places is None:
        places = shared_places(
            [it.standard_error for it in found.values() if it.standard_error > 0]
        )
    return {
        index: _text(it, quantity, places) + "†" * bool(it.failed) + "‡" * it.heavy_tails
        for index, it in found.items()
    }


def _text(point: CellEstimate, quantity: Quantity, places: int | None) -> str:
    value, error = point.estimate, point.standard_error
    if quantity.along and point.upper != point.lower:
        return with_interval(value, point.lower, point.upper, quantity.digits)
    if quantity.along and math.isnan(error):  # interpolated between exact values
        return numeral(value, 3)
    if not math.isfinite(value):
        return MISSING
    if quantity.summary == "p_value":
        return p_value(value)
    if not math.isnan(point.sd):
        return with_spread(value, point.sd, places)
    # A share of 0 or 1 has no estimated error, but it is not exact: give its interval.
    if (quantity.check or error == 0) and point.upper > point.lower:
        return with_interval(value, point.lower, point.upper, quantity.digits)
    if quantity.check or error <= 1e-13 * abs(value):
        return fixed(value, quantity.digits)
    return with_error(value, error, places)
