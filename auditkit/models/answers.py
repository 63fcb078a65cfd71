"""Reads what a function returned: scores, which become a table with a column for each class, or bare labels."""

import json
import re
import string
from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np

from auditkit.arrays import Floats
from auditkit.errors import InputError
from auditkit.settings.model import ModelSettings

EXPECTED = "one row of class probabilities per text"
FROM_LABELS = (
    "An explanation is tested by how the scores move, so return them: scikit-learn's predict_proba, a pipeline called "
    "with top_k=None, or a language model's probabilities of the label words. If there is nothing but labels, "
    "list them in model.classes."
)
_ALL_SCORES = "Return every label's score, as a pipeline does with top_k=None and fastText with k=-1."
_AROUND = string.whitespace + "\"'`*.!“”‘’"


class Unreadable(ValueError):
    """An answer cannot be used. The message goes on from "The model returned"."""


class Scores(dict[str, Any]):
    """One text's scores by label. Unlike in a function's own mapping, a class may even be called "label"."""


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
        rows = list(map(scores_in, replies))
        labels = {label for row in rows for label in row} if all(rows) else set()
        self.labels = _in_order(labels, settings.classes or (classes if set(classes) == labels else None))
        # Each reply has only its top label's score. That is enough for two classes.
        self.top_only = {len(row) for row in rows} == {1}
        self._seen = set(self.labels)
        self._is_one_choice = not settings.wants_multi_label
        if self.top_only and len(self.labels) > (2 if self._is_one_choice else 1):
            raise Unreadable(f"only the top one of its {len(self.labels)} labels. {_ALL_SCORES}")

    def table(self, replies: Sequence[Any]) -> Floats:
        """Return a row of numbers for each reply."""
        return _as_table([self._row(scores_in(reply)) for reply in replies] if self.labels else replies)

    def _row(self, scores: dict[str, Any]) -> list[Any]:
        if scores.keys() == set(self.labels):
            return [scores[label] for label in self.labels]
        if self.top_only and len(scores) == 1:
            return self._row_of_two(*next(iter(scores.items())))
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


def scores_in(reply: Any) -> dict[str, Any]:
    """Return the scores by label in a pipeline's reply, in a mapping, or in a list of pairs. Any other has none."""
    if isinstance(reply, Scores):
        return reply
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


def fields_of(reply: Any) -> Mapping[str, Any]:
    """Return the JSON object in a reply, which may stand in a code block or after a thought, or else an empty one."""
    if isinstance(reply, str) and "{" in reply:
        written = reply.rpartition("</think>")[2]
        with suppress(ValueError, RecursionError):
            return dict(json.JSONDecoder(strict=False).raw_decode(written, written.index("{"))[0])
    return reply if isinstance(reply, Mapping) else {}


def class_of(reply: Any, classes: Sequence[str]) -> int | None:
    """Return the class that the reply names, in any case. A sentence names none, since it may say "not positive"."""
    fields = fields_of(reply)
    if "label" in fields:
        reply = fields["label"]
    elif fields:
        named = {class_of(value, classes) for value in fields.values() if isinstance(value, str)} - {None}
        return named.pop() if len(named) == 1 else None
    names = [name.strip(_AROUND).casefold() for name in classes]
    word = str(reply).rpartition("</think>")[2].strip(_AROUND).casefold()
    if word in names:
        return names.index(word)
    is_number = isinstance(reply, Integral | np.bool_) and 0 <= int(reply) < len(names)
    # Where the classes are called 1 to 5, a 0 is none of them.
    return int(reply) if is_number and not any(name.isdecimal() for name in names) else None


def label_names(replies: Sequence[Any], settings: ModelSettings, known: Sequence[str]) -> list[str]:
    """Return the classes if the replies to the probe are bare labels, and an empty list if they are scores."""
    names = list(settings.classes or known)
    are_words = any(isinstance(each, str) or ("label" in fields_of(each) and not scores_in(each)) for each in replies)
    are_numbers = bool(names) and all(isinstance(each, Integral) for each in replies)
    if settings.output != "labels" and not (settings.output == "auto" and (are_words or are_numbers)):
        return []
    seen = ", ".join(dict.fromkeys(repr(each)[:80] for each in replies))
    if len(names) < 2:
        raise InputError(f"The model returns labels, such as {seen}. List them all with --set model.classes=A,B.")
    if 2 * sum(class_of(each, names) is not None for each in replies) <= len(replies):
        raise InputError(f"The model must reply with one of model.classes, {names}, and it replied: {seen}.")
    return names


def as_rows(replies: Sequence[Any], classes: Sequence[str]) -> Floats:
    """Return a row for each reply, with 1 for its class. A reply that is no label has equal shares for all."""
    rows = np.full((len(replies), len(classes)), 1 / len(classes))
    for place, reply in enumerate(replies):
        index = class_of(reply, classes)
        if index is not None:
            rows[place] = np.arange(len(classes)) == index
    return rows
