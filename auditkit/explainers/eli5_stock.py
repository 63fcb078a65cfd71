"""The `eli5` package's own TextExplainer, with its defaults."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from eli5.formatters.text_helpers import get_char_weights
from eli5.lime import TextExplainer

from auditkit import reasons
from auditkit.arrays import Floats
from auditkit.errors import InputError, Skip, describe
from auditkit.explainers.alignment import Span
from auditkit.explainers.answers import read_answer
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
        if not any(unit.is_word for unit in task.units):
            raise Skip(reasons.ELI5_NO_WORDS)
        explainer = _fit(task, self.settings.samples)
        _, target = task.as_choice(task.output[None])
        if target not in explainer.clf_.classes_:
            raise Skip(reasons.ELI5_CLASS_ABSENT)
        (answer,) = explainer.explain_prediction(targets=[target]).targets
        scores = {name: float(value) for name, value in explainer.metrics_.items() if np.isfinite(value)}
        if answer.weighted_spans is None:
            return Explanation(np.zeros(len(task.document)), details=scores)
        return replace(read_answer(task, _highlighting(task.text, explainer.token_pattern, answer)), details=scores)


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


def _highlighting(text: str, token_pattern: str, answer: Any) -> list[Span]:
    """Return each of eli5's words with the weight that colours it: its own, plus those of the word pairs it is in."""
    by_character = get_char_weights(answer.weighted_spans.docs_weighted_spans[0])
    # eli5 counts positions in the lower-cased text, in which "İ" is two characters.
    places = np.cumsum([0, *(len(character.lower()) for character in text)])
    spans = [match.span() for match in re.finditer(token_pattern, text)]
    return [(start, end, by_character[places[start] : places[end]].mean()) for start, end in spans]
