"""What an audit will cost, from its budgets and a second's measurement of the model."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice
from math import comb, expm1
from typing import NamedTuple

from auditkit.auditing.ceiling import EXACT_UNITS
from auditkit.auditing.faithfulness import curve_steps
from auditkit.auditing.plan import Plan
from auditkit.auditing.timing import seconds_per_unit
from auditkit.auditing.units import cut
from auditkit.document import Document
from auditkit.explainers.registry import BUILT_IN, COLUMN_PREFIX
from auditkit.records.schema import Passes
from auditkit.settings.audit import Settings

# Looked at, to stand for all the chosen documents.
_DOCUMENTS = 50
# A backward pass costs about two forward ones, in the stock network.
_GRADIENT_COST = 6
# Of a paper-sized evolution's evaluations, about this share reaches the model.
_DISTINCT_SHARE = 0.04
# The documents after which a test has typically stopped.
_UNTIL_SETTLED = {"faithfulness": 15, "stability": 20}


class _Cost(NamedTuple):
    passes: float
    # The work of one of them, as a multiple of a pass over the whole document.
    weight: float


@dataclass(frozen=True)
class Estimate:
    documents: int
    passes: dict[str, int]
    seconds: float
    # If no test of a sequential run stops before its cap. For any other run, the same as the above.
    worst_passes: int
    worst_seconds: float
    # Explainers whose own passes cannot be known without running them.
    unknown: list[str]


def estimate(plan: Plan) -> Estimate:
    gate, settings = plan.auditor.gate, plan.settings
    rows = [row for row in plan.selection.rows if row.problem is None]
    looked_at = islice(rows, 0, None, len(rows) // _DOCUMENTS + 1)
    documents = [cut(gate.model.fit(Document.of(row.fields)), gate.model, settings) for row in looked_at]
    passes: Counter[str] = Counter()
    likely = {
        purpose: _likely_documents(plan, purpose) / len(documents) for purpose in Passes.model_fields if documents
    }
    work = worst_work = worst_passes = 0.0
    for document in filter(len, documents):
        for purpose, cost in _costs(plan, document):
            own = cost.passes * cost.weight * (len(document) + 2)
            passes[purpose] += round(cost.passes * likely[purpose])
            work += own * likely[purpose]
            worst_passes += round(cost.passes * (len(rows) / len(documents)))
            worst_work += own * (len(rows) / len(documents))
    unknown = [name for name in settings.explainers if name not in BUILT_IN and not name.startswith(COLUMN_PREFIX)]
    rate = work and _seconds_per_unit(plan, documents)
    return Estimate(len(rows), dict(passes), work * rate, round(worst_passes), worst_work * rate, unknown)


def _costs(plan: Plan, document: Document) -> list[tuple[str, _Cost]]:
    settings, size = plan.settings, len(document)
    points = curve_steps(document, settings.faithfulness) or size
    curves = _Cost(2 * points * len(plan.info.model.corruptions), 0.85)
    costs = [("other", _ceiling(plan, document))]
    for name in settings.explainers:
        one = _explanation(name, document, settings)
        costs += [("explain", one), ("faithfulness", curves)]
        if plan.auditor.attacker and not name.startswith(COLUMN_PREFIX):
            expected = plan.auditor.attacker.expected_passes(document, one.passes)._asdict()
            costs += [(purpose, _Cost(passes, one.weight)) for purpose, passes in expected.items()]
    return costs


def _ceiling(plan: Plan, document: Document) -> _Cost:
    settings, size = plan.settings.faithfulness, len(document)
    weight = 1.0 if plan.info.model.verdict_corruption == "mask" else 0.5
    # The first guess, the search, and the effects of the top words.
    return _Cost(2**size if size <= EXACT_UNITS else 2 * size + settings.ceiling_passes + 150, weight)


def _likely_documents(plan: Plan, purpose: str) -> int:
    chosen = sum(row.problem is None for row in plan.selection.rows)
    if not plan.settings.verdict.until_settled:
        return chosen
    typical = _UNTIL_SETTLED["stability" if purpose in {"attack", "verify"} else "faithfulness"]
    return min(chosen, max(typical, plan.settings.verdict.min_documents))


def _explanation(name: str, document: Document, settings: Settings) -> _Cost:
    size, evolution = len(document), settings.evodropx
    if name in {"lime", "eli5", "eli5-stock"}:
        # eli5 would only score its surrogate on the other 30%, so they are never drawn.
        samples = settings.lime.samples if name != "eli5" else round(0.7 * settings.lime.samples)
        # The eli5 package deletes words, whatever the units.
        features = Document.of(document.fields).words if name == "eli5-stock" else document.words
        return _Cost(_distinct_samples(len(set(features)), samples), 0.55)
    if name == "evodropx":
        asked = 2 * size * evolution.population * evolution.generations * evolution.seeds
        return _Cost(
            min(2**size, _DISTINCT_SHARE * asked if evolution.search == "paper" else evolution.budget(size)), 1
        )
    if name == "evodropx-robust":
        # It stops once it knows the curves of its order, and of the orders next to it.
        return _Cost(min(3 * 2**size, evolution.budget(size), 20 * size, 4 * size + 600), 0.8)
    if name == "shap":
        return _Cost(min(2**size, settings.shap.passes), 0.8)
    if name in {"ig", "ig-x-input"}:
        return _Cost(settings.ig.steps, _GRADIENT_COST)
    if name in {"gradient", "gradient-x-input", "attnlrp"}:
        return _Cost(1, _GRADIENT_COST)
    return _Cost(size + 1 if name == "occlusion" else 0, 1)


def _distinct_samples(words: int, samples: int) -> float:
    """LIME draws how many words to delete, then which, so the very small and very large deletions repeat."""
    ways = (min(comb(words, deleted), 10**9) for deleted in range(1, words + 1))
    return sum(-count * expm1(-samples / words / count) for count in ways)


def _seconds_per_unit(plan: Plan, documents: list[Document]) -> float:
    worded = sorted(filter(len, documents), key=len)
    return seconds_per_unit(plan, worded[len(worded) // 3])
