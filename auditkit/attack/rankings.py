"""From an explanation to the ranking of words that stability compares."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from auditkit.document import Document
from auditkit.explainers.base import Explanation


def align(original: Document, other: Document) -> list[int | None]:
    """For each unit of `other`, the position of the unit that it is or replaced; None for an inserted one."""
    if len(original) == len(other):
        return list(range(len(other)))
    sources: list[int | None] = [None] * len(other)
    for _, start, end, other_start, other_end in SequenceMatcher(
        None, original.words, other.words, False
    ).get_opcodes():
        for source, position in zip(range(start, end), range(other_start, other_end), strict=False):
            sources[position] = source
    return sources


def changed_positions(original: Document, other: Document) -> list[int]:
    """The units of `other` that are new."""
    pairs = enumerate(zip(other.words, align(original, other), strict=True))
    return [position for position, (word, source) in pairs if source is None or word != original.units[source].text]


@dataclass(frozen=True)
class Ranker:
    """Ranks the distinct case-folded words of the original document or a perturbed copy.

    A substitute stands under the word that it replaced, so a swap alone is no change of explanation. The paper
    ranks by absolute weight and compares the words as they are.
    """

    original: Document
    as_paper: bool = False

    def features(self, document: Document) -> list[str]:
        """What each unit is called in a ranking."""
        sources: Sequence[int | None] = [None] * len(document) if self.as_paper else align(self.original, document)
        units = (
            unit if source is None else self.original.units[source]
            for unit, source in zip(document.units, sources, strict=True)
        )
        return [unit.text.casefold() for unit in units]

    def rank(self, document: Document, explanation: Explanation) -> list[str]:
        by_size = self.as_paper and explanation.explicit_order is None
        order = np.argsort(-np.abs(explanation.weights), kind="stable") if by_size else explanation.order
        features = self.features(document)
        # The paper's rankings hold only the words that its LIME gave a weight.
        scored = [position for position in order if not by_size or explanation.weights[position] != 0] or order
        return list(dict.fromkeys(features[position] for position in scored))
