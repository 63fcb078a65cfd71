"""A document in the units that `explain.unit` asks for, and in an explainer's own words."""

from dataclasses import replace
from typing import Any

import numpy as np

from auditkit.document import Document
from auditkit.explainers.base import Explanation
from auditkit.explainers.task import Task
from auditkit.models.base import Model
from auditkit.settings.audit import Settings


def cut(document: Document, model: Model[Any], settings: Settings) -> Document:
    """Return the document, which is in words and fits the model, in the units that the settings ask for."""
    if settings.explain.unit == "token":
        return document.with_spans(model.token_spans(document))
    if settings.explain.unit == "sentence":
        # The dictionaries behind it take a second to import.
        from auditkit.attack.perturb.languages import in_sentences

        return in_sentences(document, settings.attack.language)
    return document


def in_own_words(task: Task, explanation: Explanation) -> tuple[Task, Explanation]:
    """Return the task and its explanation with each word that the explainer named as one unit.

    Only scripts without spaces have words of several units. If the explainer named none, the same task is returned.
    """
    if not explanation.words:
        return task, explanation
    document = task.document.with_words(explanation.words)
    firsts = [task.document.positions_in(unit.start, unit.end)[0] for unit in document.units]
    weights = np.add.reduceat(explanation.weights, firsts)
    return task.on(document), replace(explanation, weights=weights, words=())
