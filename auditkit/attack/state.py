"""One document and one explainer under attack: what may change, what was tried, and how an edited copy scores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np

from auditkit.attack.blame import Blame, overtakings
from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.rankings import Entries, Entry, Ranker, words_of
from auditkit.document import count_words
from auditkit.errors import Skip
from auditkit.explainers.answers import explain
from auditkit.explainers.base import Explainer, Explanation
from auditkit.explainers.task import Task
from auditkit.metrics import similarity
from auditkit.seeds import derive_seed
from auditkit.settings.attack import AttackSettings


@dataclass(frozen=True)
class Explained:
    """What an attack starts from: a task, its explainer, the answer, and the model inputs that the answer took."""

    task: Task
    explainer: Explainer
    explanation: Explanation
    cost: int

    @classmethod
    def by(cls, explainer: Explainer, task: Task) -> "Explained":
        asked = task.gate.asked
        explanation = explain(explainer, task)
        return cls(task, explainer, explanation, task.gate.asked - asked)


@dataclass
class Evaluation:
    """A copy's explanation under the audited seed, set against the original's. The defaults are the original's own."""

    variant: Variant
    explanation: Explanation
    ranking: list[Entry]
    rbo: float = 1.0
    # What the search maximises.
    damage: float = 0.0
    # The substitutes that entered the top k. A word that the original has elsewhere is none.
    newcomers: Sequence[str] = ()
    # Whether the top words are still there, and no newcomer is among them if the settings bar that.
    is_allowed: bool = True
    # Whether the top k changed, or the settings do not ask for that.
    has_moved: bool = True


