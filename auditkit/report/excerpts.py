"""One document in a few lines that show why it got its score, for the first screen, the terminal and paper."""

from typing import Literal

from auditkit import wording
from auditkit.records.schema import ModelInfo, Record, Swap
from auditkit.report.rankings import LISTED, UNDERLINED, compared_pair, cut, sign_of, substitutes, underlined
from auditkit.verdict.rule import STABILITY
from auditkit.verdict.scores import ScoredRun, kept_swaps, predicted_name, value_of

# A piece of a text, and how it is marked.
Stretch = tuple[str, Literal["plain", "top", "removed", "added"]]


class Excerpt:
    """A record's text in about `length` characters, with the evidence for one of its scores."""

    def __init__(self, scored: ScoredRun, record: Record, score: str, length: int = 260) -> None:
        self.row, self.score = record.row, value_of(record, score)
        self.prediction = predicted_name(scored.info.model, record)
        # Empty in a redacted run.
        self.text = _shortened(_stretches(record, score), length) if record.text else []
        # By its heading, a list of words or one figure.
        most = LISTED if scored.unit == "word" else UNDERLINED
        self.evidence = {heading: words[:most] for heading, words in _evidence(scored, record, score).items()}


def _evidence(scored: ScoredRun, record: Record, score: str) -> dict[str, list[str]]:
    unit = scored.unit
    if score == STABILITY:
        return asked_again(record, unit)
    if record.claim == "quotes":
        return quotes_of(record) | quote_test(record)
    if score == "top_words" and record.top_words:
        return {
            f"Its top {unit}s": [_signed(record, word.text, word.weight) for word in record.top_words.shown],
            "What moves the model": [_signed(record, word.text, word.effect) for word in record.top_words.strongest],
        }
    return {heading: [figure] for heading, figure in removal(record, scored.info.model, unit).items()}


def quotes_of(record: Record) -> dict[str, list[str]]:
    """The record's quotes by their headings. A redacted record has none."""
    lists = {"Its quotes": record.quotes, "Invented": record.invented}
    return {heading: [_in_marks(quote) for quote in quotes] for heading, quotes in lists.items() if quotes}


def quote_test(record: Record) -> dict[str, list[str]]:
    """What the label did without the quotes and with them alone, and how often it did so for other spans."""
    test = record.quote_test
    if test is None:
        return {}
    without, alone = ("changes" if test.changes_without else "stays"), ("stays" if test.holds_alone else "changes")
    evidence = {
        "Without them": [f"the label {without}; {wording.percent(test.others_change)} of other spans change it"],
        "With only them": [f"the label {alone}; {wording.percent(test.others_hold)} of other spans keep it"],
    }
    if test.counterweight:
        evidence["Tested beside"] = [_in_marks(test.counterweight), "since an empty text has this label too"]
    return evidence


def asked_again(record: Record, unit: str) -> dict[str, list[str]]:
    """The top words or the quotes, and the later answer that was least like them."""
    heading = "After the edits" if kept_swaps(record) else "Asked again, with no edit"
    pair, renamed = compared_pair(record), substitutes(record)
    if record.requoting and record.text:
        return quotes_of(record) | {heading: [_in_marks(quote) for quote in record.requoting.quotes]}
    return {f"Its top {unit}s": pair.before, heading: [renamed.get(word, word) for word in pair.after]} if pair else {}


def _in_marks(quote: str) -> str:
    return "“" + " ".join(quote.strip('"“”').split()) + "”"


def _signed(record: Record, word: str, weight: float) -> str:
    """Only a word with a negative sign is marked, since most words support the explained class."""
    return word.casefold() + (" (opposes)" if sign_of(record, weight) == "−" else "")


def removal(record: Record, model: ModelInfo, unit: str) -> dict[str, str]:
    """What the model says without the first third of the explainer's order, and without the last, by their headings."""
    curves = record.faithfulness.get("replace" if record.held_out else model.verdict_corruption)
    if curves is None:
        return {}
    removed = max(1, record.units // 3)
    units = wording.count(removed, unit) if removed > 1 else unit
    start = wording.number(abs(curves.mif_curve[0]))
    lead = "the output moves by" if model.regression else f"the probability goes from {start} to"
    return {
        f"Without its {end} {units}": f"{lead} {wording.number(abs(curve[removed]))}"
        for end, curve in (("highest", curves.mif_curve), ("lowest", curves.lif_curve))
    }


def _stretches(record: Record, score: str) -> list[Stretch]:
    """The text with its kept edits marked if the score is stability, and else with its top words."""
    marks = kept_swaps(record) if score == STABILITY else underlined(record)
    stretches: list[Stretch] = []
    for text, mark in cut(record.text, marks):
        if isinstance(mark, Swap):
            stretches += [(text, "removed"), (mark.substitute, "added")]
        else:
            stretches.append((text, "top" if mark else "plain"))
    return [(text, kind) for text, kind in stretches if text]


def _shortened(stretches: list[Stretch], length: int) -> list[Stretch]:
    """The first few marks, with as much of the text between them as fits. Long stretches lose their middle."""
    if sum(len(text) for text, _ in stretches) <= length:
        return stretches
    # An edit is never cut between its two halves.
    end = length // 16
    kept = stretches[:end] + [(text, kind) for text, kind in stretches[end : end + 1] if kind == "added"]
    side = max(8, length // (len(kept) + 4))
    short = []
    for text, kind in kept:
        if len(text) > 2 * side + 5:
            text = f"{text[:side].rsplit(' ', 1)[0]} … {text[-side:].split(' ', 1)[-1]}"
        short.append((text, kind))
    return short if len(kept) == len(stretches) else [*short, (" …", "plain")]
