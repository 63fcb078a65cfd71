"""What both searches ask of TextAttack."""

from typing import Any

from textattack.goal_function_results import GoalFunctionResultStatus
from textattack.search_methods import SearchMethod
from textattack.shared import AttackedText

from auditkit.attack.goal import ExplanationShift


class Search(SearchMethod):
    goal_function: ExplanationShift

    @property
    def is_black_box(self) -> bool:
        return True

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
