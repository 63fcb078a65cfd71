"""The damage that a guessed explanation would do on an average seed.

On one seed RBO moves in steps, and a near tie flips by luck. Its mean under the explainer's own noise is smooth:
it rewards a swap for narrowing the margin between two top words before they trade places.
"""

from collections.abc import Sequence

import numpy as np

from auditkit.arrays import Floats, Ints
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.state import AttackState
from auditkit.explainers.base import Explanation, Samples
from auditkit.metrics.similarity import rbo_credits

_DRAWS = 64
_REFITS = 4


class Expectation:
    def __init__(self, state: AttackState, samples: Samples, seed: int) -> None:
        self._state = state
        self._smooth = samples.drawn and state.settings.similarity == "rbo"
        if self._smooth:
            generator = np.random.default_rng(seed)
            _, self._units = np.unique(state.ranker.features(state.original), return_index=True)
            noise = _weight_noise(samples, generator) * generator.standard_normal((2, _DRAWS, len(self._units)))
            self._base_ranks, self._noise = self._ranks(state.start.explanations, noise[0]), noise[1]
            self._credit = rbo_credits(len(self._units), state.p)

    def damage(self, variant: Variant, explanations: Sequence[Explanation]) -> float:
        if not self._smooth or len(variant.ranked.document) != len(self._state.task.document):
            return self._state.score(variant, explanations).damage
        joined = np.maximum(self._base_ranks, self._ranks(explanations, self._noise))
        return 1 - float(self._credit[joined].sum(axis=1).mean())

    def _ranks(self, explanations: Sequence[Explanation], noise: Floats) -> Ints:
        weights = np.mean([each.weights[self._units] for each in explanations], axis=0) + noise
        return np.argsort(np.argsort(-np.abs(weights) if self._state.ranker.as_paper else -weights))


def _weight_noise(samples: Samples, generator: np.random.Generator) -> float:
    """How far a weight moves from seed to seed, by a wild bootstrap: refit with the residuals' signs redrawn."""
    design = np.column_stack([np.ones(len(samples.masks)), samples.masks])
    fitted = design @ np.linalg.lstsq(design, samples.scores)[0]
    signs = generator.choice([-1, 1], (_REFITS, len(fitted)))
    redrawn = (fitted + signs * (samples.scores - fitted)).clip(samples.scores.min(), samples.scores.max())
    weights = [samples.refit(scores).weights for scores in redrawn]
    return float(np.sqrt(np.var(weights, axis=0, ddof=1).mean()))
