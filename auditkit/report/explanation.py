"""One text's explanations, for the terminal or as a page."""

from rich.console import Console
from rich.text import Text

from auditkit import wording
from auditkit.document import cut_units
from auditkit.records.schema import ModelInfo, RankedUnit, Record
from auditkit.report.highlight import LEVELS, Sides, pieces, sides
from auditkit.report.page import render
from auditkit.report.terminal import plain
from auditkit.verdict.scores import class_name, predicted_name

_TOP_WORDS = 5
# The page's blues and oranges, by level.
_FOR = ("#e3eefa", "#bfdaf4", "#92c0ea", "#62a4de")
_AGAINST = ("#fdeedd", "#fbd7b0", "#f7b977", "#f09a42")


def print_explanation(records: list[Record], model: ModelInfo, console: Console) -> None:
    """The colours repeat what the lists of words say, so nothing is lost without them."""
    explained = next((record for record in records if record.status == "ok"), None)
    if explained:
        console.print(plain(_prediction(explained, model), "bold"))
    for record in records:
        console.print()
        console.print(plain(record.explainer, "bold"))
        if record.status == "ok":
            _print_record(record, model, console)
        else:
            console.print(plain(f"{record.status}: {record.reason}", "yellow"))
    if explained and console.color_system and not console.no_color:
        scale = [("  ", _style(level)) for level in range(-LEVELS, LEVELS + 1)]
        console.print()
        positive, negative = _sides(explained, model)
        console.print(Text.assemble(plain(negative), " ", *scale, " ", plain(positive)))


def explanation_html(records: list[Record], model: ModelInfo) -> str:
    explained = next((record for record in records if record.status == "ok"), None)
    return render(
        "explanation.html.j2",
        model=model,
        prediction=_prediction(explained, model) if explained else "The text could not be explained.",
        sides=_sides(explained, model) if explained else None,
        in_sentences=bool(explained and _in_sentences(explained)),
        entries=[(record, pieces(record), _lists(record, model), _faithfulness(record, model)) for record in records],
    )


def _print_record(record: Record, model: ModelInfo, console: Console) -> None:
    text = Text()
    for piece in pieces(record):
        text.append("\n".join(map(wording.printable, piece.text.split("\n"))), _style(piece.level))
    console.print(text)
    for heading, units in _lists(record, model).items():
        if _in_sentences(record):
            console.print(plain(f"{heading}:"))
            for unit in units:
                console.print(plain(f"  {unit.weight:+.3g}  {' '.join(unit.text.split())}"))
        else:
            console.print(plain(f"{heading}: " + ", ".join(f"{unit.text} ({unit.weight:+.3g})" for unit in units)))
    if sentence := _faithfulness(record, model):
        console.print(plain(sentence))
    for flag in record.flags:
        console.print(plain(flag, "yellow"))


def _in_sentences(record: Record) -> bool:
    """Sentences are listed one a line."""
    return any(len(cut_units(unit.text)) > 2 for unit in record.explanation)


def _style(level: int) -> str:
    return f"#000000 on {(_FOR if level > 0 else _AGAINST)[abs(level) - 1]}" if level else ""


def _sides(record: Record, model: ModelInfo) -> Sides:
    return sides(record, model, class_name(model, record.target))


def _prediction(record: Record, model: ModelInfo) -> str:
    value, target = wording.number(record.probability, 3), class_name(model, record.target)
    if model.regression:
        sentence = f"The model’s output is {value}."
    elif (predicted := predicted_name(model, record)) == target:
        sentence = f"Predicted {target}, with probability {value}."
    else:
        sentence = f"Predicted {predicted}. Explaining {target}, whose probability is {value}."
    return sentence + (" The text was cut to fit the model." if record.truncated else "")


def _lists(record: Record, model: ModelInfo) -> dict[str, list[RankedUnit]]:
    """From the two ends of the ranking, which for EvoDropX is not the order of the weights."""
    positive, negative = _sides(record, model)
    lists = {
        positive: [unit for unit in record.explanation[:_TOP_WORDS] if unit.weight > 0],
        negative: [unit for unit in record.explanation[::-1][:_TOP_WORDS] if unit.weight < 0],
    }
    return {heading[0].upper() + heading[1:]: units for heading, units in lists.items() if units}


def _faithfulness(record: Record, model: ModelInfo) -> str | None:
    measured = record.faithfulness.get(model.verdict_corruption)
    if measured is None:
        return None
    sample = ", in-sample" if measured.in_sample else ""
    sentence = f"SRG {wording.number(measured.srg)} under {model.verdict_corruption}{sample} (a random order scores 0)."
    if measured.flipped and measured.cfc is not None:
        sentence += f" The prediction flips without the top {wording.count(measured.cfc, 'unit')}."
    return sentence
