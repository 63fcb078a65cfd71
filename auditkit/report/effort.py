"""How hard the attack tried and whose the change was, in words for a reader who is no specialist."""

from auditkit import wording
from auditkit.records.schema import Swap
from auditkit.verdict.axis import Case
from auditkit.verdict.figures import ExplainerFigures
from auditkit.verdict.scores import ScoredRun
from auditkit.verdict.stability import STABILITY
from auditkit.verdict.strength import median_tried

KIND_MEANINGS = {
    "synonyms": "a word replaced by one that means the same",
    "form": "the same words written another way, as in a contraction or a spelling",
    "typos": "a slip of the keyboard",
    "custom": "whatever your own transformation offered",
}


def effort(scored: ScoredRun, explainer: str, own: ExplainerFigures) -> dict[str, str]:
    """Sentences by their heading. Empty where stability was not measured."""
    case, found = Case(scored, explainer, STABILITY), {}
    counts = case.counts
    if counts.tested:
        tried, kept = sum(each.tried for each in case.attacks), sum(len(each.swaps) for each in case.attacks)
        found["Tried"] = f"{wording.count(tried, 'edit')}, a median of {median_tried(case):,} a document."
        if untested := len(case.searched) - counts.tested:
            found["Tried"] += f" There was nothing to try in {wording.count(untested, 'document')}."
        found["Kept"] = (
            f"{wording.count(kept, 'edit')} that changed the ranking, in {counts.swapped:,} of "
            f"{wording.count(len(case.searched), 'document')}."
            if kept
            else "No edit, since none within the budget did any harm."
        )
    if own.noise_rbo:
        noise, fresh = (
            wording.on_axis(each.mean if each else None, bar=case.threshold) for each in (own.noise_rbo, own.stability)
        )
        after = f" With the edits, at {fresh}." if counts.swapped else ""
        found["Own noise"] = f"Asked twice about the same text, it agrees with itself at {noise}.{after}"
    if own.attack and own.attack.model_share is not None:
        found["Model’s share"] = (
            f"{wording.percent(own.attack.model_share)} of the change that the edits made is the model’s own. "
            "The rest is the explainer’s."
        )
    if backed := [each.backed for each in case.attacks if each.backed]:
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
