"""One document's audit: a record for each explainer, whatever goes wrong."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from auditkit import reasons
from auditkit.attack.attacker import Attacker
from auditkit.attack.state import Explained
from auditkit.auditing.faithfulness import curve_steps, measure
from auditkit.auditing.imported import imported
from auditkit.auditing.quotes import QuoteJudge
from auditkit.auditing.request import Objects
from auditkit.auditing.units import cut, in_own_words
from auditkit.auditing.yardstick import Yardstick
from auditkit.data import Row
from auditkit.data.labels import Label
from auditkit.data.limits import DOCUMENT_UNITS
from auditkit.data.table import as_text
from auditkit.document import Document
from auditkit.errors import InputError, Skip, describe
from auditkit.explainers.base import Explainer, Explanation
from auditkit.explainers.quotes import Quotation, covered
from auditkit.explainers.registry import BUILT_IN, COLUMN_PREFIX, as_explainer, explainer_for
from auditkit.explainers.task import Task
from auditkit.metrics.plausibility import plausibility
from auditkit.models.base import Guard, Model
from auditkit.models.gate import Gate
from auditkit.records.schema import ModelInfo, Passes, RankedUnit, Record
from auditkit.seeds import derive_seed
from auditkit.settings.audit import Settings
from auditkit.settings.budgets import split_budget
from auditkit.settings.explainers import Corruption

Fields = dict[str, Any]
# For each explainer that is to be audited: the tests that are settled, and so not measured.
Settled = Mapping[str, Sequence[str]]

_OTHER_TEXTS = 16


class Auditor:
    """Makes the explainers and a gate to the model, and refuses what does not suit that model.

    `guard` is entered around each call of the model. With `may_drop`, an explainer that does not suit it is left out of
    `settings` instead. Without `with_scores`, only an explanation's curves are measured, and nothing that a verdict
    needs. It attacks only after `load_attack`.
    """

    def __init__(
        self,
        settings: Settings,
        objects: Objects,
        model: Model[Any],
        guard: Guard = nullcontext,
        *,
        may_drop: bool = False,
        with_scores: bool = True,
    ) -> None:
        self.objects, self._with_scores = objects, with_scores
        for name in filter(None, (settings.explain.target, settings.explain.counterfactual)):
            model.class_index(name)
            if model.multi_label:
                model.name_label(name)
        if settings.explain.unit == "token":
            model.token_spans(Document.of("a"))
        self._corruptions = _corruptions(model, settings.faithfulness.corruptions)
        self.gate = Gate(model, settings.model.cache_megabytes)
        self.gate.guard = guard
        self.attacker: Attacker | None = None
        self._quote_judge = QuoteJudge(objects.texts)
        self.explainers: dict[str, Explainer] = {}
        for name in settings.explainers:
            if not name.startswith(COLUMN_PREFIX):
                with suppress(InputError) if may_drop else nullcontext():
                    self.explainers[name] = explainer_for(self.gate, objects.explainers.get(name, name), name, settings)
        self.settings = settings.changed({"explainers": tuple(self.explainers)}) if may_drop else settings
        built_in = BUILT_IN.keys() - objects.explainers.keys()
        self.users_explainers = [name for name in self.explainers if split_budget(name)[0] not in built_in]

    def load_attack(self, like: Attacker | None = None) -> dict[str, str]:
        """Loads the attack's networks and lists, or shares those of `like`. Gives their names by role."""
        if not self.settings.attack.traits.measures_stability:
            return {}
        self.attacker = Attacker(self.settings, self.gate, self.explainers, self.objects.attack, like)
        return self.attacker.resources

    @property
    def model_info(self) -> ModelInfo:
        copied = {name: getattr(self.gate.model, name) for name in ModelInfo.model_fields.keys() - {"corruptions"}}
        return ModelInfo(**copied, corruptions=list(self._corruptions))

    def audit(self, row: Row, label: Label | None, explainers: Settled) -> Iterator[Record]:
        """Yields a record for each explainer. An error or a skip is recorded, and not raised."""
        self.gate.restart_clock()
        whole = Document.of(row.fields)
        context = {name: as_text(value) or "" for name, value in row.context.items()}
        shared = row_fields(row, label) | {"status": "ok", "context": context}
        try:
            task = self.prepare(row, shared)
        except (Exception, SystemExit) as error:
            for name, settled in explainers.items():
                yield self._record(name, settled, shared | _failure(error))
            return
        yardstick = Yardstick(task, self.settings)
        for name, settled in explainers.items():
            try:
                explained = self._explain(task, name, row, whole)
                fields = shared | self._describe(explained, row, whole)
                has_own_words = explained.task.document is not task.document
                own = Yardstick(explained.task, self.settings) if has_own_words else yardstick
                record = self._record(name, settled, fields | self._test(explained, name, own, settled))
            except (Exception, SystemExit) as error:
                record = self._record(name, settled, shared | _failure(error))
            yield record

    def prepare(self, row: Row, shared: Fields) -> Task:
        """Gives the row's task, or raises Skip. As far as it gets, it fills in what all of the row's records share."""
        self.gate.forget()
        self.gate.set_context(row.context)
        model, settings, whole = self.gate.model, self.settings, Document.of(row.fields)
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
        if row.context:
            # The range of the explained output over this text, no text and other rows' texts, all in this row.
            texts = [document.fields, document.without([True] * len(document)), *self.objects.texts[:_OTHER_TEXTS]]
            shared.update(text_reach=round(float(np.ptp(task.predict(texts)[:, task.target])), 4))
        return task

    def _explain(self, task: Task, name: str, row: Row, whole: Document) -> Explained:
        """Gives the named explainer's explanation, with each word that it named as one unit."""
        if name.startswith(COLUMN_PREFIX):
            units = cut(whole, self.gate.model, self.settings) if task.document.in_sentences else whole
            cell = row.extra[name.removeprefix(COLUMN_PREFIX)]
            explainer = as_explainer(partial(imported, cell, units), name)
        else:
            explainer = self.explainers[name]
        seed = derive_seed(self.settings.seed, task.text, split_budget(name)[0], "explain")
        with self.gate.spending_on("explain"):
            explained = Explained.by(explainer, task.seeded(seed))
        task, explanation = in_own_words(explained.task, explained.explanation)
        return replace(explained, task=task, explanation=explanation)

    def _describe(self, explained: Explained, row: Row, whole: Document) -> Fields:
        """The record's fields that hold the explanation itself."""
        document, explanation = explained.task.document, explained.explanation
        placed = [self.gate.model.cut.place(spans, whole, document) for spans in row.rationales]
        rationales = [covered(document, filter(None, spans)) for spans in placed]
        units, weights = document.units, explanation.weights
        fields: Fields = {
            "explanation": [RankedUnit(**units[at]._asdict(), weight=weights[at]) for at in explanation.order],
            "claim": explanation.claim,
            "units": len(document),
            "shown_words": len({units[at].text.casefold() for at in explanation.shown}),
            "cost": explained.cost,
            "details": dict(explanation.details),
            "plausibility": plausibility(explanation.order, rationales),
        }
        if isinstance(explanation, Quotation):
            fields.update(quotes=explanation.found, invented=explanation.invented)
            fields.update(invented_quotes=len(explanation.invented))
        return fields

    def _test(self, explained: Explained, name: str, yardstick: Yardstick, settled: Sequence[str]) -> Fields:
        """Makes the tests that are not settled, and gives the record's fields for them."""
        fields: Fields = {}
        if "faithfulness" not in settled:
            with self.gate.spending_on("faithfulness"):
                fields |= self._faithfulness(explained.task, explained.explanation, yardstick)
        if "stability" not in settled:
            fields |= self._attack(explained, name)
        scores = fields.pop("scores", {}) | _stability(fields)
        if scores and (isinstance(explained.explanation, Quotation) or yardstick.responds):
            # Further digits would tell something of the words to whoever has the model and a redacted run.
            fields["scores"] = {key: round(float(score), 4) for key, score in scores.items()}
        return fields | {"flags": [*explained.explanation.flags, *fields.get("flags", ())]}

    def _faithfulness(self, task: Task, explanation: Explanation, yardstick: Yardstick) -> Fields:
        if isinstance(explanation, Quotation):
            # Quotes have no order, and so no curves.
            return self._quote_judge.judge(task, explanation) if self._with_scores else {}
        steps = curve_steps(task.document, self.settings.faithfulness)
        corruptions = list(self._corruptions)
        if self._with_scores and self.gate.model.verdict_corruption in explanation.optimised:
            corruptions.append("replace")
        curves = {
            each: measure(task, explanation.order, each, in_sample=each in explanation.optimised, steps=steps)
            for each in corruptions
        }
        return {"faithfulness": curves} | (yardstick.measure(explanation) if self._with_scores else {})

    def _attack(self, explained: Explained, name: str) -> Fields:
        if self.attacker is None:
            return {"attack_reason": reasons.ATTACK_OFF}
        if name.startswith(COLUMN_PREFIX):
            return {"attack_reason": reasons.FROM_A_FILE}
        return self.attacker.attack(name, explained)

    def _record(self, name: str, settled: Sequence[str], fields: Fields) -> Record:
        self.gate.caller.check()
        record = Record(explainer=name, settled=list(settled), **fields)
        # An explainer's details must survive JSON now, not fail when the record is written.
        record.model_dump_json()
        spent = self.gate.take_spending()
        seconds = {purpose: round(value, 3) for purpose, value in spent.seconds.items()}
        costs = {"passes": Passes(**spent.passes), "tokens": Passes(**spent.tokens), "seconds": seconds}
        return record.model_copy(update=costs)


