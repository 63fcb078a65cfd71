"""One text's explanations, for the terminal or as a page."""

import re

from rich.console import Console
from rich.text import Text

from auditkit import wording
from auditkit.document import cut_units
from auditkit.records.schema import ModelInfo, Record
from auditkit.report.excerpts import quotes_of, removal
from auditkit.report.page import render
from auditkit.report.rankings import LISTED, UNSIGNED, cut, levels, sides, sign_of, top_units
from auditkit.report.terminal import plain
from auditkit.verdict.scores import class_name, predicted_name

# The page's colours by level: blue for a class, orange against it, and grey where there are no signs.
_FOR = ("#e3eefa", "#bfdaf4", "#92c0ea", "#62a4de")
_AGAINST = ("#fdeedd", "#fbd7b0", "#f7b977", "#f09a42")
_UNSIGNED = ("#eceef1", "#d8dce2", "#bfc5ce", "#a3abb7")


def print_explanation(records: list[Record], model: ModelInfo, console: Console) -> None:
    """Prints each explainer's coloured text and its top words. The lists say all that the colours do."""
    for place, sentence in enumerate(_opening(records, model)):
        console.print(plain(sentence, "dim" if place else "bold"))
    for record in records:
        text, joint = Text(), "\n  " if _unit(record) == "sentence" else "  "
        for piece, _, level in _pieces(record):
            text.append("\n".join(map(wording.printable, piece.split("\n"))), _style(record, level))
        console.print("", plain(record.explainer, "bold"), text, sep="\n")
        for heading, (level, words) in _lists(record, model).items():
            console.print(plain(f"{heading}:", _style(record, level)), *map(plain, words), sep=joint)
        for sentence in _test(record, model):
            console.print(plain(sentence))
        for warning in record.flags if record.status == "ok" else [f"{record.status}: {record.reason}"]:
            console.print(plain(warning, "yellow"))


def explanation_html(records: list[Record], model: ModelInfo) -> str:
    entries = [(each, _pieces(each), _unit(each), _lists(each, model), _test(each, model)) for each in records]
    return render("explanation.html.j2", model=model, opening=_opening(records, model), entries=entries)


def _pieces(record: Record) -> list[tuple[str, object, int]]:
    """The whole text in pieces, each with its unit and its level, or else with None and 0."""
    level: dict[object, int] = dict(zip(record.explanation, levels(record), strict=True))
    return [(text, unit, level.get(unit, 0)) for text, unit in cut(record.text, record.explanation) if text]


def _unit(record: Record) -> str:
    return "sentence" if any(len(cut_units(unit.text)) > 2 for unit in record.explanation) else "word"


def _style(record: Record, level: int) -> str:
    colours = _UNSIGNED if record.claim != "signs" else _FOR if level > 0 else _AGAINST
    return f"#000000 on {colours[abs(level) - 1]}" if level else ""


def _opening(records: list[Record], model: ModelInfo) -> list[str]:
    """What the model predicts, and then whatever the reader must know about that."""
    record = next((record for record in records if record.status == "ok"), None)
    if record is None:
        return ["The text could not be explained."]
    value, notes = wording.number(record.probability, 3), ["The text was cut to fit the model."] * record.truncated
    if model.regression:
        return [f"The model’s output is {value}.", *notes]
    if all(re.fullmatch(r"(LABEL_)?\d+", name) for name in model.classes):
        notes.append("The model only numbers its classes. Name them, in order, with --set model.classes=A,B.")
    predicted, target = predicted_name(model, record), class_name(model, record.target)
    if predicted == target:
        return [f"The model predicts “{target}”, with probability {value}.", *notes]
    return [f"The model predicts “{predicted}”. This explains “{target}”, whose probability is {value}.", *notes]


def _lists(record: Record, model: ModelInfo) -> dict[str, tuple[int, list[str]]]:
    """The top words by their heading, with a level that gives the heading their colour."""
    if record.claim == "quotes":
        return {heading: (2, quotes) for heading, quotes in quotes_of(record).items()}
    positive, negative = sides(record, model, class_name(model, record.target))
    lists: dict[str, tuple[int, list[str]]] = {}
    for unit in top_units(record):
        heading, level = (negative, -2) if unit.weight < 0 else (positive, 2)
        if record.claim != "signs":
            heading = f"first (it {UNSIGNED[record.claim]})"
        weight = "" if record.claim == "order" else f"{sign_of(record, unit.weight)}{abs(unit.weight):.3g} "
        lists.setdefault(heading[0].upper() + heading[1:], (level, []))[1].append(weight + " ".join(unit.text.split()))
    return {heading: (level, words[:LISTED]) for heading, (level, words) in lists.items()}


def _test(record: Record, model: ModelInfo) -> list[str]:
    """How the model answers without the two ends of the explainer's order."""
    sentences = [f"{heading}, {figure}." for heading, figure in removal(record, model, _unit(record)).items()]
    return [*sentences, "A faithful explanation moves the model far more in the first case."] if sentences else []
