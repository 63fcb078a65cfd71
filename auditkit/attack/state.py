"""One document and one explainer under attack: what may change, what was tried, and how an edited copy scores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import product
from math import ceil
from statistics import fmean

import numpy as np

from auditkit.attack.blame import Blame
from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.rankings import Entries, Entry, Ranker, words_of
from auditkit.attack.sentences import closed_words
from auditkit.document import Document
from auditkit.errors import Skip
from auditkit.explainers.answers import explain
from auditkit.explainers.base import Explainer, Explanation
from auditkit.explainers.task import Task
from auditkit.metrics import similarity
from auditkit.metrics.shifts import centre_shift
from auditkit.metrics.similarity import Ranking
from auditkit.seeds import derive_seed
from auditkit.settings.attack import AttackSettings

# The RBO between two seeds from which an explainer counts as free of noise.
_STEADY = 0.99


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


@dataclass(frozen=True)
class Evaluation:
    """A copy's explanation, set against the original's."""

    # One for each of the search's seeds. The first is the audited explanation's, and gives the ranking.
    explanations: Sequence[Explanation]
    ranking: list[Entry]
    rbo: float
    # What the search maximises; 0 for the original.
    damage: float
    # The ranking changed in a way that the settings count.
    admissible: bool


class AttackState:
    def __init__(self, explained: Explained, settings: AttackSettings) -> None:
        self.task, self.explainer, self.cost = explained.task, explained.explainer, explained.cost
        self.settings, self.original = settings, Variant.editable(explained.task.document)
        words = sum(unit.is_word for unit in self.task.units)
        self.k = settings.k or min(5, max(1, words // 3))
        self.p = settings.p if settings.mass is None else similarity.persistence(self.k, settings.mass)
        self.ranker = Ranker(as_paper=settings.rankings == "paper")
        ranking = self.ranker.rank(self.original, explained.explanation)
        self.base = Evaluation([explained.explanation], ranking, 1.0, 0.0, True)
        self.top = words_of(ranking[: self.k])
        by_rank = dict.fromkeys([*words_of(ranking), *self.ranker.features(self.original)])
        below_top = [word for word in by_rank if word not in self.top]
        # The original's words that no edit may start at, for their sentence's sake. Empty where words are ranked.
        self.closed = closed_words(self.original, below_top, settings.sentence_words)
        words = sum(unit.is_word and at not in self.closed for at, unit in enumerate(self.original.document.units))
        self.budget = max(settings.min_swaps, ceil(Fraction(str(settings.rate)) * words))
        # The kinds of edit that this document gets.
        self.kinds = settings.first_kinds
        # The edits that passed every language check and kept the prediction.
        self.tried: set[Edit] = set()
        # The copies that were explained in full, and whether a substitute in the top k ruled each out.
        self.explained: dict[str, bool] = {}
        # The copies that the search would have kept, and whether the model's own movement ruled each out.
        self.backed: dict[str, bool] = {}
        # The copies that the explainer skipped.
        self.refused: set[str] = set()
        self._variants = {self.task.text: self.original}
        self._evaluations: dict[str, Evaluation | None] = {}

    def rbo(self, first: Ranking, second: Ranking) -> float:
        return similarity.rbo(first, second, self.p)

    def remember(self, variant: Variant) -> None:
        """TextAttack passes on only the text, from which `variant` finds the edits again."""
        self._variants[variant.document.text] = variant

    def variant(self, document: Document) -> Variant:
        if document.text not in self._variants:
            self.remember(Variant.between(self.original.document, document, self.original.sentences))
        return self._variants[document.text]

    @cached_property
    def leeway(self) -> float:
        """How far the explained output may move. A regressor's has no fixed scale, so above 1 this is relative."""
        return self.settings.max_probability_change * max(1.0, abs(float(self.task.output[self.task.target])))

    def protected(self, variant: Variant) -> list[int]:
        """The positions of the original explanation's top k words, or of the words in closed sentences."""
        if variant.sentences:
            return [position for position, sources in enumerate(variant.sources) if self.closed.intersection(sources)]
        return [position for position, feature in enumerate(self.ranker.features(variant)) if feature in self.top]

    def repeated(self, variant: Variant) -> list[int]:
        """Editing one of a word's occurrences would split a feature in two. A repeated sentence is closed."""
        units = () if variant.sentences else variant.document.units
        counts = Counter(unit.text.casefold() for unit in units)
        return [position for position, unit in enumerate(units) if unit.is_word and counts[unit.text.casefold()] > 1]

    def allows(self, current: Variant, variant: Variant) -> bool:
        """The recipe's rules for words, by span: few edits, and none of a top word or of one that is repeated."""
        barred = self.protected(self.original) + ([] if self.ranker.as_paper else self.repeated(self.original))
        return len(variant.edits) <= self.budget and (set(variant.touched) - set(current.touched)).isdisjoint(barred)

    def keeps_prediction(self, documents: Sequence[Document]) -> list[bool]:
        """A copy that no longer fits the model would be cut, which is more than a harmless edit."""
        task, model = self.task, self.task.gate.model
        outputs = task.predict([document.fields for document in documents])
        close = np.abs(outputs[:, task.target] - task.output[task.target]) <= self.leeway
        same = close & task.keeps_prediction(outputs)
        return [bool(kept) and model.fit(document) is document for kept, document in zip(same, documents, strict=True)]

    def evaluate(self, variant: Variant) -> Evaluation | None:
        """From the real explainer, with the original's seeds. None if the explainer skips the copy."""
        text = variant.document.text
        if text == self.task.text:
            return self.start
        if text not in self._evaluations:
            try:
                tasks = (task.on(variant.ranked.document) for task in self._tasks)
                if self.settings.redraw:
                    tasks = (task.seeded(derive_seed(task.seed, "redraw", text)) for task in tasks)
                self._evaluations[text] = self.score(variant, [explain(self.explainer, task) for task in tasks])
            except Skip:
                self._evaluations[text] = None
        return self._evaluations[text]

    def try_out(self, variant: Variant) -> Evaluation | None:
        """`evaluate` for a copy that has passed every check, and so counts in the record."""
        evaluation = self.evaluate(variant)
        if evaluation is None:
            self.refused.add(variant.document.text)
        if evaluation and variant.edits:
            intruded = self.settings.keep_substitutes_out and bool(self._newcomers(variant, evaluation.ranking))
            self.explained[variant.document.text] = intruded
        return evaluation

    def is_backed(self, variant: Variant) -> bool:
        """Whether the ranking changed because the model clearly did, which is no fault of the explainer."""
        text = variant.document.text
        if self.settings.blame and self.settings.traits.objective == "ranking" and text not in self.backed:
            evaluation = self.evaluate(variant)
            if evaluation and evaluation.damage > 0:
                newcomers = self._newcomers(variant, evaluation.ranking)
                self.backed[text] = self.blame(variant, evaluation).is_backed(newcomers)
        return self.backed.get(text, False)

    def blame(self, variant: Variant, evaluation: Evaluation) -> Blame:
        before, after = (self.comparable(variant, each.ranking) for each in (self.base, evaluation))
        by_size = self.base.explanations[0].claim != "order"
        return Blame(self.task, variant.ranked, self.ranker.features(variant), before, after, self.p, by_size)

    def comparable(self, variant: Variant, ranking: Entries) -> list[Entry]:
        return self.ranker.comparable(variant, ranking, self.k)

    def score(self, variant: Variant, explanations: Sequence[Explanation]) -> Evaluation:
        """Of real explanations, or of guessed ones."""
        rankings = [self.ranker.rank(variant, each) for each in explanations]
        ranking = rankings[0]
        before, after = (self.comparable(variant, each) for each in (self.base.ranking, ranking))
        if self.settings.traits.objective == "ranking":
            damage = self._own_agreement - self._agreement(variant, rankings)
            dropped = after[: self.k] != before[: self.k] or not self.settings.require_drop
        else:
            damage, dropped = self._weight_shift(variant, explanations[0]), True
        admissible = dropped and self.keeps_top(variant, ranking)
        return Evaluation(explanations, ranking, self.rbo(before, after), damage, admissible)

    def keeps_top(self, variant: Variant, ranking: Entries) -> bool:
        """No top word left the text, or the paper's ranking, and if that is asked, no substitute entered the top k."""
        intruded = self.settings.keep_substitutes_out and self._newcomers(variant, ranking)
        left = words_of(ranking) if self.ranker.as_paper else self.ranker.features(variant)
        return set(self.top) <= set(left) and not intruded

    def _newcomers(self, variant: Variant, ranking: Entries) -> list[str]:
        """The substitutes that entered the top k."""
        features = self.ranker.features(variant)
        substitutes = {features[position] for position in variant.ranked.changed} - set(self.top)
        return [word for word in words_of(ranking[: self.k]) if word in substitutes]

    @cached_property
    def fresh_tasks(self) -> list[Task]:
        """With the seeds that are kept for the check after the search."""
        seeds = (derive_seed(self.task.seed, "fresh", number) for number in range(max(2, self.settings.fresh_seeds)))
        return [self.task.seeded(seed) for seed in seeds]

    @cached_property
    def is_noisy(self) -> bool:
        """Whether the seed changes the answer. This tells the search nothing about which edits suit the fresh seed."""
        other = explain(self.explainer, self.fresh_tasks[0])
        return self.rbo(self.base.ranking, self.ranker.rank(self.original, other)) < _STEADY

    @cached_property
    def _tasks(self) -> list[Task]:
        seeds = (derive_seed(self.task.seed, "search", number) for number in range(1, self.settings.search_seeds))
        return [self.task, *map(self.task.seeded, seeds)]

    @cached_property
    def start(self) -> Evaluation:
        """The original, explained with each of the search's seeds."""
        others = [explain(self.explainer, task) for task in self._tasks[1:]]
        return replace(self.base, explanations=[*self.base.explanations, *others])

    @cached_property
    def _originals(self) -> list[list[Entry]]:
        return [self.ranker.rank(self.original, each) for each in self.start.explanations]

    @cached_property
    def _own_agreement(self) -> float:
        return self._agreement(self.original, self._originals)

    def _agreement(self, variant: Variant, rankings: Sequence[Entries]) -> float:
        """The mean similarity of every one of the original's rankings with every one of these."""
        name = self.settings.similarity
        pairs = product(*([self.comparable(variant, each) for each in side] for side in (self._originals, rankings)))
        return fmean(getattr(similarity, name)(*pair, self.p if name == "rbo" else self.k) for pair in pairs)

    def _weight_shift(self, variant: Variant, explanation: Explanation) -> float:
        base, weights = self.base.explanations[0].weights, np.zeros(len(self.task.document))
        for sources, weight in zip(variant.ranked.sources, explanation.weights, strict=True):
            weights[list(sources[:1])] += weight
        by_centre = self.settings.traits.objective == "centre"
        return centre_shift(base, weights) if by_centre else float(np.linalg.norm(weights - base))
