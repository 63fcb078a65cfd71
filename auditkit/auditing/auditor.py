"""One document's audit: a record for each explainer, whatever goes wrong."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from auditkit import reasons
from auditkit.attack.attacker import Attacker
from auditkit.attack.state import Explained
from auditkit.auditing.bounds import Yardstick
from auditkit.auditing.faithfulness import curve_steps, documents_with_all_curves, measure, untied_srg
from auditkit.auditing.imported import Imported
from auditkit.auditing.units import cut
from auditkit.data import Row
from auditkit.data.labels import Label
from auditkit.data.limits import DOCUMENT_UNITS
from auditkit.document import Document
from auditkit.errors import Skip, describe
from auditkit.explainers.base import Explainer, Explanation
from auditkit.explainers.registry import COLUMN_PREFIX
from auditkit.explainers.task import Task
from auditkit.metrics.plausibility import plausibility
from auditkit.models.gate import Gate
from auditkit.records.schema import SPARED, Bounds, HeldOut, Passes, RankedUnit, Record
from auditkit.seeds import derive_seed
from auditkit.settings.audit import Settings
from auditkit.settings.budgets import split_budget
from auditkit.settings.explainers import Corruption

Fields = dict[str, Any]
# By explainer: the axes that are no longer measured.
Settled = Mapping[str, Sequence[str]]


class Auditor:
    def __init__(
        self,
        settings: Settings,
        gate: Gate,
        explainers: Mapping[str, Explainer],
        attacker: Attacker | None = None,
        with_bounds: bool = True,
    ) -> None:
        self.settings, self.gate, self.attacker = settings, gate, attacker
        self.explainers, self._with_bounds = explainers, with_bounds

    @property
    def resources(self) -> dict[str, str]:
        return self.attacker.resources if self.attacker else {}

    @property
    def corruptions(self) -> list[Corruption]:
        model, wanted = self.gate.model, self.settings.faithfulness.corruptions
        chosen = (*(model.corruptions if wanted is None else wanted), model.verdict_corruption)
        allowed: list[Corruption] = [*model.corruptions, "replace"]
        return [each for each in allowed if each in chosen]

    def audit(
        self,
        row: Row,
        label: Label | None,
        names: Sequence[str],
        draw: int = 0,
        settled: Settled | None = None,
        bounds: Bounds | None = None,
    ) -> Iterator[Record]:
        """`draw` is the document's place in the selection, and `bounds` are those of an earlier record of it."""
        settled = settled or {}
        self.gate.forget()
        self.gate.restart_clock()
        shared: Fields = {"row": row.index, "label": label, "group": row.group, "status": "ok"}
        whole = Document.of(row.fields)
        shared.update(text=whole.text, boundary=whole.boundary)
        try:
            task = self._prepare(row, whole, shared)
            yardstick = Yardstick(task, self.settings, draw) if self._with_bounds else None
            if yardstick and any("faithfulness" not in settled.get(name, ()) for name in names):
                shared.update(bounds=bounds or yardstick.bounds())
        except (Exception, SystemExit) as error:
            yield from (self._record(name, shared | _failure(error)) for name in names)
            return
        for name in names:
            try:
                own = self._audit(task, yardstick, name, row, whole, draw, settled.get(name, ()))
                record = self._record(name, shared | own)
            except (Exception, SystemExit) as error:
                record = self._record(name, shared | _failure(error))
            yield record

    def _prepare(self, row: Row, whole: Document, shared: Fields) -> Task:
        """Fills in what all of the document's records share, as far as it gets."""
        model, settings = self.gate.model, self.settings
        if row.problem:
            raise Skip(row.problem)
        document = cut(model.fit(whole), model, settings)
        if not document.units:
            raise Skip(reasons.NO_WORD_FITS if whole.units else reasons.EMPTY_TEXT)
        if len(document) > DOCUMENT_UNITS:
            raise Skip(reasons.TOO_LONG.filled(limit=DOCUMENT_UNITS))
        shared.update(text=document.text, boundary=document.boundary, truncated=document.text != whole.text)
        shared.update(length_in_tokens=model.count_tokens(document.fields))
        task = Task.pose(document, self.gate, settings.explain)
        shared.update(prediction=task.prediction, probability=float(task.output[task.target]))
        shared.update(target=None if model.regression else task.target)
        return task

    def _audit(
        self,
        task: Task,
        yardstick: Yardstick | None,
        name: str,
        row: Row,
        whole: Document,
        draw: int,
        settled: Sequence[str],
    ) -> Fields:
        gate, settings = self.gate, self.settings
        imported = name.startswith(COLUMN_PREFIX)
        if imported and task.document.in_sentences:
            whole = cut(whole, gate.model, settings)
        explainer = Imported(row.extra[name.removeprefix(COLUMN_PREFIX)], whole) if imported else self.explainers[name]
        task = task.seeded(derive_seed(settings.seed, task.text, split_budget(name)[0], "explain"))
        with gate.spending_on("explain"):
            explained = Explained.by(explainer, task)
        explanation = explained.explanation
        rationales = [list(filter(None, gate.model.cut.place(each, whole, task.document))) for each in row.rationales]
        own: Fields = {
            "explanation": _ranked(task.document, explanation),
            "cost": explained.cost,
            "details": dict(explanation.details),
            "flags": list(explanation.flags),
            "plausibility": plausibility(task.document, explanation.order, rationales),
        }
        judged = yardstick is not None and settings.verdict.rules > 1
        if yardstick and judged:
            own["effects"] = yardstick.effects(explanation.order)
        if "faithfulness" not in settled:
            with gate.spending_on("faithfulness"):
                own |= self._curves(task, explanation, yardstick if judged else None, draw)
        if "stability" in settled:
            return own
        if self.attacker is None:
            return own | {"attack_reason": reasons.ATTACK_OFF}
        if imported:
            return own | {"attack_reason": reasons.FROM_A_FILE}
        if SPARED in settled:
            return own | self.attacker.noise(explained)
        attacked = self.attacker.attack(name, explained)
        return own | attacked | {"flags": [*explanation.flags, *attacked["flags"]]}

    def _curves(self, task: Task, explanation: Explanation, yardstick: Yardstick | None, draw: int) -> Fields:
        """With a yardstick, also what rules 2 judge."""
        steps, corruption = curve_steps(task.document, self.settings.faithfulness), self.gate.model.verdict_corruption
        curves = {
            each: measure(task, explanation.order, each, in_sample=explanation.is_in_sample(each), steps=steps)
            for each in self.corruptions
            if each == corruption or draw < documents_with_all_curves(self.settings)
        }
        own: Fields = {"faithfulness": curves}
        if yardstick:
            own["odds_effects"] = yardstick.odds_effects(explanation.order)
            own["untied_srg"] = untied_srg(task, explanation, corruption, steps)
        if yardstick and explanation.is_in_sample(corruption):
            curves["replace"] = measure(task, explanation.order, "replace", steps=steps)
            srg = untied_srg(task, explanation, "replace", steps)
            own["held_out"] = HeldOut(srg=srg, ceiling=max(yardstick.held_out_ceiling, abs(srg)))
        return own

    def _record(self, name: str, fields: Fields) -> Record:
        self.gate.caller.check()
        record = Record(explainer=name, **fields)
        # An explainer's details must survive JSON now, not fail when the record is written.
        record.model_dump_json()
        spent = self.gate.take_spending()
        seconds = {purpose: round(value, 3) for purpose, value in spent.seconds.items()}
        costs = {"passes": Passes(**spent.passes), "tokens": Passes(**spent.tokens), "seconds": seconds}
        return record.model_copy(update=costs)


def _ranked(document: Document, explanation: Explanation) -> list[RankedUnit]:
    return [RankedUnit(**document.units[at]._asdict(), weight=explanation.weights[at]) for at in explanation.order]


def _failure(error: BaseException) -> Fields:
    if isinstance(error, Skip):
        return {"status": "skipped", "reason": error.reason}
    return {"status": "error", "reason": describe(error)}
