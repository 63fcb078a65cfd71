"""The choice of the rows to audit, in memory that does not grow with the data."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Protocol

from auditkit import reasons
from auditkit.data.drawing import even_order
from auditkit.data.label_sets import Decision, match_label_sets, members
from auditkit.data.labels import Label, Matching, find_class, match_labels
from auditkit.data.source import Row, Source
from auditkit.document import Text, count_words
from auditkit.errors import InputError
from auditkit.records.schema import DataInfo
from auditkit.settings.data import SelectSettings

_BATCH = 16
# Bounds the memory where the label column is wrong. No classifier has this many classes, so the run stops anyway.
_MOST_LABELS = 50_000
# A random order is read in windows of about this many bytes, with one pass over the data for each.
_WINDOW_BYTES = 64 * 2**20
_ROW_OVERHEAD = 500


class Predictor(Protocol):
    """What selection needs of the model."""

    @property
    def classes(self) -> list[str]:
        """Empty for a regression model."""

    @property
    def multi_label(self) -> bool: ...

    @property
    def label(self) -> int | None:
        """The output that the user named, of a multi-label model."""

    def predict(self, rows: Sequence[Row]) -> Sequence[int | Decision]: ...

    def count_tokens(self, text: Text) -> int | None:
        """None for a model that takes strings."""


@dataclass(frozen=True)
class Selection:
    # With no filter and in the data's own order, rows with a `problem` are among these, to be recorded as skips.
    rows: list[Row]
    labels: list[Label | None]
    info: DataInfo
    notices: list[str]
    # The classes that a pass must have judged: those that `select.classes` names, or else all that can be predicted.
    classes: list[int]


@dataclass(frozen=True)
class _Survey:
    rows: int
    size: int
    sha256: str
    labels: set[str]


def choose(
    source: Source,
    select: SelectSettings,
    seed: int,
    model: Predictor,
    *,
    is_cap: bool = False,
    predict: Callable[[Row], int | None] | None = None,
    earlier: Sequence[int] = (),
) -> Selection:
    """Walks the rows in one order until `limit` have passed, so a larger limit only appends to a smaller one's.

    `is_cap` says that the run may stop before it has audited them all. With `predict`, which gives a row's class, a
    draw is even over the classes. `earlier` has the rows of a run that is being continued.
    """
    source = replace(source, multi_label=model.multi_label)
    survey = _survey(source)
    if model.multi_label:
        matching = match_label_sets(survey.labels, source, model.classes, model.label)
    else:
        matching = match_labels(survey.labels, source, model.classes) if model.classes else Matching({}, [])
    limit = select.limit or survey.rows
    # The first rows of a file are seldom a fair sample of it.
    shuffled = source.sampled or limit < survey.rows if select.shuffle is None else select.shuffle
    filters = _Filters(select, model, matching.classes, _wanted_classes(source, select, model, matching.classes))
    classes = sorted(filters.classes or range(len(model.classes))) if model.label is None else []
    order = _shuffled(source, survey, seed) if shuffled else source.rows()
    is_even = bool(shuffled and classes and (is_cap or limit < survey.rows))
    rows = []
    if predict and is_even:
        passing = (row for [row] in iter(lambda: filters.take(order, 1, keep_problems=False), []))
        rows = even_order(passing, classes, predict, select.limit, earlier)[:limit]
    rows += filters.take(order, limit - len(rows), keep_problems=not (shuffled or filters.conditions))
    left_out = dict(filters.left_out.most_common())
    if not rows:
        counts = "; ".join(f"{reason}: {count:,}" for reason, count in left_out.items())
        fix = "Loosen the select settings" if filters.conditions else "Check --text-column"
        raise InputError(f"No row of {source.name!r} is left to audit ({counts}). {fix}.")
    unseen = survey.rows - len(rows) - sum(left_out.values())
    if unseen:
        left_out[reasons.BEYOND_LIMIT] = unseen
    description = _describe(source, survey.rows, len(rows), unseen, seed if shuffled else None, filters.conditions)
    if predict and is_even:
        description = description.replace(
            ", drawn at random", ", drawn at random and evenly over the predicted classes"
        )
    if is_cap and len(rows) < survey.rows:
        description = f"Up to {description[0].lower()}{description[1:]}"
    info = DataInfo(
        name=source.name,
        sha256=survey.sha256,
        rows=survey.rows,
        chosen=len(rows),
        left_out=left_out,
        description=description,
    )
    notices = [*source.notices, *_copy_notices(source, survey.rows), *matching.notices]
    return Selection(rows, [filters.label(row) for row in rows], info, notices, classes)


def _survey(source: Source) -> _Survey:
    """The hash is of the rows as read, so saving a file again in another format does not change it."""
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
    return _Survey(rows, size, digest.hexdigest(), labels)


def _shuffled(source: Source, survey: _Survey, seed: int) -> Iterator[Row]:
    """Sorted by a hash of the seed and the index, which no library's version can change."""
    window = max(1, _WINDOW_BYTES // (_ROW_OVERHEAD + survey.size // survey.rows))
    last = b""
    for _ in range(0, survey.rows, window):
        keyed = ((hashlib.sha256(f"{seed} {row.index}".encode()).digest(), row) for row in source.rows())
        for key, row in heapq.nsmallest(window, (pair for pair in keyed if pair[0] > last)):
            last = key
            yield row


def _wanted_classes(source: Source, select: SelectSettings, model: Predictor, labels: Mapping[str, Label]) -> set[int]:
    if not model.classes and (select.classes or select.correctness != "any"):
        raise InputError("A regression model has no classes to select by. Drop select.classes and select.correctness.")
    if select.correctness != "any" and not labels:
        raise InputError(
            f"select.correctness needs labels, and {source.name!r} has none. Name their column with --label-column."
        )
    aliases = {source.label_name(label): at for label, at in labels.items() if isinstance(at, int)}
    return {find_class(name, model.classes, "select.classes", aliases) for name in select.classes}


class _Filters:
    """Applies the filters, cheapest first, and counts what each left out."""

    def __init__(
        self, select: SelectSettings, model: Predictor, labels: Mapping[str, Label], classes: set[int]
    ) -> None:
        self.select, self.model, self.labels, self.classes = select, model, labels, classes
        self.left_out: Counter[str] = Counter()
        self.predicts = select.correctness != "any" or bool(classes and not labels)

    @property
    def conditions(self) -> list[str]:
        """The filters in words."""
        select = self.select
        names = " or ".join(self.model.classes[at] for at in sorted(self.classes))
        conditions = [
            _range(select.min_words, select.max_words, "words"),
            _range(select.min_tokens, select.max_tokens, "tokens"),
            f"{'labelled' if self.labels else 'predicted as'} {names}" if self.classes else "",
            {"any": "", "correct": "classified correctly", "wrong": "classified wrongly"}[select.correctness],
        ]
        return [condition for condition in conditions if condition]

    def label(self, row: Row) -> Label | None:
        return None if row.label is None else self.labels.get(row.label)

    def take(self, rows: Iterator[Row], limit: int, keep_problems: bool) -> list[Row]:
        if keep_problems:
            return list(islice(rows, limit))
        candidates = (row for row in rows if self._passes(self._fault(row)))
        chosen: list[Row] = []
        # No batch is larger than what is still wanted, so the model sees no row past the last one chosen.
        while batch := list(islice(candidates, min(_BATCH, limit - len(chosen)))):
            if self.predicts:
                predicted = zip(batch, self.model.predict(batch), strict=True)
                batch = [row for row, prediction in predicted if self._passes(self._prediction_fault(row, prediction))]
            chosen += batch
        return chosen

    def _passes(self, fault: str | None) -> bool:
        if fault:
            self.left_out[fault] += 1
        return fault is None

    def _fault(self, row: Row) -> str | None:
        return row.problem or self._label_fault(row) or self._word_fault(row) or self._token_fault(row)

    def _label_fault(self, row: Row) -> str | None:
        if not self.labels or not (self.classes or self.predicts):
            return None
        if self.label(row) is None:
            return "no label"
        return "another class" if self.classes and self.classes.isdisjoint(members(self.label(row))) else None

    def _word_fault(self, row: Row) -> str | None:
        low, high = self.select.min_words, self.select.max_words
        if low is None and high is None:
            return None
        return _outside(count_words(row.text) + count_words(row.pair or ""), low, high, "words")

    def _token_fault(self, row: Row) -> str | None:
        low, high = self.select.min_tokens, self.select.max_tokens
        if low is None and high is None:
            return None
        tokens = self.model.count_tokens(row.fields)
        if tokens is None:
            raise InputError(
                "This model has no tokens to count for select.min_tokens and select.max_tokens. "
                "Use select.min_words and select.max_words."
            )
        return _outside(tokens, low, high, "tokens")

    def _prediction_fault(self, row: Row, prediction: int | Decision) -> str | None:
        if not self.labels:
            return "another predicted class" if self.classes.isdisjoint(members(prediction)) else None
        label = self.label(row)
        correct = prediction.agrees_with(label) if isinstance(prediction, Decision) else prediction == label
        if correct == (self.select.correctness == "correct"):
            return None
        return "classified correctly" if correct else "classified wrongly"


def _outside(length: int, low: int | None, high: int | None, unit: str) -> str | None:
    if low is not None and length < low:
        return f"fewer than {low:,} {unit}"
    return f"more than {high:,} {unit}" if high is not None and length > high else None


def _range(low: int | None, high: int | None, unit: str) -> str:
    if low is None:
        return "" if high is None else f"of at most {high:,} {unit}"
    return f"of at least {low:,} {unit}" if high is None else f"of {low:,} to {high:,} {unit}"


def _describe(source: Source, rows: int, chosen: int, unseen: int, seed: int | None, conditions: list[str]) -> str:
    share = "All" if chosen == rows else f"{chosen:,} of the"
    whole = f"{share} {rows:,} rows" if rows > 1 else "The one row"
    order = "in their own order" if seed is None else f"drawn at random, with seed {seed}"
    sentences = [f"{whole} of {source.origin}, {order}."]
    if conditions:
        looked_at = f"; {rows - unseen:,} rows were looked at to find them" if unseen else ""
        sentences.append(f"Only documents {', '.join(conditions)} were taken{looked_at}.")
    return " ".join(sentences + _copy_notices(source, rows))


def _copy_notices(source: Source, rows: int) -> list[str]:
    if source.published_rows in (None, rows):
        return []
    return [
        f"The local copy of {source.name} has {rows:,} rows and the published split {source.published_rows:,}, "
        "so it is a sample or a stand-in."
    ]
