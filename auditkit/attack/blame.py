"""Whose is a change in the ranking: the model's, or the explainer's?

Wherever two words traded places, the model is asked which of the two has the larger effect, before the edits and after.
Wherever a word changed its sign, it is asked which way the word works. Both are asked by deleting the words from the
same few contexts, and only the signs of differences count. So the answer holds on any scale of the scores, and is exact
for a model that adds up its words.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from auditkit.arrays import Floats, Masks
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.rankings import Entries, Entry
from auditkit.explainers.task import Task
from auditkit.seeds import derive_seed

_CONTEXTS = 8
# The pairs that are asked about, of those that cost most RBO.
_PAIRS = 4
# Scores that are closer than this differ only by rounding.
_ROUNDING = 1e-12


class Overtaking(NamedTuple):
    """`riser` stood below `passed` and now stands above it, or is the same word with the other sign."""

    # It falls with the depth at which the change shows.
    weight: float
    riser: Entry
    passed: Entry


def overtakings(before: Entries, after: Entries, p: float) -> list[Overtaking]:
    """Return the changes between two rankings, the heaviest first. A word that is not shown stands below all others."""
    was = {entry.word: rank for rank, entry in enumerate(before)}
    now = {entry.word: rank for rank, entry in enumerate(after)}
    # Below this depth no pair carries a thousandth of the first one's weight.
    depth = int(np.log(1e-3) / np.log(p)) + 1
    changes = []
    for new_rank, riser in enumerate(after[:depth]):
        for old_rank, passed in enumerate(before[:depth]):
            has_flipped = riser.word == passed.word and riser != passed
            has_passed = old_rank < was.get(riser.word, len(was)) and new_rank < now.get(passed.word, len(now))
            if has_flipped or has_passed:
                changes.append(Overtaking(p ** max(old_rank, new_rank), riser, passed))
    return sorted(changes, key=lambda change: -change.weight)


class Blame:
    """`features` names each unit of the copy as the rankings do. Those go by the weights' size, or else by support."""

    def __init__(self, task: Task, copy: Variant, features: list[str], pairs: list[Overtaking], by_size: bool) -> None:
        self._task, self._copy, self._features, self._by_size = task, copy, features, by_size
        # The model cannot be asked about a word that a user's transformation deleted.
        self._pairs = [each for each in pairs if each.passed.word in features]
        # The whole text, and halves of it that keep every edit. A regressor's score is defined only near the whole.
        count = 1 if task.mode == "regression" else _CONTEXTS
        self._contexts = np.random.default_rng(derive_seed(task.seed, "blame")).random((count, len(task.units))) < 0.5
        self._contexts[0] = False
        self._contexts[:, copy.touched] = False

    @property
    def model_share(self) -> float | None:
        """From 0, where the model's preferences stayed as they were, to 1. None where no word passed another."""
        pairs = self._pairs[:_PAIRS]
        movements = [self._movement(each) for each in pairs]
        return float(np.average(movements, weights=[each.weight for each in pairs])) if pairs else None

    def is_backed(self, newcomers: Sequence[str]) -> bool:
        """Return whether the model clearly backs most of the change, or the rise of a substitute into the top words."""
        rises = ([each for each in self._pairs if each.riser.word == word] for word in newcomers)
        return any(self._mostly_clear(pairs[:_PAIRS]) for pairs in (*rises, self._pairs) if pairs)

    def _mostly_clear(self, pairs: list[Overtaking]) -> bool:
        """Return whether the model moved all the way on half of the pairs' weight. Ask no further than needed."""
        half, weights = sum(each.weight for each in pairs) / 2, {True: 0.0, False: 0.0}
        for each in pairs:
            weights[self._movement(each) == 1] += each.weight
            if weights[True] >= half or weights[False] > half:
                break
        return weights[True] >= half

    def _movement(self, pair: Overtaking) -> float:
        """Return how far the model moved towards the riser: 1 for a step from a tie to unanimity, 0 if it objects."""
        after = self._preference(pair, self._copy)
        if after < 0:
            return 0.0
        return float(np.clip(after - self._preference(pair, Variant.unedited(self._task.document)), 0, 1))

    def _preference(self, pair: Overtaking, text: Variant) -> float:
        """Return the model's vote in the copy or the original, from -1 for the passed entry to 1 for the riser."""
        riser, all_risers = self._units(pair.riser.word, text)
        passed, all_passed = self._units(pair.passed.word, text)
        neither = text.masks_from(self._contexts) | all_risers | all_passed
        task = self._task.on(text.document)

        def lead(first: Masks, second: Masks) -> Floats:
            difference = task.score(first) - task.score(second)
            return np.where(np.abs(difference) > _ROUNDING, np.sign(difference), 0)

        if pair.riser.word == pair.passed.word:
            support = lead(neither & ~riser, neither)
            return float(-support.mean() if pair.riser.opposes else support.mean())
        votes = lead(neither & ~riser, neither & ~passed)
        if self._by_size:
            # An effect r is larger than an effect p exactly where r - p and r + p have the same sign.
            votes *= lead(neither & ~riser & ~passed, neither)
        return float(votes.mean())

    def _units(self, feature: str, text: Variant) -> Masks:
        """Return masks of the feature's first occurrence and of all. A repeat would make up for a deleted word."""
        sources = self._copy.sources
        own = [position for position, name in enumerate(self._features) if name == feature]
        masks = np.zeros((2, len(text.document)), dtype=bool)
        for position in own:
            units = [position] if text is self._copy else list(sources[position])
            masks[0, units] |= sources[position] == sources[own[0]]
            masks[1, units] = True
        return masks
