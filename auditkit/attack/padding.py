"""Gives other random draws to an explainer whose own seed is fixed, so that its noise shows.

Dummy words are put before the text, and taken out of every input on its way to the model. A sampler with a fixed seed
then deals its draws out to other words, as another seed would. Dummy words would also upset an explainer that draws
nothing, such as SHAP's tree of phrases, so only one that is seen to sample gets them.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import islice, takewhile
from typing import Any

import numpy as np
import regex

from auditkit.arrays import Floats, Masks
from auditkit.document import Document, Text, Unit
from auditkit.explainers.answers import explain
from auditkit.explainers.base import Explainer, Explanation
from auditkit.explainers.task import Task
from auditkit.settings.explainers import Corruption

_DUMMY = regex.compile(r"zqzq[a-z]+ ?", regex.IGNORECASE)
# The inputs that are looked at to tell whether they were drawn at random.
_OBSERVED = 256
# Random masks break a text into as many pieces as chance has it. SHAP's phrases give under half as many.
_SCATTERED = 0.75


class _SeenEnough(BaseException):
    """Ends an explanation early. It is no `Exception`, which the explainer might catch."""


def explain_padded(explainer: Explainer, task: Task, count: int) -> Explanation:
    """Return the explanation of the task's own units, made with so many dummy words before them."""
    document = task.document
    lead = "".join(f"zqzq{'x' * number} " for number in range(1, count + 1))
    units = [Unit(word, start + len(lead), end + len(lead)) for word, start, end in document.units]
    boundary = None if document.boundary is None else document.boundary + len(lead)
    padded = replace(document, text=lead + document.text, units=(*Document.of(lead).units, *units), boundary=boundary)

    def predict(texts: Sequence[Text]) -> Floats:
        return task.gate.predict([_unpadded(text) for text in texts])

    def corrupted(asked: Document, masks: Masks, corruption: Corruption) -> Floats:
        if asked == padded:
            return task.gate.corrupted(document, masks[:, count:], corruption)
        return task.gate.corrupted(asked, masks, corruption)

    answer = explain(explainer, _intercepted(task.on(padded), predict=predict, corrupted=corrupted))
    order = answer.explicit_order
    own_order = None if order is None else order[order >= count] - count
    return Explanation(answer.weights[count:], own_order, signed=answer.signed)


def samples_at_random(explainer: Explainer, first: Task, second: Task) -> bool:
    """Return whether the explainer deletes the same scattered sets of units under both seeds, whatever the answers."""
    masks = _first_masks(explainer, first)
    # An explainer that remembers answers asks nothing the second time, and so never gets the false ones below.
    if not _are_scattered(masks) or masks != _first_masks(explainer, second):
        return False
    # A search scatters its sets too, but it follows the answers. So only those count that it asks for without them.
    with np.errstate(all="ignore"):
        unguided = _first_masks(explainer, first, responds=False)
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(masks, unguided, strict=False))
    return _are_scattered([mask for mask, _ in shared])


def _are_scattered(rows: Sequence[list[bool]]) -> bool:
    if not rows:
        return False
    masks = np.array(rows)
    size, deleted = masks.shape[1], masks.sum(axis=1)
    # Single deletions and their complements are scattered whatever the method.
    mixed = (deleted > 1) & (deleted < size - 1)
    breaks = np.diff(masks[mixed]).sum()
    by_chance = (2 * deleted * (size - deleted) / size)[mixed].sum()
    return bool(breaks > _SCATTERED * by_chance)


def _lacking(document: Document, sample: Text) -> list[bool]:
    """Return for each unit whether the sample lacks it, or has a mask token in its place."""
    left = Document.of(sample)
    if document.in_sentences:
        # Each goes by its rarest word, so that an explainer that samples words is seen to scatter too.
        before, after = Counter(Document.of(document.text).words), Counter(left.words)
        rarest = {each: min(Document.of(each).words, key=before.__getitem__) for each in document.words}
        return [after[rarest[each]] < before[rarest[each]] and each not in left.text for each in document.words]
    lacking = [True] * len(document)
    for start, _, size in SequenceMatcher(None, document.words, left.words, autojunk=False).get_matching_blocks():
        lacking[start : start + size] = [False] * size
    return lacking


def _first_masks(explainer: Explainer, task: Task, responds: bool = True) -> list[list[bool]]:
    """Run the explainer, and return for each of its first inputs which units that lacks.

    Unless the model `responds`, every input gets the whole text's answer, on which the explainer may fail.
    """
    seen: list[list[bool]] = []

    def note(masks: Iterable[list[bool]]) -> None:
        seen.extend(islice(masks, _OBSERVED - len(seen)))
        if len(seen) == _OBSERVED:
            raise _SeenEnough

    def predict(texts: Sequence[Text]) -> Floats:
        note(_lacking(task.document, text) for text in texts)
        return task.gate.predict(texts) if responds else np.tile(task.output, (len(texts), 1))

    def corrupted(asked: Document, masks: Masks, corruption: Corruption) -> Floats:
        if asked == task.document:
            note(mask.tolist() for mask in masks)
        return task.gate.corrupted(asked, masks, corruption) if responds else np.tile(task.output, (len(masks), 1))

    endings = [_SeenEnough] if responds else [_SeenEnough, Exception]
    with suppress(*endings):
        explain(explainer, _intercepted(task, predict=predict, corrupted=corrupted))
    return seen


def _intercepted(task: Task, **methods: Any) -> Task:
    """Return the task with a copy of its gate, in which these methods are replaced."""
    gate = copy(task.gate)
    vars(gate).update(methods)
    return replace(task, gate=gate)


def _unpadded(text: Text) -> Text:
    return _DUMMY.sub("", text) if isinstance(text, str) else (_DUMMY.sub("", text[0]), text[1])
