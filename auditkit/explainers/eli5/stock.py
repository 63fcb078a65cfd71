"""The `eli5` package's own TextExplainer, with its defaults."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from eli5.formatters.text_helpers import get_char_weights
from eli5.lime import TextExplainer

from auditkit import reasons
from auditkit.arrays import Floats
from auditkit.document import Document
from auditkit.errors import InputError, Skip, describe
from auditkit.explainers.answers import unit_weights
from auditkit.explainers.base import Explanation
from auditkit.explainers.lime import fields_of
from auditkit.explainers.task import Task
from auditkit.models.gate import Gate
from auditkit.settings.explainers import LimeSettings


@dataclass(frozen=True)
class StockEli5:
    settings: LimeSettings

    def check_model(self, gate: Gate) -> None:
        if gate.model.regression:
            raise InputError("The eli5 package explains only classifiers. For a regression model, use eli5 or lime.")

    def explain(self, task: Task) -> Explanation:
        if task.mode == "regression":
            raise Skip(reasons.ELI5_NO_REGRESSION)
        if not any(unit.is_word for unit in task.units):
            raise Skip(reasons.ELI5_NO_WORDS)
        explainer = _fit(task, self.settings.samples)
        _, target = task.as_choice(task.output[None])
        if target not in explainer.clf_.classes_:
            raise Skip(reasons.ELI5_CLASS_ABSENT)
        (answer,) = explainer.explain_prediction(targets=[target]).targets
        scores = {name: float(value) for name, value in explainer.metrics_.items() if np.isfinite(value)}
        return Explanation(task.orient(_highlighting(task.document, answer)), details=scores)


def _fit(task: Task, samples: int) -> TextExplainer:
    def classify(texts: list[str]) -> Floats:
        # eli5 draws labels with NumPy, which refuses probabilities that a model has rounded.
        rows, _ = task.as_choice(task.predict([fields_of(task.document, text) for text in texts]))
        rows = rows.astype(float).clip(0)
        return rows / rows.sum(axis=1, keepdims=True)

    explainer = TextExplainer(n_samples=samples, random_state=task.seed)
    try:
        return explainer.fit(task.text, classify)
    except (ValueError, ZeroDivisionError) as error:
        # eli5 sets this once the model has answered. An earlier error is the model's, and no reason to skip.
        if not hasattr(explainer, "y_proba_"):
            raise
        raise Skip(reasons.ELI5_NO_FIT.filled(cause=describe(error))) from error


def _highlighting(document: Document, answer: Any) -> Floats:
    """The weight with which eli5 colours each unit: its word's own, plus those of the word pairs that it is in.

    eli5 knows no sentences, so each gets the sum of its words.
    """
    if answer.weighted_spans is None:
        return np.zeros(len(document))
    by_character = get_char_weights(answer.weighted_spans.docs_weighted_spans[0])
    # eli5 counts positions in the lower-cased text, in which "İ" is two characters.
    at = np.cumsum([0, *(len(character.lower()) for character in document.text)])
    words = Document.of(document.fields) if document.in_sentences else document
    spans = [(start, end, by_character[at[start] : at[end]].mean()) for _, start, end in words.units]
    return unit_weights(document, spans)
