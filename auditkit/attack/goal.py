"""The goal function: lower the similarity of the explanations, and keep the prediction."""

import sys
from collections.abc import Sequence
from itertools import compress
from typing import Any
from unittest.mock import patch

import numpy as np
from textattack.goal_function_results import ClassificationGoalFunctionResult
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.goal_functions.classification import ClassificationGoalFunction
from textattack.shared import AttackedText

from auditkit import reasons
from auditkit.attack.perturb.languages import in_sentences
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.rankings import words_of
from auditkit.attack.state import AttackState, Explained
from auditkit.attack.texts import attacked_text, changed_words, document_of
from auditkit.errors import Skip
from auditkit.explainers.base import Explainer
from auditkit.explainers.task import Task
from auditkit.models.gate import Gate
from auditkit.seeds import derive_seed
from auditkit.settings.audit import Settings
from auditkit.settings.budgets import split_budget

# Below every real score, so that no search takes a rejected candidate.
REJECTED = -2.0
MEANING = (
    'No prediction flips: a "successful" attack changed the explanation. "Accuracy under attack" is the share of all '
    'texts whose explanation held, and "original accuracy" the share that could be explained.'
)


class ExplanationResult(ClassificationGoalFunctionResult):
    """Also has the explanation's ranking of words, and its RBO with the original's; None where none was made."""

    rbo: float | None = None
    ranking: list[str] | None = None

    def get_colored_output(self, color_method: str | None = None) -> str:
        shown = super().get_colored_output(color_method)
        return shown if self.rbo is None else f"{shown}, RBO {self.rbo:.2f}"


class ExplanationShift(ClassificationGoalFunction):
    """Scores 1 - RBO with the original's explanation. `num_queries` counts candidates; the gate counts passes."""

    # The example under attack.
    state: AttackState
    # An audit has explained the next example already, and puts its state here.
    given: AttackState | None = None

    def __init__(self, gate: Gate, explainer: Explainer, name: str, settings: Settings) -> None:
        # TextAttack warns about every goal function that is not its own. The gate does the caching and the batching.
        with patch("textattack.shared.validators.validate_model_goal_function_compatibility"):
            super().__init__(gate, use_cache=False, model_batch_size=sys.maxsize)
        # TextAttack expects a function of texts here.
        self.model = gate.predict
        self.gate, self.explainer, self.name, self.settings = gate, explainer, name, settings
        self.meaning = MEANING

    def variant(self, text: AttackedText) -> Variant:
        """Return the text as a copy of the original. For one that a user's transformation made, find the edits."""
        document, original = document_of(text), self.state.original
        if document.text not in self.state.variants:
            self.state.variants[document.text] = Variant.between(original.document, document, original.sentences)
        return self.state.variants[document.text]

    def successor(self, current: AttackedText, after: Variant, transformation: Any) -> AttackedText:
        """Return `after` as the text that the transformation made of `current`."""
        self.state.variants[after.document.text] = after
        text = attacked_text(after.document, like=current)
        changes = changed_words(current, self.variant(current), text, after)
        text.attack_attrs.update(changes, previous_attacked_text=current, last_transformation=transformation)
        return text

    def init_attack_example(self, text: AttackedText, ground_truth_output: Any) -> tuple[Any, bool]:
        """TextAttack scores the original in here, so it is explained first. A text that cannot be is skipped."""
        try:
            self.state, self.given = self.given or self._open(text), None
        except Skip:
            (output,) = self._call_model([text])
            label = int(output.argmax())
            return ExplanationResult(text, output, label, Status.SKIPPED, REJECTED, 1, ground_truth_output), False
        if self.state.task.text != text.text:
            text = attacked_text(self.state.task.document, like=text)
        return super().init_attack_example(text, ground_truth_output)

    def get_results(
        self, texts: Sequence[AttackedText], check_skip: bool = False, asks_blame: bool = True
    ) -> tuple[list[Any], bool]:
        """Explain and score the texts. Without `asks_blame`, the search must itself ask `state.is_backed`."""
        # No text is skipped here, since a misclassified one has an explanation like any other.
        results, search_over = super().get_results(texts, check_skip=False)
        for result in results:
            if document_of(result.attacked_text).units and self.survivors([result.attacked_text]):
                self._judge(result, asks_blame)
        return results, search_over

    def survivors(self, texts: Sequence[AttackedText]) -> list[AttackedText]:
        """Return the texts that keep the prediction and fit the model. Their edits count as tried, if fully checked."""
        state, task = self.state, self.state.task
        before = task.output[task.target]
        # A regressor's output has no fixed scale, so above 1 the leeway is relative.
        leeway = state.settings.max_probability_change * max(1.0, abs(before))
        outputs = task.predict([document_of(text).fields for text in texts])
        same = (np.abs(outputs[:, task.target] - before) <= leeway) & task.keeps_prediction(outputs)
        survivors = []
        for text in compress(texts, same):
            document = document_of(text)
            if self.gate.model.fit(document) is document:
                survivors.append(text)
                if "last_transformation" in text.attack_attrs and state.postponed is None:
                    state.tried.update(self.variant(text).edits)
        return survivors

    def extra_repr_keys(self) -> list[str]:
        """TextAttack prints these before it starts."""
        return ["name", "meaning"]

    def _open(self, text: AttackedText) -> AttackState:
        """Explain an example as an audit would."""
        self.gate.forget()
        document = self.gate.model.fit(document_of(text))
        if self.settings.explain.unit == "sentence":
            document = in_sentences(document, self.settings.attack.language)
        if not document.units:
            raise Skip(reasons.EMPTY_TEXT)
        seed = derive_seed(self.settings.seed, document.text, split_budget(self.name)[0], "explain")
        task = Task.pose(document, self.gate, self.settings.explain).seeded(seed)
        return AttackState(Explained.by(self.explainer, task), self.settings.attack)

    def _judge(self, result: ExplanationResult, asks_blame: bool) -> None:
        """Explain the result's text, and score it unless a rule or blame rejects it."""
        state, variant = self.state, self.variant(result.attacked_text)
        evaluation = state.evaluate(variant)
        if evaluation is None:
            return
        result.rbo, result.ranking = evaluation.rbo, words_of(evaluation.ranking)
        if not state.settings.chooses_at_random:
            breaks_a_rule = not (evaluation.is_allowed and evaluation.has_moved)
            if breaks_a_rule or (asks_blame and state.is_backed(variant)):
                return
        result.score = evaluation.damage
        if evaluation.rbo < 1 and evaluation.rbo <= state.settings.success_rbo and not self.maximizable:
            result.goal_status = Status.SUCCEEDED

    def _is_goal_complete(self, _output: Any, _text: AttackedText) -> bool:
        """A result stands rejected until `_judge` accepts it."""
        return False

    def _get_score(self, _output: Any, _text: AttackedText) -> float:
        return REJECTED

    def _process_model_outputs(self, _inputs: Any, outputs: Any) -> Any:
        return outputs

    def _goal_function_result_type(self) -> type[ExplanationResult]:
        return ExplanationResult
