"""The choice of the rows to audit, in memory that does not grow with the data."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from math import ceil
from typing import TYPE_CHECKING, Any

from auditkit import reasons
from auditkit.arrays import Floats
from auditkit.data.labels import Label, find_class, match_labels
from auditkit.data.source import Row, Source
from auditkit.document import count_words
from auditkit.errors import InputError, LimitReached, RunStopped, describe, refusing
from auditkit.metrics.curves import PRESENT
from auditkit.records.schema import DataInfo
from auditkit.settings.data import SelectSettings

if TYPE_CHECKING:
    from auditkit.models.base import Model

# Gives the model's output for a row.
Predict = Callable[[Row], Floats]

# Bounds the memory where the label column is wrong. No classifier has this many classes, so the run stops anyway.
_MOST_LABELS = 50_000
# A random order is read in windows of about this many bytes, with one pass over the data for each.
_WINDOW_BYTES = 64 * 2**20
_ROW_OVERHEAD = 500
# The search for a rare class ends after so many rows. Each costs one pass of the model.
_MOST_PREDICTED = 2000
# Without a limit, only so many first documents are drawn evenly.
_WITHOUT_LIMIT = 120
_CLASSIFIED = {"correct": "classified correctly", "wrong": "classified wrongly"}


@dataclass(frozen=True)
class Selection:
    # With no filter and in the data's own order, rows with a `problem` are among these, to be recorded as skips.
    rows: list[Row]
    labels: list[Label | None]
    info: DataInfo
    notices: list[str]
    # The classes that a pass must have judged: those that `select.classes` names, or else all that can be predicted.
    classes: list[int]


def choose(
    source: Source,
    select: SelectSettings,
    seed: int,
    model: "Model[Any]",
    *,
    predict: Predict | None = None,
    evenly: bool = False,
    is_cap: bool = False,
    max_failures: int = 1,
    earlier: Sequence[int] = (),
) -> Selection:
    """Walks the rows in one order until `limit` have passed, so a larger limit only appends to a smaller one's.

    Filters by the model's answers need `predict`. So does `evenly`, which makes a draw even over the predicted classes,
    with the `max_failures` and `earlier` of `even_order`. `is_cap` says that the run may stop before the last row.
    """
    source = replace(source, multi_label=model.multi_label)
    total, size, sha256, own_labels = _survey(source)
    labels, notices = match_labels(own_labels, source, model.classes, model.label)
    filters = _Filters(source, select, model, labels)
    classes = sorted(filters.classes or range(len(model.classes))) if model.label is None else []
    limit = select.limit or total
    # The first rows of a file are seldom a fair sample of it.
    shuffled = (source.sampled or limit < total) if select.shuffle is None else select.shuffle
    order = _shuffled(source, seed, total, size) if shuffled else source.rows()
    how = f"drawn at random, with seed {seed}" if shuffled else "in their own order"
    if shuffled or filters.conditions:
        order = (row for row in order if filters.passes(row, predict))
    rows = []
    if evenly and predict and shuffled and classes and (is_cap or limit < total):
        rows = even_order(order, classes, predict, select.limit, earlier, max_failures)[:limit]
        how = f"drawn at random and evenly over the predicted classes, with seed {seed}"
    rows += islice(order, limit - len(rows))

    left_out = dict(filters.left_out.most_common())
    if not rows:
        counts = "; ".join(f"{reason}: {count:,}" for reason, count in left_out.items())
        fix = "Loosen the select settings" if filters.conditions else "Check --text-column"
        raise InputError(f"No row of {source.name!r} is left to audit ({counts}). {fix}.")
    seen = len(rows) + filters.left_out.total()
    if seen < total:
        left_out[reasons.BEYOND_LIMIT] = total - seen

    said = f"{_share(len(rows), total, is_cap)} of {source.origin}, {how}."
    if filters.conditions:
        looked_at = f"; {seen:,} rows were looked at to find them" if seen < total else ""
        said += f" Only documents {', '.join(filters.conditions)} were taken{looked_at}."
    if source.published_rows not in (None, total):
        sizes = f"{total:,} rows and the published split {source.published_rows:,}"
        notices.insert(0, f"The local copy of {source.name} has {sizes}, so it is a sample or a stand-in.")
        said += f" {notices[0]}"
    info = DataInfo(name=source.name, sha256=sha256, rows=total, chosen=len(rows), left_out=left_out, description=said)
    return Selection(rows, [labels.get(row.label) for row in rows], info, source.table.notices + notices, classes)


def _share(chosen: int, total: int, is_cap: bool) -> str:
    if chosen < total:
        return f"{'Up to ' if is_cap else ''}{chosen:,} of the {total:,} rows"
    return f"All {total:,} rows" if total > 1 else "The one row"


def _survey(source: Source) -> tuple[int, int, str, set[str]]:
    """Gives the number of rows, their size, their hash and their labels. The file's format does not change the hash."""
    digest, labels = hashlib.sha256(), set[str]()
    rows = size = 0
    for row in source.rows():
        content = ascii((row.text, row.pair, row.label, row.rationales, row.group, row.problem, row.extra))
        content += ascii(row.context) if row.context else ""
        digest.update(content.encode())
        rows, size = rows + 1, size + len(content)
        # A broken row's cells may have slipped, so what stands as its label must not stop the run.
        if row.label is not None and row.problem is None and len(labels) < _MOST_LABELS:
            labels.add(row.label)
    return rows, size, digest.hexdigest(), labels


