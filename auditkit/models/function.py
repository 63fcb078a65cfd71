"""Any function from strings to probabilities, checked by a probe before the run."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit, logsumexp, softmax

from auditkit import reasons
from auditkit.arrays import Floats
from auditkit.document import Document, Text
from auditkit.errors import InputError, LimitReached, Skip, describe
from auditkit.models import labels
from auditkit.models.answers import EXPECTED, FROM_LABELS, AnswerReader, snapshot
from auditkit.models.base import Model, name_classes
from auditkit.models.calls import Caller
from auditkit.models.cutting import NO_LIMIT, Cut, TokenCount, count_units
from auditkit.models.tabular import InTable
from auditkit.settings.model import ModelSettings

Function = Callable[[list[Any]], Any]

# The last is empty because every deletion curve ends there.
_PROBES = ("A good, warm film.", "It was awful and I hated every minute", "She has a fever", "not bad", "")
# Wide enough for probabilities that an API has rounded, or that were computed in half precision.
_SUM_TOLERANCE = 0.02
# How far rounding may take one probability beyond 0 or 1. fastText adds 0.00001 to each.
_RANGE_TOLERANCE = 1e-3
_TAKES_TEXTS = (
    f"It must map a list of texts, the empty one included (`text or ' '` will do), to {EXPECTED}. If it takes a "
    "DataFrame, name the columns beside the text in data.context_columns."
)
_TAKES_TABLE = f"It must map a DataFrame of the text's column and data.context_columns to {EXPECTED}."


def probe_texts(pairs: bool) -> list[Text]:
    return [(text, text) if pairs else text for text in _PROBES]


class FunctionModel(Model[Text]):
    caller: Caller

    def __init__(
        self,
        function: Function,
        name: str,
        settings: ModelSettings,
        *,
        pairs: bool = False,
        classes: Sequence[str] | None = None,
        source: bytes = b"",
        caller: Caller | None = None,
        cut: Cut = Model.cut,
        count: Callable[[Text], int] = count_units,
        advice: str | None = None,
    ) -> None:
        """`cut` is the function's own length limit, in the tokens that `count` finds in a text.

        `advice` is said if the function fails on the probe.
        """
        super().__init__()
        self.function = function
        self.table = function if isinstance(function, InTable) else None
        self.name = name
        self._advice = advice or (_TAKES_TABLE if self.table else _TAKES_TEXTS)
        self.batch_size = settings.batch_size or 32
        self.cut = replace(cut, tokens=min(cut.tokens, settings.max_tokens or NO_LIMIT))
        self._count = count
        if isinstance(count, TokenCount) and getattr(count.tokenizer, "is_fast", False):
            self.tokenizer = count.tokenizer
        self.caller = caller or Caller(settings.max_inputs, settings.retries)
        texts = probe_texts(pairs)
        probes = [self._probe(texts), self._probe(texts)]
        replies = [reply for answer, _ in probes[0] for reply in labels.replies_in(answer)]
        names = labels.label_names(replies, settings, classes or ())
        self.only_labels = bool(names)
        if self.only_labels:
            self.notices.append(labels.NOTICE)
            probes = [
                [(labels.as_rows(labels.replies_in(answer), names), size) for answer, size in each] for each in probes
            ]
            settings = settings.model_copy(update={"output": "probabilities", "classes": names})
        first, second = self._read(probes, settings, classes or ())
        self._width = first.shape[1]
        self.multi_label = self._width > 1 and _is_multi_label(first, settings)
        self._output = self._interpret(first) if settings.output == "auto" else settings.output
        if self._output == "regression" and self._width != 1:
            raise InputError(f"{name} returned {self._width} numbers per text; a regression model returns one.")
        try:
            converted = self._convert(first)
        except ValueError as error:
            raise InputError(f"{name} {error}") from error
        width = converted.shape[1]
        says_its_order = classes or self._reader.classes or settings.output != "auto"
        # Much noise would pass for the signs by which sorted rows are told.
        is_steady = np.abs(first - second).max() < 0.01
        if is_steady and not says_its_order and not self.multi_label and not self.table:
            self.sorted_from = _sorted_from(converted, frozenset({0, width - 1}))
        numbered = [] if self._output == "regression" else [str(index) for index in range(width)]
        named = classes if classes and len(classes) == width else numbered
        self.classes = name_classes(numbered and (self._reader.classes or named), settings.classes)
        self.deterministic = bool(np.allclose(first, second, rtol=0, atol=1e-5))
        if not self.deterministic:
            cause = "Servers that batch or cache requests do that." if self.served else "Is dropout on?"
            self.notices.append(
                f"The model's answers vary from call to call, by up to {np.abs(first - second).max():.2g} on the "
                f"same text. {cause} That noise is part of every figure, and the run cannot be repeated exactly."
            )
        answers = (first.round(4) + 0.0).tobytes() if self.deterministic else b""
        self.sha256 = hashlib.sha256(source + answers).hexdigest()

    def encode(self, texts: Sequence[Text]) -> list[Text]:
        return list(texts)

    def fit(self, document: Document) -> Document:
        """Return the part that the function reads. Otherwise deleting words would bring unread ones into view."""
        return document if self.cut.tokens >= NO_LIMIT else self.cut.apply(document, self._count)

    def run(self, inputs: Sequence[Text]) -> Floats:
        answer = self._labels_for(inputs) if self.only_labels else self.function(list(inputs))
        try:
            table = self._reader.table(answer, len(inputs))
            if table.shape[1] != self._width:
                raise ValueError(f"returned {table.shape[1]} columns, and {self._width} before the run.")
            table = self._convert(table)
        except ValueError as error:
            hint = " The empty text was among its inputs: `text or ' '` may help." if "" in inputs else ""
            raise ValueError(f"The model {error}{hint}") from None
        self.sorted_from = _sorted_from(table, self.sorted_from)
        return table

    def _labels_for(self, inputs: Sequence[Text]) -> Floats:
        """Return a row for each input. One whose reply is no label is sent again, and then its document is skipped."""
        replies = labels.replies_in(self.function(list(inputs)))
        if len(replies) != len(inputs):
            raise ValueError(f"The model returned {len(replies)} labels for {len(inputs)} texts.")
        for place, text in enumerate(inputs):
            if labels.class_of(replies[place], self.classes) is None:
                if not self.served:
                    self.caller.take(1)
                [replies[place]] = labels.replies_in(self.function([text]))
            if labels.class_of(replies[place], self.classes) is None:
                raise Skip(reasons.NO_LABEL.filled(reply=replies[place]))
        return labels.as_rows(replies, self.classes)

    def _probe(self, texts: list[Text]) -> list[tuple[Any, int]]:
        """Each batch's answer and size."""
        answers = []
        size = self.batch_size or len(texts)
        for batch in (texts[start : start + size] for start in range(0, len(texts), size)):
            try:
                answers.append((snapshot(self._call_probe(batch)), len(batch)))
            except (InputError, LimitReached):
                raise
            except Exception as error:
                message = f"{self.name} failed on the probe {batch!r}: {describe(error)}. {self._advice}"
                raise InputError(message) from error
        return answers

    def _read(
        self, probes: list[list[tuple[Any, int]]], settings: ModelSettings, classes: Sequence[str]
    ) -> list[Floats]:
        try:
            self._reader = AnswerReader([answer for probe in probes for answer, _ in probe], settings, classes)
            tables = [[self._reader.table(*batch) for batch in probe] for probe in probes]
        except ValueError as error:
            raise InputError(f"{self.name} {error}") from error
        self.notices += self._reader.notices
        if len({table.shape[1] for probe in tables for table in probe}) > 1:
            raise InputError(f"{self.name} returned rows of different lengths; expected {EXPECTED}.")
        return [np.concatenate(probe) for probe in tables]

    def _call_probe(self, batch: list[Text]) -> Any:
        def send() -> Any:
            self.probes += batch
            return self.function(list(batch))

        return self.caller.call(send, len(batch))

    def _interpret(self, table: Floats) -> str:
        """What the numbers are, where there is only one reading."""
        within = _within(table)
        came = f"{self.name} returned values from {table.min():.3g} to {table.max():.3g}"
        if self._width == 1:
            if (table == table.round()).all():
                raise InputError(
                    f"{came}, all whole numbers, which look like labels; expected {EXPECTED}. {FROM_LABELS} If they "
                    "are right, say what they are with --set model.output=probabilities, logits or regression."
                )
            if not within:
                raise InputError(
                    f"{came}, one per text; expected {EXPECTED}. Say what they are with --set model.output=logits "
                    "or model.output=regression."
                )
            self.notices.append("The model returns one number per text, read as the probability of the second class.")
            return "probabilities"
        if within and (self.multi_label or _sums_to_one(table)):
            return "probabilities"
        if not self.multi_label and np.allclose(logsumexp(table, axis=1), 0, atol=1e-3):
            self.notices.append("The model returns log-probabilities, which were turned into probabilities.")
            return "logits"
        raise InputError(
            f"{came} in rows that do not sum to 1; expected {EXPECTED}. Say what they are: for independent labels "
            "--set model.multi_label=true, and for logits --set model.output=logits. If they are scores for one choice "
            "among classes, return all classes and divide each row by its sum."
        )

    def _convert(self, table: Floats) -> Floats:
        if self._output == "regression":
            return table
        if self._output == "logits":
            table = expit(table) if self._width == 1 or self.multi_label else softmax(table, axis=1)
        if not _within(table):
            raise ValueError(f"returned values from {table.min():.6g} to {table.max():.6g}; expected {EXPECTED}.")
        table = table.clip(0, 1)
        if self._width == 1:
            return np.hstack([1 - table, table])
        if not self.multi_label and not _sums_to_one(table):
            raise ValueError(
                f"returned rows that do not sum to 1; expected {EXPECTED}. For independent labels, add "
                "--set model.multi_label=true."
            )
        return table


def _within(table: Floats) -> bool:
    return bool(table.min() >= -_RANGE_TOLERANCE and table.max() <= 1 + _RANGE_TOLERANCE)


def _sums_to_one(table: Floats) -> bool:
    return bool(np.abs(table.sum(axis=1) - 1).max() <= _SUM_TOLERANCE)


def _is_multi_label(table: Floats, settings: ModelSettings) -> bool:
    """Only the user can say so. Naming a label does, unless the probabilities are those of one choice."""
    is_one_choice = settings.multi_label is None and settings.output != "logits" and _sums_to_one(table)
    return settings.wants_multi_label and not is_one_choice


def _sorted_from(table: Floats, columns: frozenset[int]) -> frozenset[int]:
    """Return those of the columns, each the first or the last, from which every row falls towards the other end."""
    return frozenset(column for column in columns if (np.diff(table[:, :: -1 if column else 1]) <= 0).all())