def _corruptions(model: Model[Any], wanted: Sequence[Corruption] | None) -> list[Corruption]:
    """Gives those to measure: the verdict's and the wanted ones, which by default are all of the model's own."""
    allowed: list[Corruption] = [*model.corruptions, "replace"]
    chosen = [*(model.corruptions if wanted is None else wanted), model.verdict_corruption]
    for corruption in chosen:
        if corruption not in allowed:
            raise InputError(f"faithfulness.corruptions has {corruption}; this model allows {', '.join(allowed)}.")
    return [each for each in allowed if each in chosen]


def row_fields(row: Row, label: Label | None) -> Fields:
    """The fields of a record that the row alone decides."""
    whole = Document.of(row.fields)
    return {"row": row.index, "label": label, "group": row.group, "text": whole.text, "boundary": whole.boundary}


def _stability(fields: Fields) -> dict[str, float]:
    """Gives the score of stability under its name, if the attack's fields allow one."""
    attack, requoting = fields.get("attack"), fields.get("requoting")
    # An explainer that declines an edited text would otherwise choose its own test.
    if attack and not attack.skipped:
        return {"stability": attack.fresh_rbo}
    if requoting and requoting.agreement is not None:
        return {"stability": min(fields["floor_rbo"], requoting.agreement)}
    if requoting or fields.get("attack_reason") == reasons.NOTHING_TO_TRY:
        return {"stability": fields["floor_rbo"]}
    return {}


def _failure(error: BaseException) -> Fields:
    if isinstance(error, Skip):
        return {"status": "skipped", "reason": error.reason}
    return {"status": "error", "reason": describe(error)}
