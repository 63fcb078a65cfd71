"""What an audit will cost in one process, from its budgets and a short measurement of the model."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, cast

from auditkit.attack.cost import expected_language_seconds, expected_passes
from auditkit.attack.quotes import COPIES
from auditkit.auditing import timing
from auditkit.auditing.ceiling import EXACT_UNITS
from auditkit.auditing.faithfulness import curve_steps
from auditkit.auditing.plan import Plan
from auditkit.auditing.quotes import EXPECTED_CALLS
from auditkit.auditing.units import cut
from auditkit.data.cells import tokens_of
from auditkit.document import Document, count_words
from auditkit.explainers.cost import Cost, expected_cost
from auditkit.explainers.registry import COLUMN_PREFIX, SELF
from auditkit.settings.audit import Settings

if TYPE_CHECKING:
    from auditkit.models.served.model import ServedModel

# So many are looked at, to stand for all the chosen documents.
_DOCUMENTS = 50
# A run that stops early has typically done so after so many documents.
_UNTIL_SETTLED = 20
_TOP_WORDS_PASSES = 150


@dataclass(frozen=True)
class Estimate:
    """The likely cost of the run. It grows in proportion if more documents are needed."""

    documents: int
    passes: dict[str, int]
    # The tokens of all passes, or their words where the model does not tell.
    size: float
    model_seconds: float
    # The attack's language checks, and what a user's explainer computes itself.
    other_seconds: float
    # Of the prompts and replies, for a language model that writes its label. Otherwise 0.
    tokens: int

    @property
    def seconds(self) -> float:
        return self.model_seconds + self.other_seconds


class Estimator:
    """Measures once, and then gives the cost for the plan's settings or for others."""

    def __init__(self, plan: Plan, documents_at_once: int) -> None:
        self._plan, self._gate = plan, plan.auditor.gate
        model = self._gate.model
        rows = [row for row in plan.selection.rows if row.problem is None]
        self.most_documents = len(rows)
        looked_at = islice(rows, 0, None, len(rows) // _DOCUMENTS + 1)
        self._documents = [cut(model.fit(Document.of(row.fields)), model, plan.settings) for row in looked_at]
        self._documents = sorted(filter(len, self._documents), key=len)
        self._rate = 0.0
        # The cores that the model kept busy while it was timed. Workers would have to share them.
        self.busy_cores = 1.0
        self._trials: dict[str, timing.Trial] = {}
        if self._documents:
            self._measure(timing.made_up(self._documents[len(self._documents) // 2], plan), documents_at_once)

    def _measure(self, sample: Document, documents_at_once: int) -> None:
        plan = self._plan
        clock, processor = time.perf_counter(), time.process_time()
        self._rate = timing.seconds_per_size(plan, sample, documents_at_once)
        self.busy_cores = max(1, (time.process_time() - processor) / (time.perf_counter() - clock))
        each_pass = self._rate * timing.size_of(sample, self._gate)
        for name, explainer in plan.auditor.explainers.items():
            is_own = name in plan.request.objects.explainers
            if is_own or expected_cost(name, sample, self._gate.model, plan.settings) is None:
                self._trials[name] = timing.try_out(explainer, plan, sample, each_pass)

    def estimate(self, settings: Settings) -> Estimate:
        documents = self.most_documents
        if settings.verdict.until_settled:
            documents = min(documents, max(_UNTIL_SETTLED, settings.verdict.min_documents))
        share = documents / max(len(self._documents), 1)
        passes: Counter[str] = Counter()
        size = other_seconds = tokens = 0.0
        for document in self._documents:
            whole = timing.size_of(document, self._gate)
            for purpose, cost, seconds in self._steps(document, settings):
                passes[purpose] += round(share * cost.passes)
                size += share * cost.passes * cost.weight * whole
                other_seconds += share * seconds
                tokens += share * cost.passes * self._tokens(document, cost)
        return Estimate(documents, dict(passes), size, size * self._rate, other_seconds, round(tokens))

    def _tokens(self, document: Document, cost: Cost) -> int:
        if not self._gate.model.served:
            return 0
        return cast("ServedModel", self._gate.model).expected_tokens(document.fields, with_quotes=cost.weight > 1)

    def _gives_quotes(self, name: str) -> bool:
        if name.startswith(COLUMN_PREFIX):
            return any(tokens_of(row.extra[name.removeprefix(COLUMN_PREFIX)]) for row in self._plan.selection.rows)
        return self._trials[name].gave_quotes if name in self._trials else name == SELF

    def _steps(self, document: Document, settings: Settings) -> Iterator[tuple[str, Cost, float]]:
        """For each step of a document's audit: its purpose, its passes, and its seconds outside the model."""
        words, units = count_words(document.text), len(document)
        points = curve_steps(document, settings.faithfulness) or units
        searched = 2 * units + settings.faithfulness.ceiling_passes + _TOP_WORDS_PASSES
        quoting = list(filter(self._gives_quotes, settings.explainers))
        if len(quoting) < len(settings.explainers):
            yield "other", Cost(2**units if units <= EXACT_UNITS else searched, 0.7), 0
        for name in settings.explainers:
            one, seconds = self._explanation(name, document, settings)
            yield "explain", one, seconds * words
            is_attacked = settings.attack.traits.measures_stability and not name.startswith(COLUMN_PREFIX)
            if name in quoting:
                yield "faithfulness", Cost(1 + EXPECTED_CALLS, 0.7), 0
                if is_attacked:
                    yield "verify", one, seconds * words
                    yield "attack", Cost(COPIES, 1), expected_language_seconds(settings.attack, words, 1)
                    yield "attack", Cost(COPIES * one.passes, one.weight), COPIES * seconds * words
                continue
            yield "faithfulness", Cost(2 * points * len(self._plan.info.model.corruptions), 0.85), 0
            if is_attacked:
                attack, verify = expected_passes(settings.attack, words, one.passes)
                language = expected_language_seconds(settings.attack, words, one.passes)
                explanations = (attack + verify) / max(one.passes, words, 1)
                yield "attack", Cost(attack, one.weight), language + explanations * seconds * words
                yield "verify", Cost(verify, one.weight), 0

    def _explanation(self, name: str, document: Document, settings: Settings) -> tuple[Cost, float]:
        """The passes of one explanation, and its own seconds for each word."""
        if trial := self._trials.get(name):
            return Cost(trial.passes, 0.7), trial.seconds
        return expected_cost(name, document, self._gate.model, settings) or Cost(0, 1), 0