class AttackState:
    def __init__(self, explained: Explained, settings: AttackSettings) -> None:
        self.task, self.explainer, self.cost = explained.task, explained.explainer, explained.cost
        self.settings = settings
        self.original = Variant.editable(self.task.document)
        self.k = settings.k or min(5, max(1, sum(unit.is_word for unit in self.task.units) // 3))
        self.p = settings.p if settings.mass is None else similarity.persistence(self.k, settings.mass)
        self.ranker = Ranker(as_paper=settings.rankings == "paper")
        ranking = self.ranker.rank(self.original, explained.explanation)
        self.base = Evaluation(self.original, explained.explanation, ranking)
        self.top = words_of(ranking[: self.k])
        self.closed = self._closed_words()
        self.barred_in_original = self.barred(self.original)
        units = self.original.document.units
        self.open_words = sum(unit.is_word and at not in self.closed for at, unit in enumerate(units))
        self.budget = settings.budget(self.open_words)
        # The kinds of edit that this document gets, and the most words that are replaced by each. None is all.
        self.kinds = settings.first_kinds
        self.words_to_replace: int | None = None
        # If a search makes this a list, the costly constraints pass everything and enter themselves here.
        self.postponed: list[Any] | None = None
        # The edits that passed every language check and kept the prediction.
        self.tried: set[Edit] = set()
        # The copies by their text, since that is all that TextAttack passes on.
        self.variants = {self.task.text: self.original}
        # By text, the copies that were explained in full. None stands for one that the explainer skipped.
        self.evaluations: dict[str, Evaluation | None] = {}
        # By text, the copies that the search would have kept, and whether the model's own movement ruled each out.
        self.backed: dict[str, bool] = {}
        seeds = [derive_seed(self.task.seed, "search", number) for number in range(1, settings.search_seeds)]
        self._tasks = [self.task, *map(self.task.seeded, seeds)]

    def rbo(self, first: Entries, second: Entries) -> float:
        return similarity.rbo(first, second, self.p)

    def comparable(self, variant: Variant, *rankings: Entries) -> list[list[Entry]]:
        """Return each ranking in the words that the original and this copy both have."""
        return [self.ranker.comparable(variant, ranking, self.k) for ranking in rankings]

    def barred(self, variant: Variant) -> set[int]:
        """Return the positions that no edit may touch: those in closed sentences, or else the top k words.

        Repeated words are barred too, since editing one would split a feature in two. The paper allows that.
        """
        if variant.sentences:
            return {at for at, sources in enumerate(variant.sources) if self.closed.intersection(sources)}
        top = {at for at, feature in enumerate(self.ranker.features(variant)) if feature in self.top}
        units = () if self.ranker.as_paper else variant.document.units
        counts = Counter(unit.text.casefold() for unit in units)
        return top | {at for at, unit in enumerate(units) if unit.is_word and counts[unit.text.casefold()] > 1}

    def evaluate(self, variant: Variant) -> Evaluation | None:
        """Explain the copy with the search's seeds, once. Return None if the explainer skips it."""
        text = variant.document.text
        if text == self.task.text:
            return self.base
        if text not in self.evaluations:
            try:
                self.evaluations[text] = self._evaluate(variant)
            except Skip:
                self.evaluations[text] = None
        return self.evaluations[text]

    def is_backed(self, variant: Variant) -> bool:
        """Return whether the ranking changed because the model clearly did, which is no fault of the explainer."""
        text = variant.document.text
        if self.settings.blame and self.settings.traits.objective == "ranking" and text not in self.backed:
            evaluation = self.evaluate(variant)
            if evaluation and evaluation.damage > 0:
                self.backed[text] = self.blame(evaluation).is_backed(evaluation.newcomers)
        return self.backed.get(text, False)

    def blame(self, evaluation: Evaluation) -> Blame:
        variant = evaluation.variant
        before, after = self.comparable(variant, self.base.ranking, evaluation.ranking)
        by_size = self.base.explanation.claim != "order"
        pairs = overtakings(before, after, self.p)
        return Blame(self.task, variant.ranked, self.ranker.features(variant), pairs, by_size)

    def _closed_words(self) -> set[int]:
        """Where sentences are ranked, return the positions of the words in those that may not be edited.

        The sentences just below the top k are open, since they are the nearest to passing one of them, until they hold
        `attack.sentence_words`. So the attack on a long text costs no more than on a short one. A sentence that occurs
        twice stays closed. Chinese words are such groups of units too, and have no limit.
        """
        if self.original.sentences is None:
            return set()
        names = [sentence.casefold() for sentence in self.original.sentences.words]
        by_rank = list(dict.fromkeys([*words_of(self.base.ranking), *names]))
        limit = self.settings.sentence_words if self.original.sentences.in_sentences else float("inf")
        opened, words = set(), 0
        for name in by_rank[len(self.top) :]:
            if words < limit and names.count(name) == 1:
                opened.add(name)
                words += count_words(name)
        holders = self.original.holders(range(len(self.original.document)))
        return {position for position, holder in enumerate(holders) if names[holder] not in opened}

    def _evaluate(self, variant: Variant) -> Evaluation:
        ranked, features = variant.ranked, self.ranker.features(variant)
        explanations = [explain(self.explainer, task.on(ranked.document)) for task in self._tasks]
        rankings = [self.ranker.rank(variant, each) for each in explanations]
        before, after = self.comparable(variant, self.base.ranking, rankings[0])
        result = Evaluation(variant, explanations[0], rankings[0], self.rbo(before, after))
        if self.settings.traits.objective == "ranking":
            result.damage = self._agreement(self.original, self._originals) - self._agreement(variant, rankings)
            result.has_moved = after[: self.k] != before[: self.k] or not self.settings.require_drop
        else:
            result.damage = self._weight_shift(variant, explanations[0])
        shown = words_of(rankings[0])
        known, words = {word.casefold() for word in ranked.original.words}, ranked.document.words
        substitutes = {features[at] for at in ranked.changed if words[at].casefold() not in known}
        result.newcomers = [word for word in shown[: self.k] if word in substitutes and word not in self.top]
        # By default a top word that is no longer shown is damage, and blame judges a newcomer. The paper bars both.
        keeps_top = set(self.top).issubset(shown if self.ranker.as_paper else features)
        result.is_allowed = keeps_top and not (result.newcomers and self.settings.keep_substitutes_out)
        return result

    @cached_property
    def _originals(self) -> list[list[Entry]]:
        """The original's ranking under each of the search's seeds."""
        others = [explain(self.explainer, task) for task in self._tasks[1:]]
        return [self.base.ranking, *(self.ranker.rank(self.original, each) for each in others)]

    def _agreement(self, variant: Variant, rankings: Sequence[Entries]) -> float:
        """Return the mean similarity of each of the original's rankings with each of these."""
        measure = getattr(similarity, self.settings.similarity)
        depth = self.p if self.settings.similarity == "rbo" else self.k
        pairs = product(self.comparable(variant, *self._originals), self.comparable(variant, *rankings))
        return fmean(measure(before, after, depth) for before, after in pairs)

    def _weight_shift(self, variant: Variant, explanation: Explanation) -> float:
        """Return what the baselines `lom` and `l2` maximise, with the copy's weights laid on the original's units."""
        base, weights = self.base.explanation.weights, np.zeros(len(self.task.document))
        for sources, weight in zip(variant.ranked.sources, explanation.weights, strict=True):
            weights[list(sources[:1])] += weight
        by_centre = self.settings.traits.objective == "centre"
        return similarity.centre_shift(base, weights) if by_centre else float(np.linalg.norm(weights - base))
