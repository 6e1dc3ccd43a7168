"""What every caption and table note ends with: definitions, and what was left out."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from hdlss_sim.experiment.report_schema import Display, Figure, Summarised
from hdlss_sim.experiment.schema import Experiment
from hdlss_sim.experiment.simulated_laws import law_note
from hdlss_sim.experiment.sweep import Cell
from hdlss_sim.formulas.evaluation import parse
from hdlss_sim.formulas.trees import call_name
from hdlss_sim.report.quantities import tells
from hdlss_sim.report.text.formulas import Typesetter
from hdlss_sim.report.text.markup import for_figure, for_plain, literal
from hdlss_sim.report.text.naming import Naming, listed, sentence
from hdlss_sim.report.text.vocabulary import statistic_symbols
from hdlss_sim.simulation.undefined import left_out

if TYPE_CHECKING:
    import xarray as xr


def remarks(
    data: xr.Dataset, experiment: Experiment, display: Display, cells: Sequence[Cell]
) -> str:
    naming = Naming(display.labels)
    items: Sequence[Summarised] = display.values or [display]
    checks = [experiment.checks[it.check] for it in items if it.check]
    values = [it.value for it in items if it.value] + [it.value for it in checks]
    theory = {k: formula for it in display.values for k, formula in it.reference.items()}
    formulas = [*values, *(formula for it in display.values for formula in it.reference.values())]
    formulas += [it for it in (display.along, *display.rows, *display.columns) if it]
    formulas += [it.target for it in (display, *display.values) if it.target]
    formulas += [it.target for it in checks if it.law is None]
    let, marks = {}, {}
    if isinstance(display, Figure):
        marks = display.marks | display.xmarks
        laws = [display.law, *(it.law for it in display.values), *(it.law for it in checks)]
        if display.law_label is None and (display.kind != "scree"):
            formulas += filter(None, laws)
            let = {name: law for it in checks for name, law in it.let.items()} | display.let
        formulas += filter(
            None, [display.x, display.y, None if display.compare_label else display.compare]
        )
        formulas += [*display.lines, *display.reference.values(), *marks.values()]
    elif theory:
        pairs = [(it, formula) for it in display.values for formula in it.reference.values()]
        subject = {
            id(it): for_figure(it.label) if it.label else naming.of(str(it.value or it.check))
            for it, _ in pairs
        }
        theory = {"": listed([f"{naming.of(f)} for {subject[id(it)]}" for it, f in pairs], "; ")}
    # A label stands for its value, unless it names one of several summaries of it.
    called = {
        it.value: it.label
        for it in items
        if it.value
        and it.label
        and values.count(it.value) == 1
        and (it is display or not it.summary)
        and not _names_a_summary(it.label, display)
    }
    if display.check and display.label and not _names_a_summary(display.label, display):
        called[checks[0].value] = display.label
    placed = [
        f"“{for_figure(k)}” at {naming.of(it)}"
        for k, it in marks.items()
        if k != it and parse(it).names
    ]
    constants = naming.constants(cells)
    return sentence(
        "" in theory and f"The theory is {theory['']}",
        bool(placed) and f"Marked: {listed(placed)}",
        definitions(formulas, experiment, display.labels, called=called, let=let),
        *{literal(left_out(data, it, cells)): None for it in values},
        law_note(experiment, formulas, cells),
        constants and f"Throughout, {constants}",
    )


def _names_a_summary(label: str, display: Display) -> bool:
    """As "Power" or "Median angle" does, so that it does not stand for the value itself."""
    default = "distance" if display.check else display.default_summary
    summaries = {*(display.summary or [default])} - {"mean"}
    return any(tells(label, it) for it in summaries)


def definitions(
    formulas: Iterable[str],
    experiment: Experiment,
    labels: Mapping[str, str],
    *,
    called: Mapping[str, str] = {},
    let: Mapping[str, str] = {},
    opening: str = "Here",
) -> str:
    """Sentences that say what the names and symbols in these formulas are.

    `called` has the labels under which whole formulas are shown, and `let` names random variables.
    """
    setter = Typesetter(
        labels, statistic_symbols(experiment.model["kind"], experiment.record.values())
    )
    known = experiment.let | experiment.record
    waiting, said = [*dict.fromkeys(formulas)], []
    for text in waiting:
        subject = Naming({**labels, **called} if text in called else labels).in_prose(text)
        formula = let.get(text) or known.get(text, text)
        waiting += [it for it in sorted(parse(formula).names) if it in {*known, *let} - {*waiting}]
        tree, renamed = parse(formula).tree, text in called or text in labels
        if formula == text and (isinstance(tree, ast.Name | ast.Constant) or not renamed):
            setter.label(tree)  # for its symbols
        elif text in let:
            said.append(f"{subject} has the law {setter.label(tree)}")
        elif isinstance(tree, ast.Call) and call_name(tree) in experiment.functions:
            said.append(f"{subject} is the user's statistic {setter.label(tree)}")
        elif isinstance(tree, ast.Call) and (words := setter.words(tree)):
            said.append(f"{subject} {_verb(words)} {words}")
        elif isinstance(tree, ast.Compare | ast.BoolOp):
            said.append(f"{subject} is the event {setter.label(tree)}")
        elif for_plain(subject).split() != for_plain(shown := setter.label(tree)).split():
            said.append(f"{subject} is {shown}")
    meanings = [f"{symbol} {_verb(words)} {words}" for symbol, words in setter.glossary.items()]
    return f"{opening} {listed(said + meanings, '; ')}" if said or meanings else ""


def _verb(words: str) -> str:
    return "holds" if words.startswith(("all ", "the non-zero")) else "is"
