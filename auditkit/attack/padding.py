"""Shifts the random draws of an explainer that ignores `task.seed`, and leaves the model's answers alone.

Dummy words are put before the text, and taken out of every input on its way to the model. A sampler with a fixed
seed then deals its draws out to other words, as another seed would.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import islice, takewhile
from typing import Any, cast

import numpy as np
import regex

from auditkit.arrays import Floats, Masks
from auditkit.document import Document, Text, Unit, cut_units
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
    document, lead = task.document, "".join(f"zqzq{'x' * number} " for number in range(1, count + 1))
    shifted = (Unit(word, start + len(lead), end + len(lead)) for word, start, end in document.units)
    boundary = None if document.boundary is None else document.boundary + len(lead)
    padded = Document(lead + document.text, (*Document.of(lead).units, *shifted), boundary, document.in_sentences)
    answer = explain(explainer, replace(task, document=padded, gate=cast(Gate, _Unpadding(task, padded))))
    order = answer.explicit_order
    own_order = None if order is None else order[order >= count] - count
    return Explanation(answer.weights[count:], own_order, signed=answer.signed)


def samples_at_random(explainer: Explainer, first: Task, second: Task) -> bool:
    """Whether it asks about the same scattered subsets of the words under both tasks' seeds, whatever the answers.

    A search scatters its subsets too, but it follows the model. So only those count that it still asks for when every
    answer is the whole text's. By then it has asked twice, so it keeps no answers that these could spoil.
    """
    masks = _masks_asked(explainer, first, _Observing(first))
    if not (_are_scattered(masks) and np.array_equal(masks, _masks_asked(explainer, second, _Observing(second)))):
        return False
    unguided = _Unresponsive(first)
    # Only its questions matter, and an explainer need not cope with such answers.
    with suppress(Exception), np.errstate(all="ignore"):
        _masks_asked(explainer, first, unguided)
    shared = sum(1 for _ in takewhile(bool, map(np.array_equal, masks, unguided.masks)))
    return _are_scattered(masks[:shared])


def _are_scattered(masks: Masks) -> bool:
    size, deleted = masks.shape[1], masks.sum(axis=1)
    # Single deletions and their complements are scattered whatever the method.
    mixed = (deleted > 1) & (deleted < size - 1)
    breaks, expected = np.diff(masks[mixed]).sum(), (2 * deleted * (size - deleted) / size)[mixed].sum()
    return bool(breaks > _SCATTERED * expected)


def _masks_asked(explainer: Explainer, task: Task, gate: "_Observing") -> Masks:
    with suppress(_SeenEnough):
        explain(explainer, replace(task, gate=cast(Gate, gate)))
    return np.array(gate.masks, dtype=bool).reshape(-1, len(task.document))


class _Relay:
    """Stands before the task's gate, and passes on whatever it does not handle."""

    def __init__(self, task: Task) -> None:
        self._gate, self._document = task.gate, task.document

    def __getattr__(self, name: str) -> Any:
        return getattr(self._gate, name)


class _Unpadding(_Relay):
    def __init__(self, task: Task, padded: Document) -> None:
        super().__init__(task)
        self._padded = padded

    def predict(self, texts: Sequence[Text]) -> Floats:
        return self._gate.predict(
            [_DUMMY.sub("", each) if isinstance(each, str) else (_DUMMY.sub("", each[0]), each[1]) for each in texts]
        )

    def corrupted(self, document: Document, masks: Masks, corruption: Corruption) -> Floats:
        if document != self._padded:
            return self._gate.corrupted(document, masks, corruption)
        return self._gate.corrupted(self._document, masks[:, len(document) - len(self._document) :], corruption)


class _SeenEnough(BaseException):
    """Ends the explanation early. It is no `Exception`, which the explainer might catch."""


class _Observing(_Relay):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.masks: list[Sequence[bool]] = []

    def predict(self, texts: Sequence[Text]) -> Floats:
        self._observe(map(self._mask_of, texts))
        return self._gate.predict(texts)

    def corrupted(self, document: Document, masks: Masks, corruption: Corruption) -> Floats:
        if document == self._document:
            self._observe(masks[:_OBSERVED].tolist())
        return self._gate.corrupted(document, masks, corruption)

    def _observe(self, masks: Iterable[Sequence[bool]]) -> None:
        self.masks += islice(masks, _OBSERVED - len(self.masks))
        if len(self.masks) == _OBSERVED:
            raise _SeenEnough

    def _mask_of(self, text: Text) -> list[bool]:
        """Which units a text lacks. Anything that stands in their place, such as a mask token, is passed over."""
        if self._document.in_sentences:
            return self._sentences_lacking(Document.of(text))
        words, mask = self._document.words, [True] * len(self._document)
        for block in SequenceMatcher(None, words, Document.of(text).words, autojunk=False).get_matching_blocks():
            mask[block.a : block.a + block.size] = [False] * block.size
        return mask

    def _sentences_lacking(self, text: Document) -> list[bool]:
        """Each goes by its rarest word, so that an explainer that samples words is seen to scatter too."""
        left = Counter(text.words)
        return [left[word] < count and sentence not in text.text for sentence, word, count in self._rarest]

    @cached_property
    def _rarest(self) -> list[tuple[str, str, int]]:
        counts = Counter(unit.text for unit in cut_units(self._document.text))
        words = (min(Document.of(sentence).words, key=counts.__getitem__) for sentence in self._document.words)
        return [(sentence, word, counts[word]) for sentence, word in zip(self._document.words, words, strict=True)]


class _Unresponsive(_Observing):
    """Gives the whole text's answer to every input."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._output = task.output

    def predict(self, texts: Sequence[Text]) -> Floats:
        self._observe(map(self._mask_of, texts))
        return np.tile(self._output, (len(texts), 1))

    def corrupted(self, document: Document, masks: Masks, corruption: Corruption) -> Floats:
        if document == self._document:
            self._observe(masks[:_OBSERVED].tolist())
        return np.tile(self._output, (len(masks), 1))
