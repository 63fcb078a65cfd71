"""What a function returned, as a table. Each ValueError's message continues a sentence about the model."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from auditkit.arrays import Floats
from auditkit.settings.model import ModelSettings

EXPECTED = "one row of class probabilities per text"
FROM_LABELS = (
    "An explanation is tested by how the scores move, so return them: scikit-learn's predict_proba, a pipeline called "
    "with top_k=None, or a language model's probabilities of the label words. If there is nothing but labels, "
    "list them in model.classes."
)
_ALL_SCORES = "Return every label's score, as a pipeline does with top_k=None and fastText with k=-1."
_PLACEHOLDER = re.compile(r"(LABEL_|)\d+")

Scores = dict[str, Any]


class AnswerReader:
    """Reads rows of numbers, or scores that come with their labels. It learns the labels from the probe's answers."""

    def __init__(self, answers: Sequence[Any], settings: ModelSettings, classes: Sequence[str] = ()) -> None:
        """`classes` are the model's own, in the order of its outputs, where they are known."""
        rows = [row for answer in answers for row in _labelled(answer) or ()]
        labels = {label for row in rows for label in row}
        self._labels = _in_order(labels, settings.classes or (classes if set(classes) == labels else None))
        self._top_only = bool(rows) and all(len(row) == 1 for row in rows)
        self._rival: str | None = None
        self._is_one_choice = not settings.wants_multi_label
        self.notices: list[str] = []
        if self._top_only and len(self._labels) > 1 and (len(self._labels) > 2 or settings.wants_multi_label):
            raise ValueError(f"returned only the top one of its {len(self._labels)} labels. {_ALL_SCORES}")
        if self._top_only and settings.output != "regression":
            self.notices.append(
                "The model returns one label's score. It is taken to have two classes, so the other gets the rest."
            )

    @property
    def classes(self) -> list[str]:
        """Empty where the answers are bare numbers."""
        return [f"not {self._labels[0]}", *self._labels] if len(self._labels) == 1 else self._labels

    def table(self, answer: Any, rows: int) -> Floats:
        labelled = _labelled(answer) if self._labels else None
        return _as_table(answer if labelled is None else [self._row(scores) for scores in labelled], rows)

    def _row(self, scores: Scores) -> list[Any]:
        if scores.keys() == set(self._labels):
            return [scores[label] for label in self._labels]
        if not self._top_only and scores.keys() < set(self._labels) and self._holds_all_probability(scores):
            return [scores.get(label, 0.0) for label in self._labels]
        if not self._top_only or len(scores) != 1:
            raise ValueError(f"returned the labels {sorted(scores)}, and {self._labels} are expected. {_ALL_SCORES}")
        ((label, score),) = scores.items()
        if len(self._labels) == 1:
            # The probe may have met only one of the two classes.
            self._rival = self._rival or label
        if label not in {*self._labels, self._rival} or not isinstance(score, float | int | np.number) or score < 0.499:
            raise ValueError(f"returned only its top label, and seems to have more than two. {_ALL_SCORES}")
        return [score if known == label else 1 - score for known in self._labels]

    def _holds_all_probability(self, scores: Scores) -> bool:
        """fastText leaves out the labels whose probability is next to nothing."""
        return self._is_one_choice and abs(sum(scores.values()) - 1) < 1e-3


def snapshot(answer: Any) -> Any:
    """A function may write its next answer into the same array."""
    return answer.clone() if hasattr(answer, "detach") else answer.copy() if hasattr(answer, "copy") else answer


def _labelled(answer: Any) -> list[Scores] | None:
    if not isinstance(answer, list | tuple) or not answer:
        return None
    if _is_fasttexts(answer):
        answer = [list(zip(labels, scores, strict=True)) for labels, scores in zip(*answer, strict=True)]
    rows = [_scores(row) for row in answer]
    return None if None in rows else [row for row in rows if row is not None]


def _is_fasttexts(answer: Sequence[Any]) -> bool:
    """fastText's `predict` returns two lists: the labels for each text, and their scores."""
    if not isinstance(answer, tuple) or len(answer) != 2 or not isinstance(answer[0], list):
        return False
    return all(isinstance(row, list | tuple) and all(isinstance(each, str) for each in row) for row in answer[0])


def _scores(row: Any) -> Scores | None:
    """Read a classification or zero-shot pipeline's row, a mapping from labels to scores, or pairs of the two."""
    if isinstance(row, Mapping):
        if {"labels", "scores"} <= row.keys():
            return dict(zip(map(str, row["labels"]), row["scores"], strict=True))
        if "label" not in row:
            return {str(label): score for label, score in row.items()} or None
        row = [row]
    if not isinstance(row, list | tuple) or not row:
        return None
    if all(isinstance(each, Mapping) and {"label", "score"} <= each.keys() for each in row):
        return {str(each["label"]): each["score"] for each in row}
    if all(isinstance(each, list | tuple) and len(each) == 2 and isinstance(each[0], str) for each in row):
        return {label.removeprefix("__label__"): score for label, score in row}
    return None


def _in_order(labels: set[str], given: Sequence[str] | None) -> list[str]:
    """An answer's own order follows its scores, so the user's is taken, or else the alphabet's."""
    ordered = sorted(labels, key=lambda label: re.sub(r"\d+", lambda number: number[0].zfill(9), label))
    if not labels or given is None:
        return ordered
    by_name = {label.casefold(): label for label in ordered}
    if len(by_name) == len(labels) and by_name.keys() <= {name.casefold() for name in given}:
        return [by_name.get(name.casefold(), name) for name in given]
    if numbered := _PLACEHOLDER.fullmatch(ordered[0]):
        placeholders = [f"{numbered[1]}{index}" for index in range(len(given))]
        if labels <= set(placeholders):
            return placeholders
    raise ValueError(f"returned the labels {ordered}, so model.classes must list those.")


def _as_table(answer: Any, rows: int) -> Floats:
    if hasattr(answer, "detach"):
        answer = answer.detach().cpu().double()
    try:
        table = np.asarray(answer)
        if table.dtype.kind in "US" or table.ndim == 0:
            raise TypeError
        table = table.astype(np.float64)
    except (TypeError, ValueError):
        raise ValueError(
            f"returned a {type(answer).__name__} that is no table of numbers; expected {EXPECTED}. {FROM_LABELS}"
        ) from None
    if table.ndim == 3 and table.shape[2] == 2 and np.allclose(table.sum(axis=2), 1, atol=1e-3):
        # Absent and present for each label. scikit-learn lists one table per label, and SetFit stacks them by text.
        by_label = isinstance(answer, list) and isinstance(answer[0], np.ndarray)
        table = table[..., 1].T if by_label else table[..., 1]
    if table.ndim > 2 or len(table) != rows or table.size == 0:
        raise ValueError(f"returned shape {table.shape} for {rows} texts; expected {EXPECTED}.")
    if not np.isfinite(table).all():
        raise ValueError(f"returned NaN or infinity; expected {EXPECTED}.")
    return table.reshape(rows, -1)
