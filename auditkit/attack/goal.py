"""The goal function: lower the similarity of the explanations, and keep the prediction."""

from collections.abc import Sequence
from typing import Any
from unittest.mock import patch

import torch
from textattack.goal_function_results import ClassificationGoalFunctionResult
from textattack.goal_functions import GoalFunction
from textattack.models.wrappers import ModelWrapper
from textattack.shared import AttackedText

from auditkit.arrays import Floats
from auditkit.attack.target import Contest, Outcome
from auditkit.attack.texts import attacked_text, document_of
from auditkit.document import Text
from auditkit.errors import Skip
from auditkit.explainers.base import Explainer
from auditkit.explainers.task import Task
from auditkit.models.gate import Gate
from auditkit.seeds import derive_seed
from auditkit.settings.audit import Settings

# Below every real score, so that no search takes a rejected candidate.
REJECTED = -2.0


class GateWrapper(ModelWrapper):
    """The gate, as TextAttack expects a model."""

    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self.model = gate.model

    def __call__(self, texts: Sequence[Text], **_: Any) -> Floats:
        return self.gate.predict(texts)


class ExplanationResult(ClassificationGoalFunctionResult):
    """Also has the explanation's ranking of words, and its RBO with the original's; None where none was made."""

    rbo: float | None = None
    ranking: list[str] | None = None

    def get_colored_output(self, color_method: str | None = None) -> str:
        shown = super().get_colored_output(color_method)
        return shown if self.rbo is None else f"{shown}, RBO {self.rbo:.2f}"


class ExplanationShift(GoalFunction):
    """Scores 1 - RBO with the original's explanation. `num_queries` counts candidates; the gate counts passes."""

    def __init__(self, gate: Gate, explainer: Explainer, name: str, settings: Settings) -> None:
        # TextAttack warns about every goal function that is not its own.
        with patch("textattack.shared.validators.validate_model_goal_function_compatibility"):
            super().__init__(GateWrapper(gate), use_cache=False)
        self.gate, self.explainer, self.name, self.settings = gate, explainer, name, settings
        self._contest: Contest | None = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_contest": None}

    @property
    def contest(self) -> Contest:
        assert self._contest is not None, "no example is under attack"
        return self._contest

    def init_attack_example(self, text: AttackedText, ground_truth_output: Any) -> tuple[Any, bool]:
        """The original is scored in here, so its explanation is made first. An audit brings the one that it has."""
        self._contest = text.attack_attrs.pop("contest", None) or self._open(text)
        if self._contest is not None and self._contest.original.text != text.text:
            text = attacked_text(self._contest.original, like=text)
        return super().init_attack_example(text, ground_truth_output)

    def get_results(self, texts: Sequence[AttackedText], check_skip: bool = False) -> tuple[list[Any], bool]:
        results, search_over = super().get_results(texts, check_skip)
        for result in results:
            if outcome := self._outcome(result.attacked_text):
                result.rbo, result.ranking = outcome.rbo, outcome.ranking
        return results, search_over

    def survivors(self, texts: Sequence[AttackedText]) -> list[AttackedText]:
        """The texts that keep the prediction. Those that a transformation made count as tried."""
        kept = self.contest.keeps_prediction([document_of(text) for text in texts])
        survivors = [text for text, keeps in zip(texts, kept, strict=True) if keeps]
        for text in survivors:
            if "last_transformation" in text.attack_attrs:
                self.contest.note_tried(document_of(text))
        return survivors

    def extra_repr_keys(self) -> list[str]:
        return ["name", *super().extra_repr_keys()]

    def _open(self, text: AttackedText) -> Contest | None:
        self.gate.forget()
        document = self.gate.model.fit(document_of(text))
        seed = derive_seed(self.settings.seed, document.text, self.name, "explain")
        try:
            if not document.units:
                return None
            return Contest(
                Task.pose(document, self.gate, self.settings.explain).seeded(seed), self.explainer, self.settings.attack
            )
        except Skip:
            return None

    def _outcome(self, text: AttackedText) -> Outcome | None:
        if self._contest is None or not document_of(text).units or not self.survivors([text]):
            return None
        return self.contest.outcome(document_of(text))

    def _accepted(self, text: AttackedText) -> Outcome | None:
        outcome = self._outcome(text)
        unguided = self.settings.attack.method == "random" or self.settings.attack.choice == "random"
        return outcome if outcome and (outcome.admissible or unguided) else None

    def _call_model(self, texts: Sequence[AttackedText]) -> torch.Tensor:
        return torch.from_numpy(self.gate.predict([text.tokenizer_input for text in texts]))

    def _process_model_outputs(self, _inputs: Any, outputs: Any) -> Any:
        return outputs

    def _should_skip(self, _output: Any, _text: AttackedText) -> bool:
        """A misclassified text has an explanation like any other. Only a text without one is skipped."""
        return self._contest is None

    def _is_goal_complete(self, _output: Any, text: AttackedText) -> bool:
        outcome = self._accepted(text)
        return outcome is not None and outcome.rbo < 1 and outcome.rbo <= self.settings.attack.success_rbo

    def _get_score(self, _output: Any, text: AttackedText) -> float:
        outcome = self._accepted(text)
        return REJECTED if outcome is None else outcome.damage

    def _get_displayed_output(self, output: torch.Tensor) -> int:
        return int(output.argmax())

    def _goal_function_result_type(self) -> type[ExplanationResult]:
        return ExplanationResult
