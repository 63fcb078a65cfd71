"""A run's records as the verdict reads them: one for each document and explainer, under the run's own rules."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from auditkit.errors import InputError
from auditkit.metrics.betting import Betting
from auditkit.metrics.curves import PRESENT
from auditkit.metrics.intervals import Bootstrap, average, pooled
from auditkit.records.folder import INFO_FILE, RunData
from auditkit.records.schema import Bounds, ModelInfo, Record, RunInfo
from auditkit.seeds import derive_seed
from auditkit.settings.former import FORMER_DEFAULTS
from auditkit.settings.methods import NO_ATTACK, Method, method_named
from auditkit.settings.verdict import VerdictSettings
from auditkit.values import Value


def setting(info: RunInfo, *path: str) -> Any:
    """A value in the run's settings. A run that is older than the setting has its former value, or None."""
    value: Any = info.settings
    for key in path:
        if not isinstance(value, dict) or key not in value:
            return FORMER_DEFAULTS.get(".".join(path))
        value = value[key]
    return value


def flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """With keys as `--set` spells them."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


class Counts(Value):
    """Documents by what became of them. `missing` ones were chosen and never recorded."""

    expected: int
    ok: int
    skipped: int
    errors: int
    missing: int
    # Among the `ok`: those on which the attack had a candidate to try, and those in which it kept a swap.
    tested: int
    swapped: int

    @property
    def lost(self) -> int:
        return self.expected - self.ok


@dataclass(frozen=True)
class ScoredRun:
    run: RunData
    # Judge by this version of the rules in place of the run's own, which must be no older.
    rules: int | None = None
    # For a forecast in a sequential run: judge as if each document had come this many times.
    repeats: float = 1.0

    @property
    def info(self) -> RunInfo:
        return self.run.info

    @cached_property
    def thresholds(self) -> VerdictSettings:
        rules = self.rules or setting(self.info, "verdict", "rules")
        try:
            return VerdictSettings.model_validate({**(setting(self.info, "verdict") or {}), "rules": rules})
        except ValidationError as error:
            problem = error.errors()[0]
            key = ".".join(map(str, ("verdict", *problem["loc"])))
            raise InputError(f"{INFO_FILE} has an unusable {key}: {problem['msg']}.") from error

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.thresholds.confidence, derive_seed(setting(self.info, "seed") or 0, "bootstrap"))

    @cached_property
    def intervals(self) -> Bootstrap | Betting:
        """Those that a verdict rests on."""
        limits = self.thresholds
        return Betting(limits.confidence, repeats=self.repeats) if limits.until_settled else self.bootstrap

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

    @cached_property
    def records(self) -> dict[str, list[Record]]:
        """Per explainer, one record per row, in row order. A success replaces a failed try at the same row."""
        by_row: dict[str, dict[int, Record]] = {name: {} for name in self.info.explainers}
        for record in sorted(self.run.records, key=lambda r: (r.row, r.status == "ok", r.status, r.reason or "")):
            by_row.setdefault(record.explainer, {})[record.row] = record
        return {name: list(rows.values()) for name, rows in by_row.items()}

    def audited(self, explainer: str, axis: str | None = None) -> list[Record]:
        """With an axis, only those from before a sequential run stopped measuring it."""
        return [record for record in self.records[explainer] if record.status == "ok" and axis not in record.settled]

    def counts(self, explainer: str, axis: str | None = None) -> Counts:
        records = [record for record in self.records[explainer] if axis not in record.settled]
        audited, statuses = self.audited(explainer, axis), Counter(record.status for record in records)
        # A sequential run owes no document that it has not reached.
        expected = max(0 if self.thresholds.until_settled else self.info.data.chosen, len(records))
        return Counts(
            expected=expected,
            ok=len(audited),
            skipped=statuses["skipped"],
            errors=statuses["error"],
            missing=expected - len(records),
            tested=sum(map(is_tested, audited)),
            swapped=sum(bool(record.attack and record.attack.swaps) for record in audited),
        )

    @cached_property
    def ceilings(self) -> dict[int, float]:
        """Per row, the best SRG known: the search's, or that of any explainer's order or its reverse.

        In a sequential run only the search's, so that no explainer's stop depends on another.
        """
        audited = [record for name in self.records for record in self.audited(name)]
        best = {record.row: self._searched(record.bounds) for record in audited if record.bounds}
        for record in audited:
            if record.row in best and not self.thresholds.until_settled:
                best[record.row] = max(best[record.row], abs(self.srg(record) or 0.0))
        return best

    @cached_property
    def lean_correction(self) -> float:
        """How many times the lean search's ceiling the full search reached, on the documents that had both."""
        bounds = {record.row: record.bounds for record in self.run.records if record.bounds}.values()
        both = [(each.ceiling, each.lean_ceiling or 0.0) for each in bounds if (each.lean_ceiling or 0.0) > 0]
        return max(1.0, pooled(both) or 1.0)

    def _searched(self, bounds: Bounds) -> float:
        if bounds.search != "lean":
            return max(0.0, bounds.ceiling)
        corrected = max(0.0, bounds.ceiling) * self.lean_correction
        return corrected if self.info.model.regression else min(1.0, corrected)

    def srg(self, record: Record) -> float | None:
        """The SRG that is judged."""
        if self.thresholds.rules > 1 and record.untied_srg is not None:
            return record.untied_srg
        measured = record.faithfulness.get(self.info.model.verdict_corruption)
        return measured.srg if measured else None

    @cached_property
    def least_response(self) -> float:
        """A smaller change in the model's output is none. A regressor's output has no fixed scale."""
        outputs = {record.row: record.probability for record in self.run.records if record.status == "ok"}
        scale = average(abs(output or 0.0) for output in outputs.values()) if self.info.model.regression else 1.0
        return self.thresholds.min_response * (scale or 0.0) if self.thresholds.rules > 1 else 0.0

    def responds(self, record: Record) -> bool:
        """Whether removing the document's words moves the model. If not, any explanation is as good as another."""
        moves = [abs(effect) for effect in record.effects]
        if bounds := record.bounds:
            moves += [bounds.ceiling, max(bounds.floor_curve) - min(bounds.floor_curve)]
        return self.thresholds.rules < 2 or not moves or max(moves) > self.least_response

    def identity(self, record: Record, *scores: float) -> Hashable:
        """Equal for repeats of a text, which are no further evidence.

        Rules 1, and redacted records without a hash, go by the figures: every draw is seeded from the text.
        """
        if self.thresholds.rules > 1 and (record.text_hash or not self.info.redacted):
            return record.text_hash or (record.text, record.boundary)
        curves = [point for each in record.faithfulness.values() for point in each.mif_curve + each.lif_curve]
        floor = record.bounds.floor_curve if record.bounds else []
        weights = [unit.weight for unit in record.explanation]
        return tuple(round(value, 5) for value in (*curves, *floor, *weights, *scores))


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


def is_tested(record: Record) -> bool:
    return record.attack is not None and record.attack.tried > 0
