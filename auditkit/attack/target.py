"""One document under attack: what may change, and how a changed copy is judged."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import product
from math import ceil
from statistics import fmean

import numpy as np

from auditkit.attack.rankings import Ranker, align, changed_positions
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


@dataclass(frozen=True)
class Outcome:
    """A document's explanation, set against the original's."""

    # One for each of the search's seeds. The first is the audited explanation's, and gives the ranking.
    explanations: Sequence[Explanation]
    ranking: list[str]
    rbo: float
    # What the search maximises; 0 for the original.
    damage: float
    admissible: bool

    @property
    def explanation(self) -> Explanation:
        return self.explanations[0]


class Contest:
    def __init__(self, task: Task, explainer: Explainer, settings: AttackSettings) -> None:
        self.task, self.explainer, self.settings = task, explainer, settings
        self.original = task.document
        asked = task.gate.asked
        explanation = explain(explainer, task)
        # The model inputs that one explanation asks for.
        self.cost = task.gate.asked - asked
        words = sum(unit.is_word for unit in self.original.units)
        self.k = settings.k or min(5, max(1, words // 3))
        self.p = settings.p if settings.mass is None else similarity.persistence(self.k, settings.mass)
        self.budget = max(settings.min_swaps, ceil(Fraction(str(settings.rate)) * words))
        self.ranker = Ranker(self.original, as_paper=settings.rankings == "paper")
        self.base = Outcome([explanation], self.ranker.rank(self.original, explanation), 1.0, 0.0, True)
        # The changes, as (position, new word), that passed the language and prediction constraints.
        self.tried: set[tuple[int, str]] = set()
        # The changed texts that were explained in full, and whether a substitute in the top k ruled each out.
        self.explained: dict[str, bool] = {}
        # The explainer skipped at least one changed text.
        self.refused = False
        self._outcomes: dict[str, Outcome | None] = {}

    def rbo(self, first: Ranking, second: Ranking) -> float:
        return similarity.rbo(first, second, self.p)

    @cached_property
    def leeway(self) -> float:
        """How far the explained output may move. A regressor's has no fixed scale, so above 1 this is relative."""
        return self.settings.max_probability_change * max(1.0, abs(float(self.task.output[self.task.target])))

    def protected(self, document: Document) -> list[int]:
        """The positions of the original explanation's top k words."""
        top = set(self.base.ranking[: self.k])
        return [position for position, feature in enumerate(self.ranker.features(document)) if feature in top]

    def repeated(self, document: Document) -> list[int]:
        """Swapping one of a word's occurrences would split a feature in two."""
        counts = Counter(word.casefold() for word in document.words)
        return [
            position
            for position, unit in enumerate(document.units)
            if unit.is_word and counts[unit.text.casefold()] > 1
        ]

    def keeps_prediction(self, documents: Sequence[Document]) -> list[bool]:
        """A copy that no longer fits the model would be cut, which is more than a swap."""
        task, model = self.task, self.task.gate.model
        outputs = task.predict([document.fields for document in documents])
        close = np.abs(outputs[:, task.target] - task.output[task.target]) <= self.leeway
        same = close & (outputs.argmax(axis=1) == task.output.argmax())
        return [bool(kept) and model.fit(document) is document for kept, document in zip(same, documents, strict=True)]

    def note_tried(self, document: Document) -> None:
        self.tried.update((at, document.units[at].text) for at in changed_positions(self.original, document))
        if len(document) < len(self.original):
            self.tried.add((len(document), ""))

    def outcome(self, document: Document) -> Outcome | None:
        """From the real explainer, with the original's seeds. None if the explainer skips the document."""
        if document.text == self.original.text:
            return self.start
        if document.text not in self._outcomes:
            try:
                explanations = [explain(self.explainer, task.on(document)) for task in self._tasks]
                outcome = self._outcomes[document.text] = self.judge(document, explanations)
                self.explained[document.text] = self._intrudes(document, outcome.ranking)
            except Skip:
                self._outcomes[document.text], self.refused = None, True
        return self._outcomes[document.text]

    def keep_only(self, document: Document) -> None:
        """Let go of the other candidates' explanations, whose samples are large."""
        self._outcomes = {text: outcome for text, outcome in self._outcomes.items() if text == document.text}

    def judge(self, document: Document, explanations: Sequence[Explanation]) -> Outcome:
        rankings = [self.ranker.rank(document, each) for each in explanations]
        ranking, rbo = rankings[0], self.rbo(self.base.ranking, rankings[0])
        if self.settings.method in {"l2", "lom"}:
            damage, dropped = self._weight_shift(document, explanations[0]), True
        else:
            damage = self._own_agreement - self._agreement(rankings)
            dropped = ranking[: self.k] != self.base.ranking[: self.k] or not self.settings.require_drop
        return Outcome(explanations, ranking, rbo, damage, dropped and self.keeps_top(document, ranking))

    def keeps_top(self, document: Document, ranking: Ranking) -> bool:
        """No top word vanished and, where that is asked for, no substitute entered the top k."""
        return set(self.base.ranking[: self.k]) <= set(ranking) and not self._intrudes(document, ranking)

    def _intrudes(self, document: Document, ranking: Ranking) -> bool:
        top, features = set(self.base.ranking[: self.k]), self.ranker.features(document)
        substitutes = {features[position] for position in changed_positions(self.original, document)} - top
        return self.settings.keep_substitutes_out and not substitutes.isdisjoint(ranking[: self.k])

    @cached_property
    def _tasks(self) -> list[Task]:
        seeds = (derive_seed(self.task.seed, "search", number) for number in range(1, self.settings.search_seeds))
        return [self.task, *map(self.task.seeded, seeds)]

    @cached_property
    def start(self) -> Outcome:
        """The original, explained with each of the search's seeds."""
        others = [explain(self.explainer, task) for task in self._tasks[1:]]
        return replace(self.base, explanations=[self.base.explanation, *others])

    @cached_property
    def _originals(self) -> list[list[str]]:
        return [self.ranker.rank(self.original, each) for each in self.start.explanations]

    @cached_property
    def _own_agreement(self) -> float:
        return self._agreement(self._originals)

    def _agreement(self, rankings: Sequence[Ranking]) -> float:
        """The mean similarity of every one of the original's rankings with every one of these."""
        name, pairs = self.settings.similarity, product(self._originals, rankings)
        return fmean(getattr(similarity, name)(*pair, self.p if name == "rbo" else self.k) for pair in pairs)

    def _weight_shift(self, document: Document, explanation: Explanation) -> float:
        base, weights = self.base.explanation.weights, np.zeros(len(self.original))
        for source, weight in zip(align(self.original, document), explanation.weights, strict=True):
            if source is not None:
                weights[source] = weight
        return centre_shift(base, weights) if self.settings.method == "lom" else float(np.linalg.norm(weights - base))
