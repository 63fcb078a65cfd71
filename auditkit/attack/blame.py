"""Whose is a change in the ranking: the model's, or the explainer's?

Wherever two words traded places, the model is asked which of the two has the larger effect, before the edits and after.
Wherever a word changed its sign, it is asked which way the word works. Both are asked by deleting the words from the
same few contexts, and only the signs of differences count. So the answer holds on any scale of the scores, and is exact
for a model that adds up its words.
"""

from collections.abc import Sequence
from functools import cached_property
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


class _Overtaking(NamedTuple):
    """`riser` stood below `passed` and now stands above it, or is the same word with the other sign."""

    # It falls with the depth at which the change shows.
    weight: float
    riser: Entry
    passed: Entry


class Blame:
    """`features` names each unit of the copy as the two rankings do. They are by size, or else by support."""

    def __init__(
        self,
        task: Task,
        variant: Variant,
        features: Sequence[str],
        before: Entries,
        after: Entries,
        p: float,
        by_size: bool,
    ) -> None:
        self._task, self._variant, self._features = task, variant, features
        self._by_size = by_size
        # The model cannot be asked about a word that a user's transformation deleted.
        self._overtakings = [each for each in _overtakings(before, after, p) if each.passed.word in features]
        self._movements: dict[_Overtaking, float] = {}

    @property
    def model_share(self) -> float | None:
        """From 0, where the model's preferences stayed as they were, to 1. None where no word passed another."""
        pairs = self._overtakings[:_PAIRS]
        return (
            float(np.average([self._movement(e) for e in pairs], weights=[e.weight for e in pairs])) if pairs else None
        )

    def is_backed(self, newcomers: Sequence[str]) -> bool:
        """Whether the model clearly backs most of the change, or the rise of a substitute into the top words."""
        rises = ([each for each in self._overtakings if each.riser.word == word] for word in newcomers)
        return any(self._mostly_clear(pairs[:_PAIRS]) for pairs in (*rises, self._overtakings) if pairs)

    def _mostly_clear(self, pairs: list[_Overtaking]) -> bool:
        """Asks about no more pairs than it takes to know."""
        half, weights = sum(each.weight for each in pairs) / 2, {True: 0.0, False: 0.0}
        for each in pairs:
            weights[self._movement(each) == 1] += each.weight
            if weights[True] >= half or weights[False] > half:
                break
        return weights[True] >= half

    def _movement(self, pair: _Overtaking) -> float:
        """How far the model moved towards the riser: 1 for as far as from a tie to unanimity, 0 if it objects."""
        if pair not in self._movements:
            after = self._preference(pair, self._variant)
            moved = after - self._preference(pair, Variant.unedited(self._task.document)) if after >= 0 else 0.0
            self._movements[pair] = min(1.0, max(0.0, moved))
        return self._movements[pair]

    def _preference(self, pair: _Overtaking, text: Variant) -> float:
        """From -1, where the model sides with the passed entry in every context, to 1, where it takes the riser."""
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

    def _units(self, feature: str, text: Variant) -> tuple[Masks, Masks]:
        """The units of the feature's first occurrence, and of all. A repeat would make up for a deleted word."""
        variant = self._variant
        own = [position for position, name in enumerate(self._features) if name == feature]
        first = [position for position in own if variant.sources[position] == variant.sources[own[0]]]
        masks = np.zeros((2, len(text.document)), dtype=bool)
        for row, positions in enumerate((first, own)):
            masks[row, positions if text is variant else [at for each in positions for at in variant.sources[each]]] = 1
        return masks[0], masks[1]

    @cached_property
    def _contexts(self) -> Masks:
        """The whole text, and halves of it that keep every edit. A regressor's score is defined only near the whole."""
        count = 1 if self._task.mode == "regression" else _CONTEXTS
        masks = (
            np.random.default_rng(derive_seed(self._task.seed, "blame")).random((count, len(self._task.units))) < 0.5
        )
        masks[0] = False
        masks[:, self._variant.touched] = False
        return masks


def _overtakings(before: Entries, after: Entries, p: float) -> list[_Overtaking]:
    """The changes between two rankings, the heaviest first. A word that is not shown stands below all others."""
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
                changes.append(_Overtaking(p ** max(old_rank, new_rank), riser, passed))
    return sorted(changes, key=lambda change: -change.weight)
