"""The default search: guess what every edit would do, and explain in full only the most promising sets of them."""

from typing import Any

from textattack.shared import AttackedText

from auditkit.attack.search.base import Search
from auditkit.attack.search.refitting import Screen
from auditkit.attack.texts import successor

# An explanation that asks for no more inputs than this is cheaper to make than to guess.
_CHEAP = 64


class Screened(Search):
    def __init__(self, finalists: int = 2) -> None:
        self.finalists = finalists

    def perform_search(self, initial: Any) -> Any:
        original, current = initial.attacked_text, initial
        words = sorted(self.get_indices_to_order(original)[1])
        while not self._is_over(current):
            candidates = self._candidates(current.attacked_text, original, words)
            if all(text.num_words == original.num_words for text in candidates):
                # A word without a harmless edit will not get one from an edit elsewhere.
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
        goal = self.goal_function
        if goal.state.cost <= _CHEAP or len(candidates) <= self.finalists:
            return self._best(current, candidates)
        screen = Screen(goal.state, goal.variant(current.attacked_text), [goal.variant(text) for text in candidates])
        for plans in screen.proposals(self.finalists):
            texts = [self._combine(original, [candidates[index] for index in plan]) for plan in plans]
            if (best := self._best(current, texts)) is not current:
                return best
        return current

    def _combine(self, original: AttackedText, candidates: list[AttackedText]) -> AttackedText:
        """Make the candidates' edits one after another. One that the constraints then refuse is left out."""
        goal, text = self.goal_function, candidates[0]
        for candidate in candidates[1:]:
            variant = goal.variant(text)
            wanted = variant.with_all(each for each in goal.variant(candidate).edits if each not in variant.edits)
            if wanted is None:
                continue
            goal.state.remember(wanted)
            longer = successor(text, variant, wanted)
            longer.attack_attrs["last_transformation"] = candidate.attack_attrs["last_transformation"]
            words = longer.attack_attrs["newly_modified_indices"]
            if words and words <= set(self.get_indices_to_order(text)[1]):
                text = next(iter(goal.survivors(self.filter_transformations([longer], text, original))), text)
        return text
