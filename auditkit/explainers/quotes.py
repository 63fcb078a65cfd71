"""Quoted phrases as an explanation: where they are in the text, and which of them are not there."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeGuard

import numpy as np

from auditkit.arrays import Masks
from auditkit.document import Document, cut_units
from auditkit.errors import InputError
from auditkit.explainers.base import Explanation
from auditkit.explainers.task import Task
from auditkit.models.gate import Gate
from auditkit.records.schema import Claim

_PLAIN = str.maketrans(dict.fromkeys('"‘’‚‛“”„‟«»‹›`ʼ', "'") | dict.fromkeys("‐‑‒–—−", "-"))
# What a writer puts around a quote without meaning it as a part.
_AROUND = "'.,;:!?。、「」"
_ELLIPSIS = re.compile(r"\[?(?:\.{3,}|…)\]?")

Span = tuple[int, int]


@dataclass(frozen=True)
class Quotation(Explanation):
    """A quoted unit has the weight 1, and any other 0. `spans` index the text."""

    spans: Sequence[Span] = ()
    found: Sequence[str] = ()
    invented: Sequence[str] = ()

    @property
    def claim(self) -> Claim:
        return "quotes"


class OwnQuotes:
    """Asks a served language model for the phrases that made it choose its label."""

    def check_model(self, gate: Gate) -> None:
        if not (gate.model.served and gate.model.only_labels):
            raise InputError("It needs an OpenAI-compatible server, with model.output=labels.")

    def explain(self, task: Task) -> list[str]:
        return task.gate.own_quotes(task.document.fields)


def are_quotes(answer: object, task: Task) -> TypeGuard[Sequence[str]]:
    """Return whether the answer is a list of phrases. For a model that gives only labels, the empty list is one."""
    if not isinstance(answer, list | tuple):
        return False
    return all(isinstance(each, str) for each in answer) and (bool(answer) or task.gate.model.only_labels)


def quotation(task: Task, quotes: Sequence[str], whole: Document | None = None) -> Quotation:
    """Return the quotes as an explanation. `whole` is the text that was quoted, if the model reads only a part."""
    if task.mode != "class":
        raise ValueError("Quotes are the reasons for a label, so they cannot explain a regressor or a counterfactual.")
    distinct = {_folded(quote): quote for quote in quotes if quote.strip()}
    spans, found, invented = [], [], []
    for quote in distinct.values():
        places = locate(quote, task.text)
        spans += places
        if places or (whole and locate(quote, whole.text)):
            found.append(quote)
        else:
            invented.append(quote.encode(errors="replace").decode())
    weights = covered(task.document, spans).astype(float)
    return Quotation(weights, spans=spans, found=found, invented=invented)


def covered(document: Document, spans: Iterable[Span]) -> Masks:
    """Return for each unit whether one of the spans touches it."""
    mask = np.zeros(len(document), dtype=bool)
    for start, end in spans:
        mask[document.positions_in(start, end)] = True
    return mask


def locate(quote: str, text: str) -> list[Span]:
    """Return every place of the quote in the text, whatever its case, spacing, quotation marks and dashes.

    A quote starts where a word does. It may end inside one, as "refund" does in "refunded", if it is nowhere whole.
    Parts that an ellipsis joins are looked for one by one.
    """
    letters = [_folded(character) for character in text]
    folded = "".join(letters)
    origins = [place for place, own in enumerate(letters) for _ in own]
    units = cut_units(text)
    inside = {place for unit in units if unit.is_word for place in range(unit.start + 1, unit.end)}
    # An apostrophe joins two words into one unit, as in "l'amour".
    inside -= {place + 1 for place, own in enumerate(letters) if own == "'"}

    def places(phrase: str) -> list[Span]:
        matches = re.finditer(f"(?={re.escape(phrase)})", folded) if phrase else ()
        spans = [(origins[match.start()], origins[match.start() + len(phrase) - 1] + 1) for match in matches]
        spans = [span for span in spans if span[0] not in inside]
        return [span for span in spans if span[1] not in inside] or spans

    phrases = [_folded(part).strip(_AROUND) for part in _ELLIPSIS.split(quote)]
    parts = [places(phrase) for phrase in phrases if phrase]
    pieced = [span for part in parts for span in part] if all(parts) else []
    return places(_folded(quote).strip("'")) or places(_folded(quote).strip(_AROUND)) or pieced


def _folded(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)
    return "".join(each for each in plain if not each.isspace() and unicodedata.category(each) != "Cf")
