"""Whether quotes decide the label more than other spans of the same lengths do. It needs only labels, and few."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from auditkit.arrays import Masks
from auditkit.document import Document, Text
from auditkit.errors import Skip
from auditkit.explainers.quotes import Quotation, covered
from auditkit.explainers.task import Task
from auditkit.models.order import joined
from auditkit.records.schema import QuoteTest
from auditkit.seeds import derive_seed

# The other places that the quotes are compared with, and the most that those are chosen from.
OTHER_SPANS, _SHIFTS = 4, 200
# The quotes and the other spans are each left out and kept alone. Two more calls are about the empty text's label.
EXPECTED_CALLS = 2 * (1 + OTHER_SPANS) + 2


class QuoteJudge:
    """Scores quotes. `texts` are a few of the data's, in which it looks for a counterweight."""

    def __init__(self, texts: Sequence[Text]) -> None:
        self._texts = texts
        self._counterweights: dict[tuple[int, int], Text | None] = {}

    def judge(self, task: Task, quoted: Quotation) -> dict[str, Any]:
        """Return the fields of a record that hold the faithfulness score, and what lies behind it.

        The score is the mean of two gains over other spans, in changing the label by being left out and in holding it
        alone, less the share of the quotes that are invented. It is 1 at best, and random quotes can expect 0.
        """
        document = Document.of(task.document.fields)
        mask = covered(document, quoted.spans)
        masks = [mask, *_other_spans(mask, derive_seed(task.seed, "other spans"))]
        is_default = _keeps(task, document.without([True] * len(document)))
        counterweight = self._counterweight(task) if is_default else None
        is_outweighed = counterweight is not None and _keeps(task, joined(counterweight, document.fields)) is False
        if is_outweighed:
            counterweight = None
        changes = ~_keep(task, [document.without(each.tolist()) for each in masks], counterweight)
        holds = _keep(task, [document.without((~each).tolist()) for each in masks], counterweight)
        test = QuoteTest(
            changes_without=bool(changes[0]),
            holds_alone=bool(holds[0]),
            others_change=changes[1:].mean(),
            others_hold=holds[1:].mean(),
            counterweight=counterweight and Document.of(counterweight).text.strip(),
        )
        quotes = len(quoted.found) + len(quoted.invented)
        gain = (test.changes_without - test.others_change + test.holds_alone - test.others_hold) / 2
        # To quote nothing is right where the text holds nothing for the class that the model falls back on.
        score = max(gain - len(quoted.invented) / quotes, -1.0) if quotes else float(is_outweighed)
        return {"quote_test": test, "scores": {"faithfulness": score}}

    def _counterweight(self, task: Task) -> Text | None:
        """Return a few words that get another label than the task's text.

        Leaving out even the true reasons cannot change a label that the empty text gets too. Beside these words it can.
        """
        key = task.target, int(task.decisions(task.output[None])[0])
        # With context columns, a text's label depends on the row.
        if key not in self._counterweights or task.gate.model.table:
            with task.gate.spending_on("other"):
                fitted = (task.gate.model.fit(Document.of(text)).fields for text in self._texts)
                other = next((text for text in fitted if _keeps(task, text) is False), None)
                self._counterweights[key] = other and _halved(task, other)
        return self._counterweights[key]


def _halved(task: Task, text: Text) -> Text:
    """Return the text, which gets another label than the task's, halved for as long as one half still does."""
    document = Document.of(text)
    first = np.arange(len(document)) < len(document) // 2
    for deleted in (first, ~first) if len(document) > 1 else ():
        half = document.without(deleted.tolist())
        if _keeps(task, half) is False:
            return _halved(task, half)
    return text


def _other_spans(mask: Masks, seed: int) -> list[Masks]:
    """Return the quotes moved along the text, to where they cover the least of themselves.

    The more is quoted, the more the moved spans must share with it. The whole text is its own match, and gains nothing.
    """
    shifts = np.random.default_rng(seed).permutation(len(mask))[:_SHIFTS]
    shifted = [np.roll(mask, shift) for shift in shifts if shift]
    shifted.sort(key=lambda other: int((other & mask).sum()))
    return shifted[:OTHER_SPANS] or [mask]


def _keeps(task: Task, text: Text) -> bool | None:
    """Return whether the text gets the task's label, or None if it gets none, as an empty one may from a prompt."""
    with suppress(Skip):
        return bool(_keep(task, [text])[0])
    return None


def _keep(task: Task, texts: Sequence[Text], counterweight: Text | None = None) -> Masks:
    """Return for each text whether it gets the task's label, with the counterweight in front of it."""
    if counterweight is not None:
        texts = [joined(counterweight, text) for text in texts]
    return task.decisions(task.predict(texts)) == task.decisions(task.output[None])
