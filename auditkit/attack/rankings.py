"""From an explanation to the ranking of words that stability compares."""

from dataclasses import dataclass

import numpy as np

from auditkit.attack.perturb.edit import CUSTOM
from auditkit.attack.perturb.variant import Variant
from auditkit.explainers.base import Explanation
from auditkit.metrics.similarity import Ranking


@dataclass(frozen=True)
class Ranker:
    """Ranks the distinct case-folded words of a document or an edited copy.

    A substitute stands under the word that it replaced, so an edit alone is no change of explanation. The paper
    ranks by absolute weight and compares the words as they are.
    """

    as_paper: bool = False

    def features(self, variant: Variant) -> list[str]:
        """What each ranked unit is called. A sentence always keeps the original's name."""
        variant = variant.ranked
        words, as_they_are = variant.original.words, self.as_paper and not variant.original.in_sentences
        return [
            (word if as_they_are or not sources else words[sources[0]]).casefold()
            for word, sources in zip(variant.document.words, variant.sources, strict=True)
        ]

    def rank(self, variant: Variant, explanation: Explanation) -> list[str]:
        by_size = self.as_paper and explanation.explicit_order is None
        order = np.argsort(-np.abs(explanation.weights), kind="stable") if by_size else explanation.order
        features = self.features(variant)
        # The paper's rankings hold only the words that its LIME gave a weight.
        scored = [position for position in order if not by_size or explanation.weights[position] != 0] or order
        return list(dict.fromkeys(features[position] for position in scored))

    def comparable(self, variant: Variant, ranking: Ranking, k: int) -> list[str]:
        """A ranking of the original or of the copy, in the words that both have.

        Words that an edit of form merged count as one. A sign that it added or dropped is left out, unless it was
        added and stands in the top k. What a user's own transformation inserts or deletes is a change.
        """
        if self.as_paper or not variant.edits or any(edit.kind == CUSTOM for edit in variant.edits):
            return list(ranking)
        variant = variant.ranked
        words = [word.casefold() for word in variant.original.words]
        merged = {words[at]: words[sources[0]] for sources in variant.sources for at in sources[1:]}
        old, new = set(words) - set(merged), set(self.features(variant))
        kept = (merged.get(word, word) for word in ranking)
        return list(dict.fromkeys(w for rank, w in enumerate(kept) if w in new and (w in old or rank < k)))
