"""From an explanation to the ranking of words that stability compares."""

from dataclasses import dataclass

import numpy as np

from auditkit.attack.variant import Variant
from auditkit.explainers.base import Explanation


@dataclass(frozen=True)
class Ranker:
    """Ranks the distinct case-folded words of a document or an edited copy.

    A substitute stands under the word that it replaced, so an edit alone is no change of explanation. The paper
    ranks by absolute weight and compares the words as they are.
    """

    as_paper: bool = False

    def features(self, variant: Variant) -> list[str]:
        """What each unit is called in a ranking."""
        words = variant.original.words
        return [
            (word if self.as_paper or not sources else words[sources[0]]).casefold()
            for word, sources in zip(variant.document.words, variant.sources, strict=True)
        ]

    def rank(self, variant: Variant, explanation: Explanation) -> list[str]:
        by_size = self.as_paper and explanation.explicit_order is None
        order = np.argsort(-np.abs(explanation.weights), kind="stable") if by_size else explanation.order
        features = self.features(variant)
        # The paper's rankings hold only the words that its LIME gave a weight.
        scored = [position for position in order if not by_size or explanation.weights[position] != 0] or order
        return list(dict.fromkeys(features[position] for position in scored))
