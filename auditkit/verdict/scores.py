"""A run's records and settings, arranged for the verdict and the report."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from auditkit.errors import InputError
from auditkit.metrics.curves import PRESENT
from auditkit.metrics.intervals import Estimate
from auditkit.records.folder import INFO_FILE, RunData
from auditkit.records.schema import ModelInfo, Record, RunInfo
from auditkit.settings.methods import NO_ATTACK, Method, method_named
from auditkit.settings.verdict import VerdictSettings
from auditkit.values import Value
from auditkit.verdict.rule import FAITHFULNESS, STABILITY, Score, Test, estimate_of


def setting(info: RunInfo, *path: str) -> Any:
    """A value in the run's settings, or None if the run has no such setting."""
    value: Any = info.settings
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


class Counts(Value):
    """Documents by what became of them. `missing` ones were due and never recorded."""

    expected: int
    ok: int
    skipped: int
    errors: int
    missing: int
    # Among the `ok`: those on which the attack had an edit to try, and those in which it kept one.
    tested: int
    swapped: int


@dataclass(frozen=True)
class ScoredRun:
    run: RunData

    @property
    def info(self) -> RunInfo:
        return self.run.info

    @cached_property
    def thresholds(self) -> VerdictSettings:
        try:
            return VerdictSettings.model_validate(setting(self.info, "verdict") or {}, extra="ignore")
        except ValidationError as error:
            problem = error.errors()[0]
            key = ".".join(map(str, ("verdict", *problem["loc"])))
            raise InputError(f"{INFO_FILE} has an unusable {key}: {problem['msg']}.") from error

    def threshold(self, score: Score) -> float:
        return float(getattr(self.thresholds, score.name))

    @property
    def unit(self) -> str:
        """What a reader calls the things that are ranked."""
        return "sentence" if setting(self.info, "explain", "unit") == "sentence" else "word"

    @property
    def attack_name(self) -> str:
        return str(setting(self.info, "attack", "method") or NO_ATTACK)

    @property
    def attack_method(self) -> Method:
        return method_named(self.attack_name)

    @property
    def tests(self) -> list[Test]:
        """Those that the run set out to make."""
        return [FAITHFULNESS, STABILITY] if self.attack_method.measures_stability else [FAITHFULNESS]

    @cached_property
    def records(self) -> dict[str, list[Record]]:
        """For each explainer, its records in the order of their rows."""
        records: dict[str, list[Record]] = {name: [] for name in self.info.explainers}
        for record in sorted(self.run.records, key=lambda record: record.row):
            records.setdefault(record.explainer, []).append(record)
        return records

    def audited(self, explainer: str) -> list[Record]:
        return [record for record in self.records[explainer] if record.status == "ok"]

    def counts(self, explainer: str) -> Counts:
        records, audited = self.records[explainer], self.audited(explainer)
        statuses = Counter(record.status for record in records)
        # A run that may stop early owes no document that it has not reached.
        expected = len(records) if self.thresholds.until_settled else max(self.info.data.chosen, len(records))
        attacks = list(filter(None, (record.attack or record.requoting for record in audited)))
        return Counts(
            expected=expected,
            ok=len(audited),
            skipped=statuses["skipped"],
            errors=statuses["error"],
            missing=expected - len(records),
            tested=sum(attack.tried > 0 for attack in attacks),
            swapped=sum(bool(attack.swaps) for attack in attacks),
        )

    def identity(self, record: Record) -> Hashable:
        """Equal for repeats of a text, which are no further evidence."""
        return record.text_hash or (record.row if self.info.redacted else (record.text, record.boundary))

    def scored(self, records: Iterable[Record], score: Score) -> list[Record]:
        """Of the records that have this score, the first for each text."""
        firsts: dict[Hashable, Record] = {}
        for record in records:
            if value_of(record, score) is not None:
                firsts.setdefault(self.identity(record), record)
        return list(firsts.values())

    def estimate(self, records: Iterable[Record], score: Score) -> Estimate | None:
        values = [getattr(record.scores, score.name) for record in self.scored(records, score)]
        return estimate_of(values, self.thresholds.confidence, score.range)


def value_of(record: Record, score: Score) -> float | None:
    return getattr(record.scores, score.name)


def class_name(model: ModelInfo, index: int | tuple[int, ...] | None) -> str | None:
    if index is None or model.regression:
        return None
    if isinstance(index, tuple):
        return ", ".join(model.classes[at] for at in index) or "none"
    return model.classes[index] if 0 <= index < len(model.classes) else str(index)


def predicted_name(model: ModelInfo, record: Record) -> str | None:
    """A multi-label model predicts that the explained label is present, or that it is not."""
    if not model.multi_label or record.probability is None:
        return class_name(model, record.prediction)
    return f"{'' if record.probability >= PRESENT else 'not '}{class_name(model, record.target)}"
