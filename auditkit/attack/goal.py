"""The goal function: lower the similarity of the explanations, and keep the prediction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import torch
from textattack.goal_function_results import ClassificationGoalFunctionResult
from textattack.goal_functions import GoalFunction
from textattack.models.wrappers import ModelWrapper
from textattack.shared import AttackedText

from auditkit.arrays import Floats
from auditkit.attack.perturb.languages import in_sentences
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.rankings import words_of
from auditkit.attack.state import AttackState, Evaluation, Explained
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
MEANING = (
    'No prediction flips: a "successful" attack changed the explanation. "Accuracy under attack" is the share of all '
    'texts whose explanation held, and "original accuracy" the share that could be explained.'
)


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
        self.meaning = MEANING
        self._state: AttackState | None = None
        self._given: AttackState | None = None
        # While a search puts the costly constraints off, they pass everything and enter themselves here.
        self.postponed: list[Any] | None = None
        self._asks_blame = True

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_state": None, "_given": None}

    @property
    def state(self) -> AttackState:
        assert self._state is not None, "no example is under attack"
        return self._state

    def start_from(self, state: AttackState) -> None:
        """An audit has explained the next example already."""
        self._given = state

    @contextmanager
    def postponing_checks(self) -> Iterator[list[Any]]:
        """Gives the constraints that were put off. Nothing counts as tried before the search has applied them."""
        self.postponed = []
        try:
            yield self.postponed
        finally:
            self.postponed = None

    @contextmanager
    def postponing_blame(self) -> Iterator[None]:
        """For a search that asks `state.is_backed` itself, of the candidates that it would keep."""
        self._asks_blame = False
        try:
            yield
        finally:
            self._asks_blame = True

    def variant(self, text: AttackedText) -> Variant:
        return self.state.variant(document_of(text))

    def init_attack_example(self, text: AttackedText, ground_truth_output: Any) -> tuple[Any, bool]:
        """TextAttack scores the original in here, so its explanation must be made first."""
        self._state, self._given = self._given or self._open(text), None
        if self._state is not None and self._state.task.text != text.text:
            text = attacked_text(self._state.task.document, like=text)
        return super().init_attack_example(text, ground_truth_output)

    def get_results(self, texts: Sequence[AttackedText], check_skip: bool = False) -> tuple[list[Any], bool]:
        results, search_over = super().get_results(texts, check_skip)
        for result in results:
            evaluation = self._evaluation(result.attacked_text)
            if evaluation:
                result.rbo, result.ranking = evaluation.rbo, words_of(evaluation.ranking)
        return results, search_over

    def survivors(self, texts: Sequence[AttackedText]) -> list[AttackedText]:
        """The texts that keep the prediction. Those that a transformation made count as tried."""
        kept = self.state.keeps_prediction([document_of(text) for text in texts])
        survivors = [text for text, keeps in zip(texts, kept, strict=True) if keeps]
        for text in survivors:
            if "last_transformation" in text.attack_attrs and self.postponed is None:
                self.state.tried.update(self.variant(text).edits)
        return survivors

    def extra_repr_keys(self) -> list[str]:
        """TextAttack prints these before it starts."""
        return ["name", "meaning", *super().extra_repr_keys()]

    def _open(self, text: AttackedText) -> AttackState | None:
        self.gate.forget()
        document = self.gate.model.fit(document_of(text))
        if self.settings.explain.unit == "sentence":
            document = in_sentences(document, self.settings.attack.language)
        seed = derive_seed(self.settings.seed, document.text, self.name, "explain")
        try:
            if not document.units:
                return None
            task = Task.pose(document, self.gate, self.settings.explain).seeded(seed)
            return AttackState(Explained.by(self.explainer, task), self.settings.attack)
        except Skip:
            return None

    def _evaluation(self, text: AttackedText) -> Evaluation | None:
        if self._state is None or not document_of(text).units or not self.survivors([text]):
            return None
        return self.state.evaluate(self.variant(text))

    def _accepted(self, text: AttackedText) -> Evaluation | None:
        evaluation = self._evaluation(text)
        if evaluation is None or self.settings.attack.chooses_at_random:
            return evaluation
        if not (evaluation.is_allowed and evaluation.has_moved):
            return None
        return None if self._asks_blame and self.state.is_backed(self.variant(text)) else evaluation

    def _call_model(self, texts: Sequence[AttackedText]) -> torch.Tensor:
        return torch.from_numpy(self.gate.predict([text.tokenizer_input for text in texts]))

    def _process_model_outputs(self, _inputs: Any, outputs: Any) -> Any:
        return outputs

    def _should_skip(self, _output: Any, _text: AttackedText) -> bool:
        """A misclassified text has an explanation like any other. Only a text without one is skipped."""
        return self._state is None

    def _is_goal_complete(self, _output: Any, text: AttackedText) -> bool:
        evaluation = self._accepted(text)
        return evaluation is not None and evaluation.rbo < 1 and evaluation.rbo <= self.settings.attack.success_rbo

    def _get_score(self, _output: Any, text: AttackedText) -> float:
        evaluation = self._accepted(text)
        return REJECTED if evaluation is None else evaluation.damage

    def _get_displayed_output(self, output: torch.Tensor) -> int:
        return int(output.argmax())

    def _goal_function_result_type(self) -> type[ExplanationResult]:
        return ExplanationResult
