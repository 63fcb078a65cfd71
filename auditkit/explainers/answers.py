"""Attributions in the shapes that other tools give them, as one weight per unit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import regex

from auditkit import reasons
from auditkit.arrays import Floats
from auditkit.document import Document, cut_units
from auditkit.errors import Skip
from auditkit.explainers.alignment import Span, locate_tokens
from auditkit.explainers.base import Explainer, Explanation
from auditkit.explainers.task import Task

_FORMS = "one number per unit, (word, weight) pairs, or (start, end, weight) spans"


def explain(explainer: Explainer, task: Task) -> Explanation:
    """Any explainer's answer, checked."""
    answer = explainer.explain(task)
    if not isinstance(answer, Explanation):
        answer = Explanation(task.orient(unit_weights(task.document, answer)))
    size = len(task.document)
    if np.shape(answer.weights) != (size,) or not np.isfinite(answer.weights).all():
        raise ValueError(f"The explanation must hold {size} finite weights, one per unit.")
    if sorted(answer.order) != list(range(size)):
        raise ValueError("The explanation's order must hold every position once.")
    if (np.diff(answer.weights[answer.order].astype(float)) > 0).any():
        raise ValueError(
            "The explanation's weights contradict its explicit_order: they must not rise along it. "
            "To give only an order, give every unit the weight 0."
        )
    # A regression model has no class for a unit to support or oppose.
    return replace(answer, signed=False) if task.mode == "regression" else answer


def unit_weights(document: Document, answer: Any) -> Floats:
    """A unit without a score gets 0, and the scores of a word's pieces are summed."""
    if hasattr(answer, "detach"):
        answer = answer.detach().cpu()
    if hasattr(answer, "tolist"):
        answer = answer.tolist()
    if isinstance(answer, str) or not isinstance(answer, Sequence | Mapping):
        raise ValueError(f"The explanation is a {type(answer).__name__}; expected {_FORMS}.")
    items = [_as_tuple(item) for item in (answer.items() if isinstance(answer, Mapping) else answer)]
    # eli5 lists a linear model's intercept among the words.
    items = [item for item in items if item[:1] != ("<BIAS>",)]
    if not items:
        raise Skip(reasons.EMPTY_EXPLANATION)
    shapes = {
        tuple("s" if isinstance(part, str) else "n" if isinstance(part, Real) else "?" for part in item)
        for item in items
    }
    if shapes == {("n",)}:
        weights = _by_position(document, [item[0] for item in items])
    elif shapes == {("s", "n")}:
        spans = None if isinstance(answer, Mapping) else locate_tokens(document.text, items)
        weights = _by_word(document, items) if spans is None else _by_span(document, spans)
    elif shapes == {("n", "n", "n")}:
        weights = _by_span(document, items)
    else:
        raise ValueError(f"The explanation is of mixed or unknown form; expected {_FORMS}.")
    if not np.isfinite(weights).all():
        raise ValueError("The explanation holds NaN or infinity.")
    return weights


def _as_tuple(item: Any) -> Any:
    if not isinstance(item, Mapping):
        return tuple(item) if isinstance(item, list | tuple) else (item,)
    weight = item.get("weight", item.get("score"))
    if "start" in item:
        return item["start"], item.get("end"), weight
    return item.get("text", item.get("token", item.get("word"))), weight


def _by_position(document: Document, numbers: list[float]) -> Floats:
    if len(numbers) == len(document):
        return np.array(numbers, dtype=float)
    chunks = [match.span() for match in regex.finditer(r"\S+", document.text)]
    if document.in_sentences and len(numbers) != len(chunks) and len(numbers) == len(words := cut_units(document.text)):
        chunks = [(word.start, word.end) for word in words]
    if len(numbers) != len(chunks):
        raise ValueError(
            f"The explanation has {len(numbers)} numbers, and the text has {len(document)} units "
            f"({len(chunks)} when split at spaces)."
        )
    return _by_span(document, [(*chunk, number) for chunk, number in zip(chunks, numbers, strict=True)])


def _by_span(document: Document, spans: Sequence[Span]) -> Floats:
    """A span's weight is shared among the words that it touches, or, without any, among its punctuation."""
    weights = np.zeros(len(document))
    for start, end, weight in spans:
        if not 0 <= start <= end:
            raise ValueError(f"The explanation has a span from {start} to {end}.")
        touched = [index for index, unit in enumerate(document.units) if unit.start < end and unit.end > start]
        touched = [index for index in touched if document.units[index].is_word] or touched
        weights[touched] += weight / max(len(touched), 1)
    if not any(start < len(document.text) for start, _, _ in spans):
        raise ValueError("The explanation's spans all lie outside the text.")
    return weights


def _by_word(document: Document, pairs: list[tuple[str, float]]) -> Floats:
    """A bag of words: each occurrence gets its word's weight. The exact spelling wins over another case."""
    if len({word for word, _ in pairs}) < len(pairs):
        raise ValueError("The explanation repeats a token, and its tokens in order do not spell the text.")
    exact = {word.strip(): weight for word, weight in pairs} if document.in_sentences else dict(pairs)
    # A short sentence may also be the end of a longer one, which must not get its weight.
    if document.in_sentences and set(exact) <= set(document.words):
        return np.array([exact.get(sentence, 0.0) for sentence in document.words])
    spans = []
    for word, weight in pairs:
        pattern = regex.escape(word.strip())
        # A word of another tool may end inside one of our units, as "didn" does, but not inside a run of letters.
        if len(cut_units(word + word)) == 1:
            pattern = rf"(?<![\p{{L}}\p{{N}}]){pattern}(?![\p{{L}}\p{{N}}])"
        found = list(regex.finditer(pattern, document.text, regex.IGNORECASE))
        if not found:
            raise ValueError(f"The explanation weighs {word!r}, which is not in the text.")
        spans += [(*match.span(), weight) for match in found if match[0] == word or match[0] not in exact]
    return _by_span(document, spans)
