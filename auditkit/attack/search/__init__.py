"""The paper's word-by-word search, and ours, which screens candidates before it explains them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from textattack.goal_function_results import GoalFunctionResultStatus
from textattack.search_methods import SearchMethod
from textattack.shared import AttackedText

from auditkit.attack.goal import ExplanationShift
from auditkit.attack.rankings import changed_positions
from auditkit.attack.search.refitting import Screen
from auditkit.attack.texts import document_of, successor, units_by_word
from auditkit.document import Document
from auditkit.seeds import derive_seed

# An explanation that asks for no more inputs than this is cheaper to make than to guess.
_CHEAP = 64


class _Search(SearchMethod):
    goal_function: ExplanationShift

    @property
    def is_black_box(self) -> bool:
        return True

    def _candidates(self, current: AttackedText, original: AttackedText, words: Iterable[int]) -> list[AttackedText]:
        """The changes of these words, indexed as in the original, that pass all constraints and keep the prediction."""
        places = current.attack_attrs["original_index_map"]
        indices = [int(places[word]) for word in words if places[word] >= 0]
        return self.goal_function.survivors(self.get_transformations(current, original, indices_to_modify=indices))

    def _best(self, current: Any, candidates: list[AttackedText]) -> Any:
        """The best candidate if it is strictly better, else the current result."""
        results, _ = self.get_goal_results(candidates)
        best = max([current, *results], key=lambda result: result.score)
        self.goal_function.contest.keep_only(document_of(best.attacked_text))
        return best

    def _is_over(self, current: Any) -> bool:
        goal = self.goal_function
        succeeded = current.goal_status == GoalFunctionResultStatus.SUCCEEDED
        return bool(goal.num_queries >= goal.query_budget or (succeeded and goal.settings.attack.stop_early))


class WordByWord(_Search):
    """Algorithm 1. With both switches on it is the random baseline, and with one a row of Table 4."""

    def __init__(self, random_order: bool = False, random_choice: bool = False) -> None:
        self.random_order, self.random_choice = random_order, random_choice

    def perform_search(self, initial: Any) -> Any:
        original = text = initial.attacked_text
        generator = np.random.default_rng(derive_seed(self.goal_function.contest.task.seed, "search"))
        words = sorted(self.get_indices_to_order(original)[1])
        current = initial
        for word in generator.permutation(words).tolist() if self.random_order else self._ascending(original, words):
            if self._is_over(current):
                break
            candidates = self._candidates(text, original, [word])
            if candidates and self.random_choice:
                text = candidates[generator.integers(len(candidates))]
            elif candidates:
                current = self._best(current, candidates)
                text = current.attacked_text
        return current if text is current.attacked_text else self._best_effort(current, text)

    def extra_repr_keys(self) -> list[str]:
        return ["random_order", "random_choice"]

    def _best_effort(self, current: Any, text: AttackedText) -> Any:
        """Random swaps are explained once, at the end, and stand however little they did."""
        results, _ = self.get_goal_results([text])
        return results[0] if results and results[0].rbo is not None else current

    def _ascending(self, original: AttackedText, words: list[int]) -> list[int]:
        """By the fall in the score when the word is deleted. The paper writes "descending" and means this."""
        task, units = self.goal_function.contest.task, units_by_word(original)
        masks = np.zeros((len(words), len(task.document)), dtype=bool)
        for row, word in enumerate(words):
            masks[row, units[word]] = True
        return [words[row] for row in np.argsort(-task.score(masks), kind="stable")]


class Screened(_Search):
    """Each round screens the swaps of all words, and explains in full only the few most promising sets of them."""

    def __init__(self, finalists: int = 2) -> None:
        self.finalists = finalists

    def perform_search(self, initial: Any) -> Any:
        original, current = initial.attacked_text, initial
        words = sorted(self.get_indices_to_order(original)[1])
        while not self._is_over(current):
            candidates = self._candidates(current.attacked_text, original, words)
            if all(text.num_words == original.num_words for text in candidates):
                # A word without a harmless swap will not get one from a swap elsewhere.
                words = sorted(
                    {word for text in candidates for word in text.attack_attrs.get("newly_modified_indices", words)}
                )
            best = self._round(current, original, candidates)
            if best is current:
                break
            current = best
        return current

    def extra_repr_keys(self) -> list[str]:
        return ["finalists"]

    def _round(self, current: Any, original: AttackedText, candidates: list[AttackedText]) -> Any:
        contest, document = self.goal_function.contest, document_of(current.attacked_text)
        if contest.cost <= _CHEAP or len(candidates) <= self.finalists:
            return self._best(current, candidates)
        outcome = contest.outcome(document)
        assert outcome is not None
        screen = Screen(contest, document, outcome, [document_of(text) for text in candidates])
        for plans in screen.proposals(self.finalists):
            texts = [self._combine(document, original, [candidates[index] for index in plan]) for plan in plans]
            if (best := self._best(current, texts)) is not current:
                return best
        return current

    def _combine(self, start: Document, original: AttackedText, candidates: list[AttackedText]) -> AttackedText:
        """Make the candidates' swaps one after another. One that the constraints then refuse is left out."""
        text = candidates[0]
        for candidate in candidates[1:]:
            (position,) = changed_positions(start, document_of(candidate))
            wanted = document_of(text).replace(position, document_of(candidate).units[position].text)
            words = {word for word, units in enumerate(units_by_word(text)) if position in units}
            if words and words <= set(self.get_indices_to_order(text)[1]):
                longer = successor(text, wanted, words)
                longer.attack_attrs["last_transformation"] = candidate.attack_attrs["last_transformation"]
                text = next(
                    iter(self.goal_function.survivors(self.filter_transformations([longer], text, original))), text
                )
        return text
