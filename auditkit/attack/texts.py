"""TextAttack's words and our units differ ("joint-pain", "don't"), so they meet by character span."""

from bisect import bisect_left, bisect_right
from collections import OrderedDict
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from textattack.shared import AttackedText

from auditkit.arrays import Ints
from auditkit.attack.perturb.kinds import unit_of
from auditkit.attack.perturb.variant import Variant
from auditkit.document import Document

_cut = lru_cache(maxsize=1024)(Document.of)


def document_of(text: AttackedText) -> Document:
    return _cut(text.tokenizer_input)


def attacked_text(document: Document, like: AttackedText | None = None) -> AttackedText:
    """The document, with the field and label names of `like`."""
    fields = (document.fields,) if isinstance(document.fields, str) else document.fields
    names = like.column_labels if like else ("text", "pair")
    labels = {"label_names": like.attack_attrs["label_names"]} if like and "label_names" in like.attack_attrs else {}
    return AttackedText(OrderedDict(zip(names, fields, strict=False)), labels)


def successor(current: AttackedText, before: Variant, after: Variant) -> AttackedText:
    """`after` as the text that follows `current`, with TextAttack's record of which words have changed."""
    text = attacked_text(after.document, like=current)
    places = _places(current, before, text, after)
    words = {max(0, int(places[word])) for word in edited_words(current, before, after)}
    text.attack_attrs.update(
        previous_attacked_text=current,
        original_index_map=np.append(places, -1)[current.attack_attrs["original_index_map"]],
        modified_indices={int(places[word]) for word in current.attack_attrs["modified_indices"]} - {-1} | words,
        newly_modified_indices=words,
    )
    return text


def edited_words(current: AttackedText, before: Variant, after: Variant) -> set[int]:
    """The words of `current` at which the further edits of `after` start."""
    starts = {unit_of(after.original, edit) for edit in after.edits if edit not in before.edits}
    return {word for word, own in zip(nearest_words(current), before.sources, strict=True) if starts.intersection(own)}


def nearest_words(text: AttackedText) -> list[int]:
    """For each unit, the index of TextAttack's word that holds it, or else of the last one before it."""
    words = np.zeros(len(document_of(text)), dtype=np.int64)
    for index, units in reversed(list(enumerate(units_by_word(text)))):
        words[units] = index
    return np.maximum.accumulate(words).tolist()


def _places(current: AttackedText, before: Variant, text: AttackedText, after: Variant) -> Ints:
    """For each word of `current`, its index in `text`, or -1."""
    if current.num_words == text.num_words:
        return np.arange(text.num_words)
    words = reversed(list(enumerate(units_by_word(text))))
    word_of = {source: word for word, units in words for at in units for source in after.sources[at]}
    sources = ([source for at in units for source in before.sources[at]] for units in units_by_word(current))
    return np.array([word_of.get(own[0], -1) if own else -1 for own in sources], dtype=np.int64)


def units_by_word(text: AttackedText) -> list[list[int]]:
    """For each of TextAttack's words, the positions of the units that it overlaps."""
    return _units_by_word(document_of(text), tuple(text.words))


def words_clear_of(text: AttackedText, positions: Iterable[int]) -> set[int]:
    barred = set(positions)
    return {index for index, units in enumerate(units_by_word(text)) if barred.isdisjoint(units)}


@lru_cache(maxsize=16)
def _units_by_word(document: Document, words: tuple[str, ...]) -> list[list[int]]:
    starts, ends = [unit.start for unit in document.units], [unit.end for unit in document.units]
    found, end = [], 0
    for word in words:
        start = document.text.find(word, end)
        if start >= 0:
            end = start + len(word)
        found.append(list(range(bisect_right(ends, start), bisect_left(starts, end))) if start >= 0 else [])
    return found
