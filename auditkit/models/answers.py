"""Reads what a function returned as a table of numbers, with a row for each text and a column for each class."""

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


class Unreadable(ValueError):
    """An answer cannot be used. The message goes on from "The model returned"."""


def replies_in(answer: Any, texts: int) -> list[Any]:
    """Split a function's answer for so many texts into its reply to each. An array or a tensor is copied."""
    if not isinstance(answer, list | tuple):
        replies = (answer if hasattr(answer, "tolist") else np.asarray(answer)).tolist()
    elif _is_fasttexts(answer):
        replies = [list(zip(labels, scores, strict=True)) for labels, scores in zip(*answer, strict=True)]
    elif all(isinstance(each, np.ndarray) and each.ndim == 2 for each in answer):
        # scikit-learn lists one table for each of several labels.
        replies = list(zip(*answer, strict=False))
    else:
        replies = list(answer)
    if not isinstance(replies, list):
        raise Unreadable(f"a {type(answer).__name__} that is no table of numbers; expected {EXPECTED}. {FROM_LABELS}")
    if len(replies) != texts:
        raise Unreadable(f"shape {np.array(replies, dtype=object).shape} for {texts} texts; expected {EXPECTED}.")
    return replies


class Columns:
    """Turns replies into a table. Scores that come with their `labels` are put into the order of those."""

    def __init__(self, replies: Sequence[Any], settings: ModelSettings, classes: Sequence[str]) -> None:
        """Learn the labels from the replies to the probe. `classes` are the model's own, where they are known."""
        rows = _labelled(replies)
        labels = {label for row in rows for label in row}
        self.labels = _in_order(labels, settings.classes or (classes if set(classes) == labels else None))
        # Each reply has only its top label's score. That is enough for two classes.
        self.top_only = {len(row) for row in rows} == {1}
        self._seen = set(self.labels)
        self._is_one_choice = not settings.wants_multi_label
        if self.top_only and len(self.labels) > (2 if self._is_one_choice else 1):
            raise Unreadable(f"only the top one of its {len(self.labels)} labels. {_ALL_SCORES}")

    def table(self, replies: Sequence[Any]) -> Floats:
        """Return a row of numbers for each reply."""
        rows = _labelled(replies) if self.labels else []
        return _as_table([self._row(scores) for scores in rows] or replies)

    def _row(self, scores: dict[str, Any]) -> list[Any]:
        if scores.keys() == set(self.labels):
            return [scores[label] for label in self.labels]
        if self.top_only and len(scores) == 1:
            return self._row_of_two(*scores.popitem())
        # fastText leaves out the labels whose probability is next to nothing.
        if self._is_one_choice and scores.keys() < set(self.labels) and abs(sum(scores.values()) - 1) < 1e-3:
            return [scores.get(label, 0.0) for label in self.labels]
        raise Unreadable(f"the labels {sorted(scores)}, and {self.labels} are expected. {_ALL_SCORES}")

    def _row_of_two(self, label: str, score: Any) -> list[Any]:
        # The probe may have met only one of the two classes.
        if len(self._seen) == 1:
            self._seen.add(label)
        if label not in self._seen or not isinstance(score, float | int | np.number) or score < 0.499:
            raise Unreadable(f"only its top label, and seems to have more than two. {_ALL_SCORES}")
        return [score if known == label else 1 - score for known in self.labels]


def _is_fasttexts(answer: Sequence[Any]) -> bool:
    """fastText's `predict` returns two lists: the labels for each text, and their scores."""
    if not isinstance(answer, tuple) or len(answer) != 2 or not isinstance(answer[0], list):
        return False
    return all(isinstance(row, list | tuple) and all(isinstance(each, str) for each in row) for row in answer[0])


def _labelled(replies: Sequence[Any]) -> list[dict[str, Any]]:
    """Return each reply's scores by label, or an empty list unless all replies have labels."""
    rows = [_scores(reply) for reply in replies]
    return rows if all(rows) else []


def _scores(reply: Any) -> dict[str, Any]:
    """Read a classification or zero-shot pipeline's reply, a mapping from labels to scores, or pairs of the two."""
    if isinstance(reply, Mapping):
        if {"labels", "scores"} <= reply.keys():
            return dict(zip(map(str, reply["labels"]), reply["scores"], strict=True))
        if "label" not in reply:
            return {str(label): score for label, score in reply.items()}
    parts = reply if isinstance(reply, list | tuple) else [reply]
    if all(isinstance(each, Mapping) and {"label", "score"} <= each.keys() for each in parts):
        return {str(each["label"]): each["score"] for each in parts}
    if all(isinstance(each, list | tuple) and len(each) == 2 and isinstance(each[0], str) for each in parts):
        return {label.removeprefix("__label__"): score for label, score in parts}
    return {}


def _in_order(labels: set[str], given: Sequence[str] | None) -> list[str]:
    """Put the labels into the `given` order, or else the alphabet's. A reply's own order follows its scores."""
    ordered = sorted(labels, key=lambda label: re.sub(r"\d+", lambda number: number[0].zfill(9), label))
    if not labels or given is None:
        return ordered
    by_name = {label.casefold(): label for label in ordered}
    if len(by_name) == len(labels) and by_name.keys() <= {name.casefold() for name in given}:
        return [by_name.get(name.casefold(), name) for name in given]
    for prefix in ("LABEL_", ""):
        placeholders = [f"{prefix}{index}" for index in range(len(given))]
        if labels <= set(placeholders):
            return placeholders
    raise Unreadable(f"the labels {ordered}, so model.classes must list those.")


def _as_table(rows: Sequence[Any]) -> Floats:
    try:
        table = np.asarray(rows)
        if table.dtype.kind in "US":
            raise TypeError
        table = table.astype(np.float64)
    except (TypeError, ValueError):
        raise Unreadable(f"rows that are no table of numbers; expected {EXPECTED}. {FROM_LABELS}") from None
    if table.ndim == 3 and table.shape[2] == 2 and np.allclose(table.sum(axis=2), 1, atol=1e-3):
        # For each label, scikit-learn and SetFit give the probabilities that it is absent and that it is present.
        table = table[..., 1]
    if table.ndim > 2 or table.size == 0:
        raise Unreadable(f"shape {table.shape[1:]} for each text; expected {EXPECTED}.")
    if not np.isfinite(table).all():
        raise Unreadable(f"NaN or infinity; expected {EXPECTED}.")
    return table.reshape(len(rows), -1)
