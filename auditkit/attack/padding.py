"""Gives other random draws to an explainer whose own seed is fixed, so that its noise shows.

Dummy words are put before the text, and taken out of every input on its way to the model. A sampler with a fixed seed
then deals its draws out to other words, as another seed would. Dummy words would also upset an explainer that draws
nothing, such as SHAP's tree of phrases, so only one that is seen to sample gets them.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import islice
from typing import Any, cast

import numpy as np
import regex

from auditkit.arrays import Floats, Masks
from auditkit.document import Document, Text, Unit
from auditkit.explainers.answers import explain
from auditkit.explainers.base import Explainer, Explanation
from auditkit.explainers.task import Task
from auditkit.models.gate import Gate
from auditkit.settings.explainers import Corruption

_DUMMY = regex.compile(r"zqzq[a-z]+ ?", regex.IGNORECASE)
# The inputs that are looked at to tell whether they were drawn at random.
_OBSERVED = 256
# Random masks break a text into as many pieces as chance has it. SHAP's phrases give under half as many.
_SCATTERED = 0.75


def explain_padded(explainer: Explainer, task: Task, count: int) -> Explanation:
    """The explanation of the task's own units, made with so many dummy words before them."""
    document = task.document
    lead = "".join(f"zqzq{'x' * number} " for number in range(1, count + 1))
    units = [Unit(word, start + len(lead), end + len(lead)) for word, start, end in document.units]
    boundary = None if document.boundary is None else document.boundary + len(lead)
    padded = replace(document, text=lead + document.text, units=(*Document.of(lead).units, *units), boundary=boundary)
    answer = explain(explainer, replace(task, document=padded, gate=cast(Gate, _Unpadding(task, padded))))
    order = answer.explicit_order
    own_order = None if order is None else order[order >= count] - count
    return Explanation(answer.weights[count:], own_order, signed=answer.signed)


def samples_at_random(explainer: Explainer, first: Task, second: Task) -> bool:
    """Whether the explainer deletes the same scattered sets of units under both tasks' seeds, whatever the answers."""
    masks = _Recorder(first).watch(explainer)
    if not _are_scattered(masks):
        return False
    # An explainer that remembers answers asks nothing the second time, and so never gets the false ones below.
    if not np.array_equal(masks, _Recorder(second).watch(explainer)):
        return False
    # A search scatters its sets too, but it follows the answers. So only those count that it asks for without them.
    unguided = _Recorder(first, responds=False)
    with suppress(Exception), np.errstate(all="ignore"):
        unguided.watch(explainer)
    shared = 0
    while shared < min(len(masks), len(unguided.masks)) and np.array_equal(masks[shared], unguided.masks[shared]):
        shared += 1
    return _are_scattered(masks[:shared])


def _are_scattered(masks: Masks) -> bool:
    size, deleted = masks.shape[1], masks.sum(axis=1)
    # Single deletions and their complements are scattered whatever the method.
    mixed = (deleted > 1) & (deleted < size - 1)
    breaks = np.diff(masks[mixed]).sum()
    by_chance = (2 * deleted * (size - deleted) / size)[mixed].sum()
    return bool(breaks > _SCATTERED * by_chance)


def _lacking(document: Document, sample: Text) -> list[bool]:
    """For each unit, whether the sample lacks it. A mask token in its place is passed over."""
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


class _StandIn:
    """Stands in for a task's gate, and passes on whatever it does not handle."""

    def __init__(self, task: Task) -> None:
        self._task = task

    def __getattr__(self, name: str) -> Any:
        return getattr(self._task.gate, name)


class _Unpadding(_StandIn):
    """Takes the dummy words out of every input."""

    def __init__(self, task: Task, padded: Document) -> None:
        super().__init__(task)
        self._padded = padded

    def predict(self, texts: Sequence[Text]) -> Floats:
        plain = [
            _DUMMY.sub("", each) if isinstance(each, str) else (_DUMMY.sub("", each[0]), each[1]) for each in texts
        ]
        return self._task.gate.predict(plain)

    def corrupted(self, document: Document, masks: Masks, corruption: Corruption) -> Floats:
        if document == self._padded:
            document = self._task.document
            masks = masks[:, -len(document) :]
        return self._task.gate.corrupted(document, masks, corruption)


class _SeenEnough(BaseException):
    """Ends the explanation early. It is no `Exception`, which the explainer might catch."""


class _Recorder(_StandIn):
    """Notes which units each input lacks. Unless it `responds`, every input gets the whole text's answer."""

    def __init__(self, task: Task, *, responds: bool = True) -> None:
        super().__init__(task)
        self._responds = responds
        self.masks: list[Sequence[bool]] = []

    def watch(self, explainer: Explainer) -> Masks:
        """Runs the explainer, and gives a row for each of its first inputs."""
        with suppress(_SeenEnough):
            explain(explainer, replace(self._task, gate=cast(Gate, self)))
        return np.array(self.masks, dtype=bool).reshape(-1, len(self._task.document))

    def predict(self, texts: Sequence[Text]) -> Floats:
        self._note(_lacking(self._task.document, text) for text in texts)
        return self._task.gate.predict(texts) if self._responds else np.tile(self._task.output, (len(texts), 1))

    def corrupted(self, document: Document, masks: Masks, corruption: Corruption) -> Floats:
        if document == self._task.document:
            self._note(masks[:_OBSERVED].tolist())
        if self._responds:
            return self._task.gate.corrupted(document, masks, corruption)
        return np.tile(self._task.output, (len(masks), 1))

    def _note(self, masks: Iterable[Sequence[bool]]) -> None:
        self.masks += islice(masks, _OBSERVED - len(self.masks))
        if len(self.masks) == _OBSERVED:
            raise _SeenEnough
