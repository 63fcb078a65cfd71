"""The score of the words that a reader sees first: what they do to the model, against what the best ones do."""

from collections.abc import Iterable

import numpy as np

from auditkit.arrays import Floats, Ints, Masks
from auditkit.auditing.ceiling import log_odds
from auditkit.explainers.base import Explanation
from auditkit.explainers.task import Task
from auditkit.metrics.intervals import ROUNDING
from auditkit.records.schema import Claim, TopWords, WordEffect

_TOP = 5
# Each rank counts this share of the one before it.
_DISCOUNT = 0.5
# The best words are looked for among the shown ones and so many others, which look strongest by a rough estimate.
_RIVALS = 10
_HALVES = 3


def word_numbers(task: Task) -> Ints:
    """A number for each unit, equal for units that are the same word in any case."""
    return np.unique([unit.text.casefold() for unit in task.units], return_inverse=True)[1]


class TopWordsJudge:
    """Scores explanations of one document. `rough` has an estimate of each unit's effect, and `luck` breaks ties."""

    def __init__(self, task: Task, rough: Floats, luck: Ints) -> None:
        self._task, self._rough, self._luck = task, rough, luck
        self._words = word_numbers(task)
        halves = np.random.default_rng(task.seed).random((_HALVES, len(task.document))) < 0.5
        whole = np.zeros((2, len(task.document)), dtype=bool)
        # The whole text twice, and random halves with their complements.
        self._contexts = np.concatenate([whole, halves, ~halves])

    def judge(self, explanation: Explanation) -> TopWords:
        """A repeated word's weight may speak for that one place or for all. The reading that scores better counts."""
        shown = explanation.shown
        if explanation.explicit_order is None:
            shown = shown[np.lexsort((self._luck[shown], -np.abs(explanation.weights[shown])))]
        top = self._distinct(shown)[:_TOP]
        each_place = np.arange(len(self._words))
        readings = [self._read(explanation, top, features) for features in (self._words, each_place)]
        return max(readings, key=lambda reading: reading.score)

    def _read(self, explanation: Explanation, top: list[int], features: Ints) -> TopWords:
        """Units that have the same number in `features` are removed together."""
        claim = explanation.claim
        rough = np.bincount(features, self._rough).astype(float)[features]
        rivals = self._distinct(np.argsort(-_worth(rough, claim), kind="stable"))[:_RIVALS]
        measured = [*top, *rivals]
        effects = np.zeros(len(features))
        effects[measured] = self._effects(features[measured][:, None] == features)
        worth = _worth(effects, claim)
        best = self._distinct(sorted(measured, key=lambda position: -worth[position]))[:_TOP]
        earned = np.sign(explanation.weights) * effects if claim == "signs" else worth
        discounts = _DISCOUNT ** np.arange(len(top))
        possible = discounts @ worth[best[: len(top)]].clip(min=0)
        score = discounts @ earned[top] / possible if possible > ROUNDING else 0.0
        return TopWords(
            score=float(np.clip(score, -1, 1)),
            shown=self._listed(top, explanation, effects),
            strongest=self._listed(best, explanation, effects),
        )

    def _effects(self, removed: Masks) -> Floats:
        """For each row of units, the mean fall in the log-odds without them. A regressor's is that of its output."""
        task, size = self._task, len(self._words)
        with_them = self._contexts & ~removed[:, None]
        without_them = self._contexts | removed[:, None]
        masks = np.stack([with_them, without_them])
        outputs = task.gate.corrupted(task.document, masks.reshape(-1, size), task.gate.model.verdict_corruption)
        levels = outputs[:, 0] if task.mode == "regression" else log_odds(task, outputs)
        levels = levels.reshape(masks.shape[:3])
        # Against the empty text, a model that scales its input gives any lone word full weight.
        counted = ~without_them.all(axis=2)
        counted[:, 0] = True
        return np.average(levels[0] - levels[1], axis=1, weights=counted)

    def _distinct(self, positions: Iterable[int]) -> list[int]:
        """The first of each word's positions, since a reader meets each word once."""
        firsts: dict[int, int] = {}
        for position in positions:
            firsts.setdefault(self._words[position], position)
        return list(firsts.values())

    def _listed(self, positions: list[int], explanation: Explanation, effects: Floats) -> list[WordEffect]:
        units, weights = self._task.units, explanation.weights
        return [WordEffect(text=units[at].text, weight=weights[at], effect=round(effects[at], 6)) for at in positions]


def _worth(effects: Floats, claim: Claim) -> Floats:
    """What each unit can earn. A bare order says that its first words support the class."""
    return effects if claim == "order" else np.abs(effects)
