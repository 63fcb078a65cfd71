"""XAIFooler's Algorithm 1, and the baselines that are made from it."""

from typing import Any

import numpy as np
from textattack.shared import AttackedText

from auditkit.attack.search.base import Search
from auditkit.attack.texts import units_by_word
from auditkit.seeds import derive_seed
from auditkit.settings.methods import ENOUGH_EDITS


class WordByWord(Search):
    """With both switches on it is the random baseline, and with one a row of the paper's Table 4."""

    def __init__(self, random_order: bool = False, random_choice: bool = False) -> None:
        self.random_order, self.random_choice = random_order, random_choice

    def perform_search(self, initial: Any) -> Any:
        original = text = initial.attacked_text
        generator = np.random.default_rng(derive_seed(self.goal_function.state.task.seed, "search"))
        words = self._open_words(original)
        current = initial
        for word in generator.permutation(words).tolist() if self.random_order else self._ascending(original, words):
            if self._is_over(current):
                break
            candidates = self._candidates(text, original, word)
            if candidates and self.random_choice:
                text = candidates[generator.integers(len(candidates))]
            elif candidates:
                current = self._best(current, candidates)
                text = current.attacked_text
        return current if text is current.attacked_text else self._explained_at_last(current, text)

    def extra_repr_keys(self) -> list[str]:
        return ["random_order", "random_choice"]

    def _open_words(self, original: AttackedText) -> list[int]:
        """The words that may be edited. Unless the user chose the kinds, typos join where the others are too few."""
        state = self.goal_function.state
        words = sorted(self.get_indices_to_order(original)[1])
        for word in words if state.settings.edits is None else ():
            self._candidates(original, original, word)
            if len(state.tried) >= ENOUGH_EDITS:
                return words
        state.add_typos()
        return words

    def _candidates(self, current: AttackedText, original: AttackedText, word: int) -> list[AttackedText]:
        """The edits of a word, indexed as in the original, that pass the constraints and keep the prediction."""
        place = int(current.attack_attrs["original_index_map"][word])
        indices = [place] if place >= 0 else []
        return self.goal_function.survivors(self.get_transformations(current, original, indices_to_modify=indices))

    def _explained_at_last(self, current: Any, text: AttackedText) -> Any:
        """Random edits are explained once, at the end, and are kept however little they changed."""
        results, _ = self.get_goal_results([text])
        return results[0] if results and results[0].rbo is not None else current

    def _ascending(self, original: AttackedText, words: list[int]) -> list[int]:
        """By the fall in the score when the word is deleted. The paper writes "descending" and means this."""
        state = self.goal_function.state
        task, units = state.task.on(state.original.document), units_by_word(original)
        masks = np.zeros((len(words), len(task.document)), dtype=bool)
        for row, word in enumerate(words):
            masks[row, units[word]] = True
        return [words[row] for row in np.argsort(-task.score(masks), kind="stable")]
