"""Attributions that were computed elsewhere and came with the data."""

from dataclasses import replace
from typing import Any

from auditkit import reasons
from auditkit.arrays import Floats
from auditkit.data.cells import unpacked
from auditkit.document import Document
from auditkit.errors import Skip
from auditkit.explainers.answers import on_units, read_answer
from auditkit.explainers.base import Explanation
from auditkit.explainers.quotes import are_quotes, quotation
from auditkit.explainers.task import Task


def imported(cell: object, whole: Document, task: Task) -> Explanation:
    """Reads a cell of the data as the task's explanation. The cell is for `whole`, the text before it was cut."""
    if cell is None or (isinstance(cell, str) and not cell.strip()):
        raise Skip(reasons.NO_ATTRIBUTIONS)
    answer = _parse(cell) if isinstance(cell, str) else cell
    if are_quotes(answer, task):
        return quotation(task, answer, whole)
    if task.document == whole:
        return read_answer(task, answer)
    uncut = on_units(whole, answer)
    weights = uncut.weights
    if whole.in_sentences:
        whole, weights = _by_word(whole, weights, answer)
    placed = task.gate.model.cut.place(((unit.start, unit.end) for unit in whole.units), whole, task.document)
    spans = [(*span, weight) for span, weight in zip(placed, weights.tolist(), strict=True) if span]
    words = filter(None, task.gate.model.cut.place(uncut.words, whole, task.document))
    return replace(read_answer(task, spans), details=uncut.details, words=tuple(words))


def _by_word(sentences: Document, weights: Floats, answer: Any) -> tuple[Document, Floats]:
    """The model's limit may fall inside a sentence, which then keeps the weights of the words that the model sees."""
    words = Document.of(sentences.fields)
    try:
        return words, on_units(words, answer).weights
    except ValueError:
        spans = [(unit.start, unit.end, weight) for unit, weight in zip(sentences.units, weights, strict=True)]
        return words, on_units(words, spans).weights


def _parse(cell: str) -> Any:
    """Reads JSON, a list as pandas or NumPy write one, or numbers without brackets."""
    value = unpacked(f"[{cell}]")
    if isinstance(value, str):
        raise ValueError("The attributions are neither JSON nor a list of numbers or quotes.")
    return value[0] if len(value) == 1 and isinstance(value[0], list | tuple | dict) else value
