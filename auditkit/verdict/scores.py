"""A run's records and settings, arranged for the verdict and the report."""

from collections.abc import Hashable, Iterable
from typing import Any

from auditkit.metrics.curves import PRESENT
from auditkit.metrics.intervals import Estimate
from auditkit.records.folder import INFO_FILE, RunData
from auditkit.records.schema import ModelInfo, Record, Swap
from auditkit.settings.audit import VerdictSettings
from auditkit.settings.budgets import LADDERS, split_budget
from auditkit.settings.methods import NO_ATTACK, method_named
from auditkit.settings.resolve import flatten, resolve
from auditkit.verdict.rule import FAITHFULNESS, STABILITY, estimate_of


class ScoredRun:
    """One audit: an ordinary run, or one entrant's part of a recommendation."""

    def __init__(self, run: RunData) -> None:
        self.run, self.info = run, run.info
        # With keys as `--set` spells them. A run of another release may lack some, or have others.
        self.settings = flatten(run.info.settings)
        declared = run.info.settings.get("verdict") or {}
        if isinstance(declared, dict):
            declared = {key: value for key, value in declared.items() if key in VerdictSettings.model_fields}
        self.thresholds = VerdictSettings.from_file(declared, f"The section verdict of {INFO_FILE}")
        # What a reader calls the things that are ranked.
        self.unit = "sentence" if self.settings.get("explain.unit") == "sentence" else "word"
        self.attack_name = self.settings.get("attack.method") or NO_ATTACK
        self.attack_method = method_named(self.attack_name)
        # The tests that the run set out to make.
        self.tests = [FAITHFULNESS, STABILITY] if self.attack_method.measures_stability else [FAITHFULNESS]
        # Each explainer's records, in the order of their rows.
        self.records: dict[str, list[Record]] = {name: [] for name in run.info.explainers}
        for record in sorted(run.records, key=lambda record: record.row):
            self.records.setdefault(record.explainer, []).append(record)
        # All of them, by row and then by explainer.
        self.in_order = sorted((each for own in self.records.values() for each in own), key=lambda record: record.row)

    def threshold(self, score: str) -> float:
        return getattr(self.thresholds, score)

    def audited(self, explainer: str) -> list[Record]:
        return [record for record in self.records.get(explainer, ()) if record.status == "ok"]

    def identity(self, record: Record) -> Hashable:
        """A key that is equal for the records of equal texts, since a repeat is no further evidence."""
        return record.text_hash or (record.row if self.info.redacted else (record.text, record.boundary))

    def scored(self, records: Iterable[Record], score: str) -> list[Record]:
        """Of the records that have this score, the first for each text."""
        firsts: dict[Hashable, Record] = {}
        for record in records:
            if value_of(record, score) is not None:
                firsts.setdefault(self.identity(record), record)
        return list(firsts.values())

    def estimate(self, records: Iterable[Record], score: str) -> Estimate | None:
        values = [getattr(record.scores, score) for record in self.scored(records, score)]
        return estimate_of(values, self.thresholds.confidence, (0.0 if score == STABILITY else -1.0, 1.0))

    def budget(self, name: str) -> dict[str, int]:
        """A built-in explainer's budget, such as `{"lime.samples": 500}`. Empty if it has no fixed one."""
        explainer, named = split_budget(name)
        if explainer not in LADDERS or name in [self.info.explainers[place] for place in self.info.objects]:
            return {}
        key = LADDERS[explainer].key
        amount = named.get(key) or self.settings.get(key)
        return {key: amount} if amount else {}

    def changed_settings(self, preset: str | None) -> dict[str, Any]:
        """The settings that differ from those of the preset, or of the default one."""
        usual = flatten(resolve({"preset": preset or "quick"}).model_dump(mode="json"))
        return {key: value for key, value in self.settings.items() if value != usual.get(key)}


def value_of(record: Record, score: str) -> float | None:
    return getattr(record.scores, score)


def edits_tried(record: Record) -> int:
    attack = record.attack or record.requoting
    return attack.tried if attack else 0


def kept_swaps(record: Record) -> list[Swap]:
    """The edits that changed the explanation most."""
    attack = record.attack or record.requoting
    return attack.swaps if attack else []


def has_quotes(records: Iterable[Record]) -> bool:
    return any(record.claim == "quotes" for record in records)


def class_name(model: ModelInfo, index: int | tuple[int, ...] | None) -> str | None:
    if index is None or model.regression:
        return None
    if isinstance(index, tuple):
        return ", ".join(model.classes[at] for at in index) or "none"
    return model.classes[index] if 0 <= index < len(model.classes) else str(index)


def predicted_name(model: ModelInfo, record: Record) -> str | None:
    """The name of the predicted class. For a multi-label model it is the explained label, or "not" and that label."""
    if not model.multi_label or record.probability is None:
        return class_name(model, record.prediction)
    return f"{'' if record.probability >= PRESENT else 'not '}{class_name(model, record.target)}"
