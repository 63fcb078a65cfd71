"""Any function from texts to scores. A probe before the run finds out how its answers are to be read."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from scipy.special import expit, logsumexp, softmax

from auditkit import reasons
from auditkit.arrays import Floats
from auditkit.document import Text
from auditkit.errors import InputError, Skip, refusing
from auditkit.models import answers
from auditkit.models.answers import EXPECTED, FROM_LABELS, Columns, Unreadable, replies_in
from auditkit.models.base import Given, Model
from auditkit.models.cutting import Cut, TokenCount, count_units
from auditkit.models.tabular import InTable

Function = Callable[[list[Any]], Any]

# The last is empty because every deletion curve ends there.
PROBES = ("A good, warm film.", "It was awful and I hated every minute", "She has a fever", "not bad", "")
# Wide enough for probabilities that an API has rounded, or that were computed in half precision.
_SUM_TOLERANCE = 0.02
# How far rounding may take one probability beyond 0 or 1. fastText adds 0.00001 to each.
_RANGE_TOLERANCE = 1e-3
_TAKES_TEXTS = (
    f"It must map a list of texts, the empty one included (`text or ' '` will do), to {EXPECTED}. If it takes a "
    "DataFrame, name the columns beside the text in data.context_columns."
)


def as_inputs(texts: Iterable[str], pairs: bool) -> list[Text]:
    """Return the texts as a model takes them. For a model of pairs, each is both fields."""
    return [(text, text) if pairs else text for text in texts]


class FunctionModel(Model[Text]):
    def __init__(
        self,
        given: Given,
        function: Function,
        classes: Iterable[object] = (),
        cut: Cut = Model.cut,
        count: Callable[[Text], int] = count_units,
    ) -> None:
        """Probe the function twice, and raise InputError if its answers cannot be read. `classes` are its own."""
        super().__init__(given, cut, count)
        self.function = function
        self.table = function if isinstance(function, InTable) else None
        self.batch_size = self.settings.batch_size or 32
        if isinstance(count, TokenCount) and getattr(count.tokenizer, "is_fast", False):
            self.tokenizer = count.tokenizer
        try:
            numbers = self._learn(self._probe(as_inputs(PROBES, self.pairs)), list(map(str, classes)))
        except Unreadable as error:
            raise InputError(f"{self.name} returned {error}") from error
        first, second = np.split(numbers, 2)
        noise = np.abs(first - second).max()
        self.note_noise(noise, "Servers that batch or cache requests do that." if self.served else "Is dropout on?")
        # Much noise would pass for the signs by which sorted rows are told.
        if noise >= 0.01:
            self.sorted_from = frozenset()
        probed = (first.round(4) + 0.0).tobytes() if self.deterministic else b""
        self.sha256 = hashlib.sha256(given.source + probed).hexdigest()

    def run(self, inputs: Sequence[Text]) -> Floats:
        try:
            replies = replies_in(self.function(list(inputs)), len(inputs))
            if self.only_labels:
                return answers.as_rows(list(map(self._as_label, replies, inputs)), self.classes)
            return self._probabilities(self._columns.table(replies))
        except Unreadable as error:
            hint = " The empty text was among its inputs: `text or ' '` may help." if "" in inputs else ""
            raise ValueError(f"The model returned {error}{hint}") from None

    def _as_label(self, reply: Any, text: Text) -> Any:
        """Return the reply if it names a class. Otherwise ask once more, and then skip the document."""
        if answers.class_of(reply, self.classes) is None:
            [reply] = replies_in(self.call(self.function, [text]), 1)
        if answers.class_of(reply, self.classes) is None:
            raise Skip(reasons.NO_LABEL.filled(reply=reply))
        return reply

    def _probe(self, texts: list[Text]) -> list[Any]:
        """Ask for all the texts twice, and return the replies of both rounds."""
        replies, size = [], self.batch_size or len(texts)
        advice = self.table.advice if self.table else _TAKES_TEXTS
        for batch in 2 * [texts[start : start + size] for start in range(0, len(texts), size)]:
            with refusing(f"{self.name} failed on the probe {batch!r}", advice):
                answer = self.call(self.function, batch)
            replies += replies_in(answer, len(batch))
        return replies

    def _learn(self, replies: list[Any], classes: list[str]) -> Floats:
        """Find out from the replies to the probes what the classes are and what the numbers mean. Return those."""
        settings = self.settings
        self.classes = answers.label_names(replies, settings, classes)
        if self.classes:
            self.only_labels, self.multi_label = True, bool(settings.multi_label)
            self.notices.append("The model returns only a label, so every probability is 0 or 1.")
            return answers.as_rows(replies, self.classes)
        self._columns = Columns(replies, settings, classes)
        if self._columns.top_only and settings.output != "regression":
            self.notices.append(
                "The model returns one label's score. It is taken to have two classes, so the other gets the rest."
            )
        numbers = self._columns.table(replies)
        self._width = numbers.shape[1]
        # Naming a label says that the outputs are independent, unless they are the probabilities of one choice.
        is_one_choice = settings.multi_label is None and settings.output != "logits" and _sums_to_one(numbers)
        self.multi_label = self._width > 1 and settings.wants_multi_label and not is_one_choice
        self._output = self._guess_output(numbers) if settings.output == "auto" else settings.output
        if self._output == "regression":
            if self._width != 1:
                raise Unreadable(f"{self._width} numbers per text; a regression model returns one.")
            self.name_classes([])
            return numbers
        width = max(2, self._width)
        says_its_order = classes or self._columns.labels or settings.output != "auto"
        if not (says_its_order or self.multi_label or self.table):
            self.sorted_from = frozenset({0, width - 1})
        self._probabilities(numbers)
        own = self._columns.labels or (classes if len(classes) == width else [str(index) for index in range(width)])
        self.name_classes([f"not {own[0]}", *own] if len(own) == 1 else own)
        return numbers

    def _guess_output(self, numbers: Floats) -> str:
        """Return "logits" for log-probabilities. Other numbers must be probabilities unless the user says otherwise."""
        if self._width == 1 and (numbers == numbers.round()).all():
            raise Unreadable(
                f"{_range(numbers)}, all whole numbers, which look like labels; expected {EXPECTED}. {FROM_LABELS} If "
                "they are right, say what they are with --set model.output=probabilities, logits or regression."
            )
        if self._width == 1:
            self.notices.append("The model returns one number per text, read as the probability of the second class.")
        elif not self.multi_label and np.allclose(logsumexp(numbers, axis=1), 0, atol=1e-3):
            self.notices.append("The model returns log-probabilities, which were turned into probabilities.")
            return "logits"
        return "probabilities"

    def _probabilities(self, numbers: Floats) -> Floats:
        """Turn the function's numbers into a probability for each class, and note whether the rows are still sorted."""
        if numbers.shape[1] != self._width:
            raise Unreadable(f"{numbers.shape[1]} columns, and {self._width} before the run.")
        if self._output == "regression":
            return numbers
        is_one_choice = self._width > 1 and not self.multi_label
        if self._output == "logits":
            numbers = softmax(numbers, axis=1) if is_one_choice else expit(numbers)
        if is_one_choice and not _sums_to_one(numbers):
            raise Unreadable(
                f"{_range(numbers)} in rows that do not sum to 1; expected {EXPECTED}. Say what they are: for "
                "independent labels --set model.multi_label=true, and for logits --set model.output=logits. If they "
                "are scores for one choice among classes, return all classes and divide each row by its sum."
            )
        if numbers.min() < -_RANGE_TOLERANCE or numbers.max() > 1 + _RANGE_TOLERANCE:
            raise Unreadable(
                f"{_range(numbers)}; expected {EXPECTED}. Say what they are: for logits --set model.output=logits, "
                "and for a value, one per text, --set model.output=regression."
            )
        table = numbers.clip(0, 1)
        if self._width == 1:
            table = np.hstack([1 - table, table])
        self.sorted_from = frozenset(column for column in self.sorted_from if _fall_from(column, table))
        return table


def _range(numbers: Floats) -> str:
    return f"values from {numbers.min():.4g} to {numbers.max():.4g}"


def _sums_to_one(numbers: Floats) -> bool:
    return bool(np.abs(numbers.sum(axis=1) - 1).max() <= _SUM_TOLERANCE)


def _fall_from(column: int, table: Floats) -> bool:
    """Return whether every row falls from this column, the first or the last, towards the other end."""
    steps = np.diff(table)
    return bool((steps >= 0).all() if column else (steps <= 0).all())
