"""What one explanation by a built-in explainer is expected to cost."""

from math import comb, expm1
from typing import Any, NamedTuple

from auditkit.document import Document, cut_units
from auditkit.models.base import Model
from auditkit.settings.audit import Settings
from auditkit.settings.budgets import split_budget

# A backward pass costs about two forward ones, in the stock network.
_GRADIENT_COST = 6
# Of a paper-sized evolution's evaluations, about this share reaches the model.
_DISTINCT_SHARE = 0.04


class Cost(NamedTuple):
    # The distinct inputs that are asked for.
    passes: float
    # The work of one of them, as a multiple of a pass over the whole document.
    weight: float


def expected_cost(name: str, document: Document, model: Model[Any], settings: Settings) -> Cost | None:
    """Return the cost of one explanation of the document, or None if the explainer is not built in.

    The name may carry a budget, as `lime@500` does.
    """
    name, budget = split_budget(name)
    settings = settings.changed(budget)
    size = len(document)
    words = [unit.text for unit in cut_units(document.text) if unit.is_word]
    evolution = settings.evodropx
    match name:
        case "lime":
            is_recut = document.in_sentences or document.in_pieces
            return _sampled(document.words if is_recut else words, settings.lime.samples, settings.lime.bow)
        case "eli5":
            # eli5 would only score its surrogate on the other 30%, so they are never drawn.
            return _sampled(document.words, round(0.7 * settings.lime.samples), bow=True)
        case "eli5-stock":
            return _sampled(words, settings.lime.samples, bow=True)
        case "shap":
            # A balanced tree is split to its leaves in about so many passes.
            return Cost(min(2**size, size**2 + 2, settings.shap.passes), 1)
        case "evodropx" if evolution.search == "paper":
            asked = 2 * size * evolution.population * evolution.generations * evolution.seeds
            return Cost(min(2**size, _DISTINCT_SHARE * asked), 1)
        case "evodropx":
            return Cost(min(2**size, evolution.budget(size)), 1)
        case "evodropx-robust":
            # It stops once it knows the curves of its order, and of the orders next to it.
            kinds = len(model.corruptions)
            return Cost(min(kinds * min(2**size, 6.5 * size), (kinds + 1) * size + 600, evolution.budget(size)), 0.8)
        case "ig" | "ig-x-input":
            return Cost(settings.ig.steps + 2, _GRADIENT_COST)
        case "gradient" | "gradient-x-input" | "attnlrp":
            return Cost(1, _GRADIENT_COST)
        case "occlusion":
            return Cost(size + 1, 1)
        case "self":
            # Writing the quotes takes longer than reading the text.
            return Cost(1, 3)
        case "random":
            return Cost(0, 1)
    return None


def _sampled(words: list[str], samples: int, bow: bool) -> Cost:
    """LIME draws how many features to hide, then which, so the very small and very large choices repeat."""
    features = len(set(words)) if bow else len(words)
    distinct = 1.0
    for hidden in range(1, features + 1):
        ways = min(comb(features, hidden), 10**9)
        distinct -= ways * expm1(-(samples - 1) / features / ways)
    # A deleted word takes no time, and a placeholder as long as a word.
    return Cost(distinct, 0.55 if bow else 1)
