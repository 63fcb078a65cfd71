"""What both searches ask of TextAttack."""

from collections.abc import Iterable
from typing import Any

from textattack.goal_function_results import GoalFunctionResultStatus
from textattack.search_methods import SearchMethod
from textattack.shared import AttackedText

from auditkit.attack.goal import ExplanationShift
from auditkit.settings.methods import ENOUGH_EDITS


class Search(SearchMethod):
    goal_function: ExplanationShift

    @property
    def is_black_box(self) -> bool:
        return True

    def _open_words(self, original: AttackedText) -> list[int]:
        """The words that may be edited. Unless the user chose the kinds, typos join where the others are too few."""
        state = self.goal_function.state
        words = sorted(self.get_indices_to_order(original)[1])
        if state.settings.edits is None:
            for word in words:
                self._candidates(original, original, [word])
                if len(state.tried) >= ENOUGH_EDITS:
                    return words
            state.kinds = (*state.kinds, "typos")
        return words

    def _candidates(self, current: AttackedText, original: AttackedText, words: Iterable[int]) -> list[AttackedText]:
        """The edits of these words, indexed as in the original, that pass the constraints and keep the prediction."""
        places = current.attack_attrs["original_index_map"]
        indices = [int(places[word]) for word in words if places[word] >= 0]
        return self.goal_function.survivors(self.get_transformations(current, original, indices_to_modify=indices))

    def _best(self, current: Any, candidates: list[AttackedText]) -> Any:
        """The best candidate that is strictly better and that the model does not back, else the current result."""
        goal = self.goal_function
        with goal.postponing_blame():
            results, _ = self.get_goal_results(candidates)
        better = sorted((each for each in results if each.score > current.score), key=lambda each: -each.score)
        return next((each for each in better if not goal.state.is_backed(goal.variant(each.attacked_text))), current)

    def _is_over(self, current: Any) -> bool:
        goal = self.goal_function
        succeeded = current.goal_status == GoalFunctionResultStatus.SUCCEEDED
        return bool(goal.num_queries >= goal.query_budget or (succeeded and goal.settings.attack.stop_early))
