"""One document and one explainer under attack: what may change, what was tried, and how an edited copy scores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from statistics import fmean

import numpy as np

from auditkit.attack.blame import Blame
from auditkit.attack.outcomes import Outcome, rules_for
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


@dataclass(frozen=True)
class Evaluation:
    """A copy's explanation under the audited seed, set against the original's."""

    explanation: Explanation
    ranking: list[Entry]
    rbo: float = 1.0
    # What the search maximises.
    damage: float = 0.0
    # The substitutes that entered the top k.
    newcomers: Sequence[str] = ()
    # It meets the rules of `outcomes`.
    is_allowed: bool = True
    # The top k changed, or the settings do not ask for that.
    has_moved: bool = True


class AttackState:
    def __init__(self, explained: Explained, settings: AttackSettings) -> None:
        self.task, self.explainer, self.cost = explained.task, explained.explainer, explained.cost
        self.settings = settings
        self.original = Variant.editable(self.task.document)
        self.k = settings.k or min(5, max(1, sum(unit.is_word for unit in self.task.units) // 3))
        self.p = settings.p if settings.mass is None else similarity.persistence(self.k, settings.mass)
        self.ranker = Ranker(as_paper=settings.rankings == "paper")
        self.base = Evaluation(explained.explanation, self.ranker.rank(self.original, explained.explanation))
        self.top = words_of(self.base.ranking[: self.k])
        by_rank = dict.fromkeys([*words_of(self.base.ranking), *self.ranker.features(self.original)])
        # The original's words that no edit may start at, for their sentence's sake. Empty where words are ranked.
        self.closed = closed_words(self.original, list(by_rank)[len(self.top) :], settings.sentence_words)
        units = self.original.document.units
        self.open_words = sum(unit.is_word and at not in self.closed for at, unit in enumerate(units))
        self.budget = settings.budget(self.open_words)
        # The kinds of edit that this document gets, and the most words that are replaced by each. None is all.
        self.kinds = settings.first_kinds
        self.words_to_replace: int | None = None
        # The edits that passed every language check and kept the prediction.
        self.tried: set[Edit] = set()
        # By text, the copies that were explained in full. None stands for one that the explainer skipped.
        self.evaluations: dict[str, Evaluation | None] = {}
        # The copies that the search would have kept, and whether the model's own movement ruled each out.
        self.backed: dict[str, bool] = {}
        self._variants = {self.task.text: self.original}

    def add_typos(self) -> bool:
        """Adds typos to this document's kinds of edit, and says whether it did. It does not if the user chose them."""
        if self.settings.edits is None:
            self.kinds = (*self.settings.first_kinds, "typos")
        return self.settings.edits is None

    def rbo(self, first: Entries, second: Entries) -> float:
        return similarity.rbo(first, second, self.p)

    def comparable(self, variant: Variant, ranking: Entries) -> list[Entry]:
        return self.ranker.comparable(variant, ranking, self.k)

    def remember(self, variant: Variant) -> None:
        """TextAttack passes on only the text, from which `variant` finds the edits again."""
        self._variants[variant.document.text] = variant

    def variant(self, document: Document) -> Variant:
        if document.text not in self._variants:
            self.remember(Variant.between(self.original.document, document, self.original.sentences))
        return self._variants[document.text]

    def protected(self, variant: Variant) -> list[int]:
        """The positions of the original explanation's top k words, or of the words in closed sentences."""
        if variant.sentences:
            return [position for position, sources in enumerate(variant.sources) if self.closed.intersection(sources)]
        return [position for position, feature in enumerate(self.ranker.features(variant)) if feature in self.top]

    def repeated(self, variant: Variant) -> list[int]:
        """The positions of the words that occur twice. Editing one of them would split a feature in two."""
        units = () if variant.sentences else variant.document.units
        counts = Counter(unit.text.casefold() for unit in units)
        return [position for position, unit in enumerate(units) if unit.is_word and counts[unit.text.casefold()] > 1]

    def allows(self, current: Variant, variant: Variant) -> bool:
        """The recipe's rules for words, by span: few edits, and none of a top word or of one that is repeated."""
        touched = set(variant.touched) - set(current.touched)
        return len(variant.edits) <= self.budget and touched.isdisjoint(self._barred)

    def keeps_prediction(self, documents: Sequence[Document]) -> list[bool]:
        """For each copy, whether the model answers as before. One that it would have to cut does not count."""
        task, model = self.task, self.task.gate.model
        before = task.output[task.target]
        # A regressor's output has no fixed scale, so above 1 the leeway is relative.
        leeway = self.settings.max_probability_change * max(1.0, abs(before))
        outputs = task.predict([document.fields for document in documents])
        same = (np.abs(outputs[:, task.target] - before) <= leeway) & task.keeps_prediction(outputs)
        return [bool(kept) and model.fit(document) is document for kept, document in zip(same, documents, strict=True)]

    def evaluate(self, variant: Variant) -> Evaluation | None:
        """Explains the copy with the search's seeds, once. None if the explainer skips it."""
        text = variant.document.text
        if text == self.task.text:
            return self.base
        if text not in self.evaluations:
            try:
                explanations = [explain(self.explainer, task.on(variant.ranked.document)) for task in self._tasks]
                self.evaluations[text] = self._score(variant, explanations)
            except Skip:
                self.evaluations[text] = None
        return self.evaluations[text]

    def damage_that_counts(self, variant: Variant) -> float | None:
        """An explained copy's damage. None if the explainer, a rule or blame has ruled it out."""
        evaluation = self.evaluations.get(variant.document.text)
        if evaluation is None or not evaluation.is_allowed or self.backed.get(variant.document.text):
            return None
        return evaluation.damage if evaluation.has_moved else 0.0

    def is_backed(self, variant: Variant) -> bool:
        """Whether the ranking changed because the model clearly did, which is no fault of the explainer."""
        text = variant.document.text
        if self.settings.blame and self.settings.traits.objective == "ranking" and text not in self.backed:
            evaluation = self.evaluate(variant)
            if evaluation and evaluation.damage > 0:
                self.backed[text] = self.blame(variant, evaluation).is_backed(evaluation.newcomers)
        return self.backed.get(text, False)

    def backed_edits(self) -> list[Edit]:
        """The edits that moved the model: those of the smallest backed copies, or just their new top words."""
        copies = [self._variants[text] for text, is_backed in self.backed.items() if is_backed]
        found: list[Edit] = []
        for copy in sorted(copies, key=lambda copy: len(copy.edits)):
            evaluation = self.evaluate(copy)
            if evaluation and set(found).isdisjoint(copy.edits):
                found += [edit for edit in copy.edits if edit.original.casefold() in evaluation.newcomers] or copy.edits
        return found

    def blame(self, variant: Variant, evaluation: Evaluation) -> Blame:
        before = self.comparable(variant, self.base.ranking)
        after = self.comparable(variant, evaluation.ranking)
        by_size = self.base.explanation.claim != "order"
        return Blame(self.task, variant.ranked, self.ranker.features(variant), before, after, self.p, by_size)

    def _score(self, variant: Variant, explanations: Sequence[Explanation]) -> Evaluation:
        rankings = [self.ranker.rank(variant, each) for each in explanations]
        before = self.comparable(variant, self.base.ranking)
        after = self.comparable(variant, rankings[0])
        if self.settings.traits.objective == "ranking":
            damage = self._agreement(self.original, self._originals) - self._agreement(variant, rankings)
            has_moved = after[: self.k] != before[: self.k] or not self.settings.require_drop
        else:
            damage, has_moved = self._weight_shift(variant, explanations[0]), True
        outcome = self._outcome(variant, words_of(rankings[0]))
        is_allowed = all(rule(outcome) for rule in rules_for(self.settings))
        rbo = self.rbo(before, after)
        return Evaluation(explanations[0], rankings[0], rbo, damage, outcome.newcomers, is_allowed, has_moved)

    def _outcome(self, variant: Variant, shown: list[str]) -> Outcome:
        features, ranked = self.ranker.features(variant), variant.ranked
        known = {word.casefold() for word in ranked.original.words}
        words = ranked.document.words
        substitutes = {features[at] for at in ranked.changed if words[at].casefold() not in known}
        newcomers = [word for word in shown[: self.k] if word in substitutes and word not in self.top]
        return Outcome(self.top, shown, features, newcomers)

    @cached_property
    def _barred(self) -> list[int]:
        return self.protected(self.original) + ([] if self.ranker.as_paper else self.repeated(self.original))

    @cached_property
    def _tasks(self) -> list[Task]:
        seeds = (derive_seed(self.task.seed, "search", number) for number in range(1, self.settings.search_seeds))
        return [self.task, *map(self.task.seeded, seeds)]

    @cached_property
    def _originals(self) -> list[list[Entry]]:
        """The original's ranking under each of the search's seeds."""
        others = [explain(self.explainer, task) for task in self._tasks[1:]]
        return [self.base.ranking, *(self.ranker.rank(self.original, each) for each in others)]

    def _agreement(self, variant: Variant, rankings: Sequence[Entries]) -> float:
        """The mean similarity of every one of the original's rankings with every one of these."""
        measure = getattr(similarity, self.settings.similarity)
        depth = self.p if self.settings.similarity == "rbo" else self.k
        befores = [self.comparable(variant, each) for each in self._originals]
        afters = [self.comparable(variant, each) for each in rankings]
        return fmean(measure(before, after, depth) for before, after in product(befores, afters))

    def _weight_shift(self, variant: Variant, explanation: Explanation) -> float:
        base, weights = self.base.explanation.weights, np.zeros(len(self.task.document))
        for sources, weight in zip(variant.ranked.sources, explanation.weights, strict=True):
            weights[list(sources[:1])] += weight
        by_centre = self.settings.traits.objective == "centre"
        return centre_shift(base, weights) if by_centre else float(np.linalg.norm(weights - base))
