"""How hard the attack tried and whose the change was, in words for a reader who is no specialist."""

from statistics import median_high

from auditkit import wording
from auditkit.records.schema import Swap
from auditkit.verdict.figures import ExplainerFigures
from auditkit.verdict.rule import STABILITY
from auditkit.verdict.scores import ScoredRun

KIND_MEANINGS = {
    "synonyms": "a word replaced by one that means the same",
    "form": "the same words written another way, as in a contraction or a spelling",
    "typos": "a slip of the keyboard",
    "custom": "whatever your own transformation offered",
}


def effort(scored: ScoredRun, explainer: str, own: ExplainerFigures) -> dict[str, str]:
    """Sentences by their heading. Empty where stability was not measured."""
    counts, found = own.counts, {}
    searched = [record for record in scored.audited(explainer) if STABILITY.name not in record.settled]
    attacks = [record.attack for record in searched if record.attack]
    if counts.tested:
        tried, kept = sum(each.tried for each in attacks), sum(len(each.swaps) for each in attacks)
        found["Tried"] = (
            f"{wording.count(tried, 'edit')}, a median of {median_high(each.tried for each in attacks):,} a document."
        )
        if untested := len(searched) - counts.tested:
            found["Tried"] += f" There was nothing to try in {wording.count(untested, 'document')}."
        found["Kept"] = (
            f"{wording.count(kept, 'edit')} that changed the ranking, in {counts.swapped:,} of "
            f"{wording.count(len(searched), 'document')}."
            if kept
            else "No edit, since none within the budget did any harm."
        )
    if own.noise_rbo:
        noise, fresh = (
            wording.score(each.mean if each else None, bar=scored.thresholds.stability)
            for each in (own.noise_rbo, own.stability)
        )
        after = f" With the edits, at {fresh}." if counts.swapped else ""
        found["Own noise"] = f"Asked twice about the same text, it agrees with itself at {noise}.{after}"
    if own.attack and own.attack.model_share is not None:
        found["Model’s share"] = (
            f"{wording.percent(own.attack.model_share)} of the change that the edits made is the model’s own. "
            "The rest is the explainer’s."
        )
    if backed := [each.backed for each in attacks if each.backed]:
        found["Set aside"] = (
            f"{wording.count(sum(backed), 'edit')} in {wording.count(len(backed), 'document')} really changed what the "
            "model relies on. An explainer is right to follow that."
        )
    return found


def first_edits(scored: ScoredRun) -> dict[str, Swap]:
    """An example of each kind that was kept."""
    attacks = [record.attack for name in scored.records for record in scored.audited(name) if record.attack]
    swaps = [] if scored.info.redacted else [swap for attack in attacks for swap in attack.swaps]
    swaps = [swap for swap in swaps if swap.original.strip() and swap.substitute.strip()]
    return {swap.kind: swap for swap in reversed(swaps)}