def _shuffled(source: Source, seed: int, total: int, size: int) -> Iterator[Row]:
    """Yields the rows sorted by a hash of the seed and the index, which no library can change."""
    window = max(1, _WINDOW_BYTES // (_ROW_OVERHEAD + size // total))
    last = b""
    for _ in range(0, total, window):
        keyed = ((hashlib.sha256(f"{seed} {row.index}".encode()).digest(), row) for row in source.rows())
        for key, row in heapq.nsmallest(window, (pair for pair in keyed if pair[0] > last)):
            last = key
            yield row


def even_order(
    rows: Iterator[Row],
    classes: Collection[int],
    predict: Predict,
    limit: int | None,
    earlier: Sequence[int],
    max_failures: int,
) -> list[Row]:
    """Takes rows from a random order until each class has its share of the limit, and lets the classes take turns.

    A larger limit only appends to a smaller one's draw. A row of no wanted class, or one that `predict` fails on, joins
    the turn that is under way, and `max_failures` in a row stop the run. `earlier` has the rows of a run that is being
    continued, which stay first even if the model's answers vary.
    """
    wanted = limit or _WITHOUT_LIMIT
    places = {index: place for place, index in enumerate(earlier[:wanted])}
    awaited, found, turns, failures = set(places), Counter[int](), [], 0
    for row in islice(rows, _MOST_PREDICTED):
        try:
            prediction, failures = int(predict(row).argmax()), 0
        except LimitReached:
            raise
        except Exception as error:
            prediction, failures = None, failures + 1
            if failures >= max_failures:
                raise RunStopped(
                    f"The model failed on {failures} rows in a row while documents were drawn "
                    f"(run.max_failures). The last was row {row.index}: {describe(error)}"
                ) from error
        if prediction is not None and prediction in classes:
            turns.append((found[prediction], row))
            found[prediction] += 1
        else:
            turns.append((min(found[each] for each in classes), row))
        awaited.discard(row.index)
        if not awaited and min(found[each] for each in classes) >= ceil(wanted / len(classes)):
            break
    turns.sort(key=lambda turn: (places.get(turn[1].index, len(places)), turn[0]))
    return [row for _, row in turns]


class _Filters:
    """Applies the filters, cheapest first. `conditions` has them in words, and `left_out` counts by reason."""

    def __init__(
        self, source: Source, select: SelectSettings, model: "Model[Any]", labels: Mapping[Any, Label]
    ) -> None:
        self.model, self.correctness = model, select.correctness
        # The classes of each of the data's labels, of which only a multi-label model has several.
        self.labels = {own: (label,) if isinstance(label, int) else label for own, label in labels.items()}
        if not model.classes and (select.classes or select.correctness != "any"):
            raise InputError(
                "A regression model has no classes to select by. Drop select.classes and select.correctness."
            )
        if select.correctness != "any" and not labels:
            raise InputError(
                f"select.correctness needs labels, and {source.name!r} has none. Name their column with --label-column."
            )
        aliases = {source.label_name(label): at for label, at in labels.items() if isinstance(at, int)}
        self.classes = {find_class(name, model.classes, "select.classes", aliases) for name in select.classes}
        self.predicts = select.correctness != "any" or bool(self.classes and not labels)
        ranges = {"words": (select.min_words, select.max_words), "tokens": (select.min_tokens, select.max_tokens)}
        self.ranges = {unit: ends for unit, ends in ranges.items() if ends != (None, None)}
        self.conditions = [_range(*ends, unit) for unit, ends in self.ranges.items()]
        if self.classes:
            names = " or ".join(model.classes[at] for at in sorted(self.classes))
            self.conditions.append(f"labelled {names}" if labels else f"predicted as {names}")
        if select.correctness != "any":
            self.conditions.append(_CLASSIFIED[select.correctness])
        self.left_out: Counter[str] = Counter()

    def passes(self, row: Row, predict: Predict | None) -> bool:
        """Tells whether a row passes every filter, and counts it if it does not."""
        fault = row.problem or self._fault(row)
        if self.predicts and not fault:
            assert predict
            advice = "Without select.correctness and select.classes, such a failure costs only that document."
            with refusing("The model failed while documents were chosen by its predictions", advice):
                fault = self._prediction_fault(row, predict(row))
        if fault:
            self.left_out[fault] += 1
        return fault is None

    def _fault(self, row: Row) -> str | None:
        """Gives the reason to leave a row out for its label or its length, if there is one."""
        if self.labels and (self.classes or self.predicts) and row.label not in self.labels:
            return "no label"
        if self.labels and self.classes and self.classes.isdisjoint(self.labels[row.label]):
            return "another class"
        for unit, (low, high) in self.ranges.items():
            words = map(count_words, (row.text, row.pair or ""))
            length = sum(words) if unit == "words" else self.model.count_tokens(row.fields)
            if length is None:
                raise InputError(
                    "This model has no tokens to count for select.min_tokens and select.max_tokens. "
                    "Use select.min_words and select.max_words."
                )
            if low is not None and length < low:
                return f"fewer than {low:,} {unit}"
            if high is not None and length > high:
                return f"more than {high:,} {unit}"
        return None

    def _prediction_fault(self, row: Row, output: Floats) -> str | None:
        """Gives the reason to leave a row out for what the model says of it, if there is one."""
        explained = self.model.explained_class(output)
        present = (output >= PRESENT).nonzero()[0].tolist() if self.model.multi_label else [explained]
        if not self.labels:
            return "another predicted class" if self.classes.isdisjoint(present) else None
        outcome = "correct" if (explained in present) == (explained in self.labels[row.label]) else "wrong"
        return None if outcome == self.correctness else _CLASSIFIED[outcome]


def _range(low: int | None, high: int | None, unit: str) -> str:
    if low is None:
        return f"of at most {high:,} {unit}"
    return f"of at least {low:,} {unit}" if high is None else f"of {low:,} to {high:,} {unit}"
