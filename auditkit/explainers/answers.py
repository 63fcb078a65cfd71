"""Attributions in the shapes that other tools give them, as one weight per unit."""

from collections import Counter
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
from auditkit.explainers.alignment import Span, lime_spans, locate_tokens, locate_words
from auditkit.explainers.base import Explainer, Explanation
from auditkit.explainers.quotes import are_quotes, quotation
from auditkit.explainers.task import Task

_FORMS = "one number per unit, (word, weight) pairs, (start, end, weight) spans, or a list of quotes"


def explain(explainer: Explainer, task: Task) -> Explanation:
    """Ask any explainer, and return its answer as a checked explanation. A bad answer raises ValueError."""
    answer = explainer.explain(task)
    if not isinstance(answer, Explanation):
        answer = read_answer(task, answer)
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


def read_answer(task: Task, answer: Any) -> Explanation:
    """Return the explanation in an answer of any form, whose weights are attributions to the task's target."""
    if are_quotes(answer, task):
        return quotation(task, answer)
    if hasattr(answer, "local_exp"):
        answer = lime_spans(answer, task.text, task.target)
    explanation = on_units(task.document, answer)
    return replace(explanation, weights=task.orient(explanation.weights))


def on_units(document: Document, answer: Any) -> Explanation:
    """Lay an answer's weights on the units. A unit without one gets 0, and those of a word's pieces are summed."""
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
    if _all_hold(items, Real):
        explanation = Explanation(_by_position(document, [item[0] for item in items]))
    elif _all_hold(items, str, Real):
        spans = None if isinstance(answer, Mapping) else locate_tokens(document.text, items)
        explanation = _by_word(document, items) if spans is None else _by_span(document, spans)
    elif _all_hold(items, Real, Real, Real):
        explanation = _by_span(document, items)
    else:
        raise ValueError(f"The explanation is of mixed or unknown form; expected {_FORMS}.")
    if not np.isfinite(explanation.weights).all():
        raise ValueError("The explanation holds NaN or infinity.")
    return explanation


def _all_hold(items: list[Any], *types: type) -> bool:
    return all(len(item) == len(types) and all(map(isinstance, item, types)) for item in items)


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
    words = [(word.start, word.end) for word in cut_units(document.text)]
    for spans in (chunks, words):
        if len(spans) == len(numbers):
            return _by_span(document, [(*span, number) for span, number in zip(spans, numbers, strict=True)]).weights
    raise ValueError(
        f"The explanation has {len(numbers)} numbers, and the text has {len(document)} units "
        f"({len(chunks)} when split at spaces)."
    )


def _by_span(document: Document, spans: Sequence[Span]) -> Explanation:
    """Share each span's weight among the words that it touches, or, without any, among its punctuation."""
    weights = np.zeros(len(document))
    groups = []
    for start, end, weight in spans:
        if not 0 <= start <= end:
            raise ValueError(f"The explanation has a span from {start} to {end}.")
        overlapped = document.positions_in(start, end)
        touched = [position for position in overlapped if document.units[position].is_word] or list(overlapped)
        weights[touched] += weight / max(len(touched), 1)
        groups.append(touched)
    if not any(start < len(document.text) for start, _, _ in spans):
        raise ValueError("The explanation's spans all lie outside the text.")
    return Explanation(weights, words=_unspaced_words(document, groups))


def _unspaced_words(document: Document, groups: list[list[int]]) -> tuple[tuple[int, int], ...]:
    """Return the spans of the groups of units that are words. Overlapping groups, such as n-grams, are not."""
    if document.in_sentences or document.in_pieces:
        return ()
    uses = Counter(position for group in groups for position in group)
    spans = []
    for group in groups:
        if document.is_unspaced_word(group) and all(uses[position] == 1 for position in group):
            spans.append((document.units[group[0]].start, document.units[group[-1]].end))
    return tuple(sorted(spans))


def _by_word(document: Document, pairs: list[tuple[str, float]]) -> Explanation:
    """Give each occurrence its word's weight. Words that are not in the text are left out, and counted."""
    by_text = {word.strip(): weight for word, weight in pairs}
    # A short sentence may also be the end of a longer one, which must not get its weight.
    if document.in_sentences and len(by_text) == len(pairs) and set(by_text) <= set(document.words):
        return Explanation(np.array([by_text.get(sentence, 0.0) for sentence in document.words]))
    spans, missing = locate_words(document.text, pairs)
    if not spans:
        raise ValueError("The explanation weighs only words that are not in the text.")
    return replace(_by_span(document, spans), details={"words_not_in_text": missing} if missing else {})
