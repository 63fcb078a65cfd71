"""A run's records as the two scores by which each document is judged."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import ValidationError

from auditkit.errors import InputError
from auditkit.metrics.intervals import ROUNDING, Bootstrap, Range, Score
from auditkit.records.folder import INFO_FILE, RunData
from auditkit.records.schema import Record, RunInfo
from auditkit.seeds import derive_seed
from auditkit.settings.verdict import VerdictSettings

Axis = Literal["faithfulness", "stability"]
AXES: tuple[Axis, Axis] = ("faithfulness", "stability")
RANGES: dict[Axis, Range] = {"faithfulness": (-1.0, 1.0), "stability": (0.0, 1.0)}


def setting(info: RunInfo, *path: str) -> Any:
    """A value in the run's settings, or None."""
    value: Any = info.settings
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """With keys as `--set` spells them."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


@dataclass(frozen=True)
class ScoredRun:
    run: RunData

    @property
    def info(self) -> RunInfo:
        return self.run.info

    @cached_property
    def thresholds(self) -> VerdictSettings:
        try:
            return VerdictSettings.model_validate(setting(self.info, "verdict") or {})
        except ValidationError as error:
            problem = error.errors()[0]
            key = ".".join(map(str, ("verdict", *problem["loc"])))
            raise InputError(f"{INFO_FILE} has an unusable {key}: {problem['msg']}.") from error

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.thresholds.confidence, derive_seed(setting(self.info, "seed") or 0, "bootstrap"))

    @property
    def attack_method(self) -> str:
        return str(setting(self.info, "attack", "method") or "none")

    @property
    def weak_attack(self) -> str | None:
        """Why surviving this run's attack shows little. An explainer that does not survive it has still failed."""
        method = self.attack_method
        if method == "inherency":
            return "The inherency baseline swaps no word, so it cannot give a pass."
        if method in {"random", "l2", "lom"}:
            return f"The {method} attack is a baseline that does not aim at the ranking, so it cannot give a pass."
        if setting(self.info, "attack", "choice") == "random":
            return "An attack that takes its substitutes at random cannot give a pass."
        return None

    @cached_property
    def records(self) -> dict[str, list[Record]]:
        """Per explainer, one record per row, in row order. A success replaces a failed try at the same row."""
        by_row: dict[str, dict[int, Record]] = {name: {} for name in self.info.explainers}
        for record in sorted(self.run.records, key=lambda r: (r.row, r.status == "ok", r.status, r.reason or "")):
            by_row.setdefault(record.explainer, {})[record.row] = record
        return {name: list(rows.values()) for name, rows in by_row.items()}

    def audited(self, explainer: str) -> list[Record]:
        return [record for record in self.records[explainer] if record.status == "ok"]

    def expected(self, explainer: str) -> int:
        return max(self.info.data.chosen, len(self.records[explainer]))

    @cached_property
    def ceilings(self) -> dict[int, float]:
        """Per row, the best SRG known: the search's, or that of any explainer's order or its reverse."""
        audited = [record for name in self.records for record in self.audited(name)]
        best = {record.row: 0.0 for record in audited if record.bounds}
        for record in audited:
            if record.row in best:
                searched = record.bounds.ceiling if record.bounds else 0.0
                best[record.row] = max(best[record.row], searched, abs(self.srg(record) or 0.0))
        return best

    def srg(self, record: Record) -> float | None:
        measured = record.faithfulness.get(self.info.model.verdict_corruption)
        return measured.srg if measured else None

    def score(self, record: Record, axis: Axis) -> Score | None:
        """None where the document says nothing about this axis, as when every order of its units scores the same."""
        if record.status != "ok":
            return None
        if axis == "stability":
            return (record.attack.fresh_rbo, 1.0) if record.attack else None
        srg, ceiling = self.srg(record), self.ceilings.get(record.row, 0.0)
        return (srg, ceiling) if srg is not None and ceiling > ROUNDING else None

    def scores(self, records: list[Record], axis: Axis) -> dict[int, Score]:
        """By row. Only the first of a text's repeats counts: the others are no further evidence."""
        firsts: dict[tuple[float, ...], tuple[int, Score]] = {}
        for record in records:
            if score := self.score(record, axis):
                firsts.setdefault((*_outcome(record), round(score[0], 5)), (record.row, score))
        return dict(firsts.values())

    def evidence(self, records: list[Record], axis: Axis) -> int:
        """How many distinct documents really put the explainer to this test."""
        scored = (record for record in records if self.score(record, axis))
        return len({_outcome(record) for record in scored if axis == "faithfulness" or is_tested(record)})


def is_tested(record: Record) -> bool:
    return record.attack is not None and record.attack.tried > 0


def _outcome(record: Record) -> tuple[float, ...]:
    """Equal for repeats of a text, since every draw is seeded from the text. A redacted record has the same."""
    curves = [point for measured in record.faithfulness.values() for point in measured.mif_curve + measured.lif_curve]
    floor = record.bounds.floor_curve if record.bounds else []
    return tuple(round(value, 5) for value in (*curves, *floor, *(unit.weight for unit in record.explanation)))
