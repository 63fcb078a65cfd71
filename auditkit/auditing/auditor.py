"""One document's audit: a record for each explainer, whatever goes wrong."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from auditkit import reasons
from auditkit.attack.attacker import Attacker
from auditkit.attack.quotes import requote
from auditkit.attack.state import Explained
from auditkit.auditing.faithfulness import curve_steps, measure
from auditkit.auditing.imported import Imported
from auditkit.auditing.quotes import QuoteJudge
from auditkit.auditing.request import Objects
from auditkit.auditing.units import cut, in_own_words
from auditkit.auditing.yardstick import Yardstick
from auditkit.data import Row
from auditkit.data.labels import Label
from auditkit.data.limits import DOCUMENT_UNITS
from auditkit.data.table import as_text
from auditkit.document import Document
from auditkit.errors import Skip, describe
from auditkit.explainers.base import Explainer
from auditkit.explainers.quotes import Quotation
from auditkit.explainers.registry import COLUMN_PREFIX, as_explainer, check_support, make_explainer
from auditkit.explainers.task import Task
from auditkit.metrics.intervals import ROUNDING
from auditkit.metrics.plausibility import plausibility
from auditkit.models.gate import Gate
from auditkit.records.schema import Faithfulness, HeldOut, ModelInfo, Passes, RankedUnit, Record, Scores
from auditkit.seeds import derive_seed
from auditkit.settings.audit import Settings
from auditkit.settings.budgets import split_budget
from auditkit.settings.explainers import Corruption

Fields = dict[str, Any]
# For each explainer that is to be audited: the tests that are settled, and so not measured.
Settled = Mapping[str, Sequence[str]]

_OTHER_TEXTS = 16


class Auditor:
    """Makes and checks the explainers. It attacks only once it is given an `attacker`."""

    def __init__(self, settings: Settings, objects: Objects, gate: Gate, *, with_scores: bool = True) -> None:
        self.settings, self.objects, self.gate, self._with_scores = settings, objects, gate, with_scores
        self.attacker: Attacker | None = None
        self._quote_judge = QuoteJudge(objects.texts)
        self.explainers: dict[str, Explainer] = {}
        for name in settings.explainers:
            if name in objects.explainers:
                self.explainers[name] = as_explainer(objects.explainers[name], name)
            elif not name.startswith(COLUMN_PREFIX):
                self.explainers[name] = make_explainer(name, settings)
        for name, explainer in self.explainers.items():
            check_support(name, explainer, gate)

    @property
    def model_info(self) -> ModelInfo:
        copied = {name: getattr(self.gate.model, name) for name in ModelInfo.model_fields.keys() - {"corruptions"}}
        return ModelInfo(**copied, corruptions=list(self._corruptions()))

    def _corruptions(self) -> list[Corruption]:
        model, wanted = self.gate.model, self.settings.faithfulness.corruptions
        chosen = (*(model.corruptions if wanted is None else wanted), model.verdict_corruption)
        allowed: list[Corruption] = [*model.corruptions, "replace"]
        return [each for each in allowed if each in chosen]

    def audit(self, row: Row, label: Label | None, explainers: Settled) -> Iterator[Record]:
        """Yields a record for each explainer. An error or a skip is recorded, and not raised."""
        self.gate.forget()
        self.gate.set_context(row.context)
        self.gate.restart_clock()
        whole = Document.of(row.fields)
        context = {name: as_text(value) or "" for name, value in row.context.items()}
        shared = row_fields(row, label) | {"status": "ok", "context": context}
        try:
            task = self._prepare(row, whole, shared)
        except (Exception, SystemExit) as error:
            for name, settled in explainers.items():
                yield self._record(name, settled, shared | _failure(error))
            return
        yardstick = Yardstick(task, self.settings) if self._with_scores else None
        for name, settled in explainers.items():
            try:
                explained = self._explain(task, name, row, whole)
                own_task, explanation = in_own_words(explained.task, explained.explanation)
                in_words = replace(explained, task=own_task, explanation=explanation)
                own = self._describe(in_words, row, whole)
                if isinstance(explained.explanation, Quotation):
                    own |= self._test_quotes(explained, explained.explanation, name, settled)
                elif yardstick and own_task is not explained.task:
                    own |= self._test(in_words, name, Yardstick(own_task, self.settings), settled)
                else:
                    own |= self._test(in_words, name, yardstick, settled)
                record = self._record(name, settled, shared | own)
            except (Exception, SystemExit) as error:
                record = self._record(name, settled, shared | _failure(error))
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
        if row.context:
            # The range of the explained output over this text, no text and other rows' texts, all in this row.
            texts = [document.fields, document.without([True] * len(document)), *self.objects.texts[:_OTHER_TEXTS]]
            shared.update(text_reach=round(float(np.ptp(task.predict(texts)[:, task.target])), 4))
        return task

    def _explain(self, task: Task, name: str, row: Row, whole: Document) -> Explained:
        explainer: Explainer
        if name.startswith(COLUMN_PREFIX):
            units = cut(whole, self.gate.model, self.settings) if task.document.in_sentences else whole
            explainer = Imported(row.extra[name.removeprefix(COLUMN_PREFIX)], units)
        else:
            explainer = self.explainers[name]
        seed = derive_seed(self.settings.seed, task.text, split_budget(name)[0], "explain")
        with self.gate.spending_on("explain"):
            return Explained.by(explainer, task.seeded(seed))

    def _describe(self, explained: Explained, row: Row, whole: Document) -> Fields:
        """The record's fields that hold the explanation itself."""
        document, explanation = explained.task.document, explained.explanation
        placed = [self.gate.model.cut.place(spans, whole, document) for spans in row.rationales]
        rationales = [list(filter(None, spans)) for spans in placed]
        units, weights = document.units, explanation.weights
        return {
            "explanation": [RankedUnit(**units[at]._asdict(), weight=weights[at]) for at in explanation.order],
            "claim": explanation.claim,
            "units": len(document),
            "shown_words": len({units[at].text.casefold() for at in explanation.shown}),
            "cost": explained.cost,
            "details": dict(explanation.details),
            "plausibility": plausibility(document, explanation.order, rationales),
        }

    def _test(self, explained: Explained, name: str, yardstick: Yardstick | None, settled: Sequence[str]) -> Fields:
        """The record's fields for the tests that are not settled."""
        fields: Fields = {}
        if "faithfulness" not in settled:
            with self.gate.spending_on("faithfulness"):
                fields["faithfulness"] = self._curves(explained)
                fields |= yardstick.measure(explained.explanation) if yardstick else {}
        if "stability" not in settled:
            fields |= self._attack(explained, name)
        if yardstick and fields and yardstick.responds:
            fields["scores"] = _scores(fields)
        fields["flags"] = [*explained.explanation.flags, *fields.get("flags", ())]
        return fields

    def _test_quotes(self, explained: Explained, quoted: Quotation, name: str, settled: Sequence[str]) -> Fields:
        """The record's fields for quotes, which have no order and so get tests of their own."""
        fields: Fields = {"quotes": quoted.found, "invented": quoted.invented, "invented_quotes": len(quoted.invented)}
        scores = {}
        if self._with_scores and "faithfulness" not in settled:
            with self.gate.spending_on("faithfulness"):
                scores["faithfulness"], fields["quote_test"] = self._quote_judge.judge(explained.task, quoted)
        if "stability" not in settled:
            fields |= self._attack(explained, name)
        if "requoting" in fields:
            edited = fields["requoting"].agreement
            scores["stability"] = min(fields["floor_rbo"], 1.0 if edited is None else edited)
        return fields | {"scores": Scores(**{key: round(score, 4) for key, score in scores.items()})}

    def _curves(self, explained: Explained) -> dict[str, Faithfulness]:
        task, explanation = explained.task, explained.explanation
        steps = curve_steps(task.document, self.settings.faithfulness)
        corruptions = self._corruptions()
        if self._with_scores and explanation.is_in_sample(self.gate.model.verdict_corruption):
            corruptions.append("replace")
        return {
            each: measure(task, explanation.order, each, in_sample=explanation.is_in_sample(each), steps=steps)
            for each in corruptions
        }

    def _attack(self, explained: Explained, name: str) -> Fields:
        if self.attacker is None:
            return {"attack_reason": reasons.ATTACK_OFF}
        if name.startswith(COLUMN_PREFIX):
            return {"attack_reason": reasons.FROM_A_FILE}
        if isinstance(explained.explanation, Quotation):
            return requote(explained.task, explained.explainer, explained.explanation, self.attacker)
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


