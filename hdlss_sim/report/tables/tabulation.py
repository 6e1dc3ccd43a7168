"""Tables of estimates, each rounded to the digits that its Monte Carlo error supports."""

import math
from collections.abc import Sequence

from hdlss_sim.experiment.axes import Scalar
from hdlss_sim.experiment.report_schema import Table
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.report.arrangement import key, levels, nested, separating
from hdlss_sim.report.quantities import (
    CHECK_SUMMARIES,
    CellEstimate,
    Quantity,
    Study,
    cells_of,
    failures,
    headings,
    numbers,
    points,
    quantities,
    settled,
)
from hdlss_sim.report.tables.columns import Column
from hdlss_sim.report.tables.typeset import Typeset
from hdlss_sim.report.text.markup import for_figure, for_plain
from hdlss_sim.report.text.naming import Naming, counted, definitions, own_words, sentence
from hdlss_sim.report.text.numerals import (
    MISSING,
    aligned,
    fixed,
    numeral,
    shared_places,
    with_error,
    with_interval,
)


def table_of(study: Study, table: Table) -> Typeset:
    """Swept names that are needed to tell cells apart, and were not asked for, join the rows."""
    cells, naming = cells_of(table, study.experiment), Naming(table.labels)
    found = settled(quantities(table, of_check=CHECK_SUMMARIES), study.vectors)
    names = headings(found, naming, study.vectors)
    rows = [*table.rows, *separating(cells, [*table.rows, *table.columns])]
    down, across = nested(cells, rows), nested(cells, table.columns)

    measured = [points(study, quantity, cells) for quantity in found]
    shown = [_shown(study, *pair) for pair in zip(found, measured, strict=True)]

    def column(place: int, own: Sequence[Cell], *heads: str) -> Column:
        by_row = {key(cell, rows): shown[place].get(cell.index, "") for cell in own}
        return Column(heads, [by_row.get(values, "") for values in down])

    def same_across(place: int) -> bool:
        values = [{measured[place][cell.index].estimate for cell in own} for own in down.values()]
        return len(down) < len(cells) and all(len(row) == 1 for row in values)

    # An exact value that is the same right across its row, such as a nominal level, stands once.
    once = [
        place
        for place, quantity in enumerate(found)
        if len(across) == 1 or (study.is_constant(quantity) and same_across(place))
    ]
    spread = [place for place in range(len(found)) if place not in once]
    columns = [_stub(name, [it[place] for it in down], naming) for place, name in enumerate(rows)]
    columns += [column(place, cells, names[place]) for place in once]
    runs = levels(cells, table.columns)
    for own in across.values():
        labels = [naming.cell(own[0], run) for run in runs]
        for place in spread:
            heads = (names[place], *labels) if len(spread) == 1 else (*labels, names[place])
            columns.append(column(place, own, *heads))

    named = [
        (name, point) for name, it in zip(names, measured, strict=True) for point in it.values()
    ]
    texts = [text for it in shown for text in it.values()]
    simulated = [it for it in found if it.value and not study.is_constant(it)]
    measures = {it.measure() for it in simulated}
    unnamed = not any(it.measure().lower() in " ".join(names).lower() for it in simulated)
    count = counted(study.experiment.replications, "replication")
    constants = naming.constants(cells)
    note = sentence(
        for_figure(table.caption),
        f"Entries in parentheses are Monte Carlo standard errors, from {count}"
        * any("(" in text for text in texts),
        f"Each estimate is a {measures.pop()}" if len(measures) == 1 and unnamed else "",
        "Square brackets hold 95% intervals" * any("[" in text for text in texts),
        (lost := failures(named)) and f"† {lost}",
        definitions([it.value for it in found], study.experiment),
        constants and f"Throughout, {constants}",
    )
    frame = numbers(named, rounded=[for_plain(text) for text in texts])
    return Typeset(columns, len(rows), table.title, note, frame)


def _stub(name: str, values: Sequence[Scalar], naming: Naming) -> Column:
    words = [own_words(name, value) for value in values]
    if any(words):
        return Column((for_figure(naming.labels.get(name, "Case")),), words, is_text=True)
    return Column((naming.of(name),), aligned(values), is_text=isinstance(values[0], str))


def _shown(
    study: Study, quantity: Quantity, found: dict[tuple[int, ...], CellEstimate]
) -> dict[tuple[int, ...], str]:
    if quantity.summary == "verdict":
        series = study.results[str(quantity.check)].series
        verdicts = {it.cell.index: one.verdict for one in series for it in one.cells}
        return {index: verdicts[index] for index in found}
    errors = [it.standard_error for it in found.values() if it.standard_error > 0]
    places = shared_places(errors) if quantity.digits is None else quantity.digits
    return {i: _text(it, quantity, places) + "†" * bool(it.failed) for i, it in found.items()}


def _text(point: CellEstimate, quantity: Quantity, places: int | None) -> str:
    value, error = point.estimate, point.standard_error
    if not math.isfinite(value):
        return MISSING
    if quantity.summary == "p_value":
        return "< $10^{-16}$" if value < 1e-16 else numeral(value, 2)
    # A share of 0 or 1 has no estimated error, but it is not exact: give its interval.
    if (quantity.check or error == 0) and point.upper > point.lower:
        return with_interval(value, point.lower, point.upper, quantity.digits)
    if quantity.check or error <= 1e-13 * abs(value):
        return fixed(value, quantity.digits)
    return with_error(value, error, places)
