"""TextAttack's words and our units differ ("joint-pain", "don't"), so they meet by character span."""

from collections import OrderedDict
from functools import lru_cache
from typing import Any

import numpy as np
from textattack.shared import AttackedText

from auditkit.attack.perturb.edit import unit_of
from auditkit.attack.perturb.variant import Variant
from auditkit.document import Document

_cut = lru_cache(maxsize=1024)(Document.of)


def document_of(text: AttackedText) -> Document:
    return _cut(text.tokenizer_input)


def attacked_text(document: Document, like: AttackedText | None = None) -> AttackedText:
    """Return the document as TextAttack holds it, with the field and label names of `like`."""
    fields = (document.fields,) if isinstance(document.fields, str) else document.fields
    names = like.column_labels if like else ("text", "pair")
    labels = {"label_names": like.attack_attrs["label_names"]} if like and "label_names" in like.attack_attrs else {}
    return AttackedText(OrderedDict(zip(names, fields, strict=False)), labels)


def changed_words(current: AttackedText, before: Variant, text: AttackedText, after: Variant) -> dict[str, Any]:
    """Return TextAttack's record of the words that have changed, for `text` as the step after `current`."""
    # For each word of `current`, its index in `text`, or -1.
    places = list(range(text.num_words))
    if current.num_words != text.num_words:
        words = reversed(list(enumerate(units_by_word(text))))
        word_of = {source: word for word, units in words for at in units for source in after.sources[at]}
        sources = ([source for at in units for source in before.sources[at]] for units in units_by_word(current))
        places = [word_of.get(own[0], -1) if own else -1 for own in sources]
    earlier = {places[word] for word in current.attack_attrs["modified_indices"]} - {-1}
    new = {max(0, places[word]) for word in edited_words(current, before, after)}
    index_map = np.array([*places, -1])[current.attack_attrs["original_index_map"]]
    return {"original_index_map": index_map, "modified_indices": earlier | new, "newly_modified_indices": new}


def edited_words(current: AttackedText, before: Variant, after: Variant) -> set[int]:
    """Return the words of `current` at which the further edits of `after` start."""
    starts = {unit_of(after.original, edit) for edit in after.edits if edit not in before.edits}
    return {word for word, own in zip(nearest_words(current), before.sources, strict=True) if starts.intersection(own)}


def nearest_words(text: AttackedText) -> list[int]:
    """Return for each unit the index of TextAttack's word that holds it, or else of the last one before it."""
    words = np.zeros(len(document_of(text)), dtype=np.int64)
    for index, units in reversed(list(enumerate(units_by_word(text)))):
        words[units] = index
    return np.maximum.accumulate(words).tolist()


def units_by_word(text: AttackedText) -> list[list[int]]:
    """Return for each of TextAttack's words the positions of the units that it overlaps."""
    return _units_by_word(document_of(text), tuple(text.words))


@lru_cache(maxsize=16)
def _units_by_word(document: Document, words: tuple[str, ...]) -> list[list[int]]:
    found, end = [], 0
    for word in words:
        start = document.text.find(word, end)
        if start >= 0:
            end = start + len(word)
        found.append(list(document.positions_in(start, end)) if start >= 0 else [])
    return found