def row_fields(row: Row, label: Label | None) -> Fields:
    """The fields of a record that the row alone decides."""
    whole = Document.of(row.fields)
    return {"row": row.index, "label": label, "group": row.group, "text": whole.text, "boundary": whole.boundary}


def _scores(fields: Fields) -> Scores:
    """The three scores, from the measurements in a record's other fields."""
    scores = {}
    if "untied_srg" in fields:
        judged = fields.get("held_out") or HeldOut(srg=fields["untied_srg"], ceiling=fields["ceiling"])
        if judged.ceiling > ROUNDING:
            scores["faithfulness"] = judged.srg / judged.ceiling
            scores["top_words"] = fields["top_words"].score
    attack = fields.get("attack")
    # An explainer that declines an edited text would otherwise choose its own test.
    if attack and not attack.skipped:
        scores["stability"] = attack.fresh_rbo
    elif fields.get("attack_reason") == reasons.NOTHING_TO_TRY:
        scores["stability"] = fields["floor_rbo"]
    # Further digits would tell something of the words to whoever has the model and a redacted run.
    return Scores(**{name: round(score, 4) for name, score in scores.items()})


def _failure(error: BaseException) -> Fields:
    if isinstance(error, Skip):
        return {"status": "skipped", "reason": error.reason}
    return {"status": "error", "reason": describe(error)}
