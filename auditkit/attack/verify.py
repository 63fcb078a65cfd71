"""What is recorded about an attack: its result, measured again without the search's luck."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from auditkit import reasons
from auditkit.attack.fresh import FreshSeeds
from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.rankings import words_of
from auditkit.attack.state import AttackState
from auditkit.explainers.baselines import Occlusion
from auditkit.metrics import similarity
from auditkit.records.schema import Attack, Swap

if TYPE_CHECKING:
    from auditkit.attack.perturb.editor import Editor

_BACKED_SWAPS = 5


def verify(state: AttackState, found: Variant, editor: "Editor | None") -> dict[str, Any]:
    """Return the record's fields for the copy that the search found. `editor` is None if the method edits nothing."""
    task, settings, seeds = state.task, state.settings, FreshSeeds(state)
    explained = [each for each in state.evaluations.values() if each]
    if editor and (not state.tried or (state.evaluations and not explained)):
        # What can still be measured is how far the explainer agrees with itself.
        reason = reasons.EDITS_SKIPPED if state.tried else reasons.NOTHING_TO_TRY
        least_alike = seeds.check(state.original)["least_alike"]
        return {"attack_reason": reason, "floor_rbo": seeds.noise, "least_alike": least_alike}
    fresh = seeds.check(found)
    evaluation = state.evaluate(found)
    assert evaluation is not None
    before, after = state.comparable(found, state.base.ranking, evaluation.ranking if editor else seeds.rankings[0])
    rbo = state.rbo(before, after)
    with task.gate.spending_on("language"):
        language = _language_figures(found, editor)
    attack = Attack(
        perturbed_text=found.document.text,
        swaps=[Swap(**edit._asdict()) for edit in sorted(found.edits)],
        budget=state.budget,
        tried=len(state.tried),
        tried_by_kind=dict(sorted(Counter(edit.kind for edit in state.tried).items())),
        explained=len(explained),
        intruded=sum(bool(each.newcomers) for each in explained) if settings.keep_substitutes_out else 0,
        skipped=len(state.evaluations) - len(explained),
        backed=sum(state.backed.values()),
        backed_swaps=[Swap(**edit._asdict()) for edit in _backed_edits(state)[:_BACKED_SWAPS]],
        k=state.k,
        p=state.p,
        rbo=rbo,
        abs=similarity.absolute_change(before, after, state.k),
        rc=similarity.rank_change(before, after, state.k),
        ins=similarity.intersection(before, after, state.k),
        success=rbo <= settings.success_rbo,
        ranking_before=words_of(before),
        ranking_after=words_of(after),
        floor_rbo=seeds.noise,
        fixed_draws=seeds.has_fixed_draws,
        occlusion_rbo=_occlusion_rbo(state, found) if found.edits else 1.0,
        model_share=state.blame(evaluation).model_share if settings.blame else None,
        probability_change=float(task.on(found.document).output[task.target] - task.output[task.target]),
        **fresh,
        **language,
    )
    return {"attack": attack, "floor_rbo": seeds.noise}


def passages(variant: Variant) -> tuple[str, str]:
    """Return what shows whether the edits were harmless, before and after: the edited sentences, or the whole text.

    In a long text, the sentences that stayed would drown any harm. With no edit, the first stands for them.
    """
    if variant.sentences is None or not variant.sentences.in_sentences:
        return variant.original.text, variant.document.text
    ranked = variant.ranked
    before = " ".join(ranked.original.units[at].text for at in ranked.touched or [0])
    after = " ".join(ranked.document.units[at].text for at in ranked.changed or [0])
    return before, after


def _language_figures(found: Variant, editor: "Editor | None") -> dict[str, Any]:
    """Return the two texts' similarity and perplexities, as far as networks are in use."""
    if editor is None:
        return dict.fromkeys(["sim", "sim_angular", "ppl", "original_ppl"])
    original, edited = passages(found)
    cosine = editor.checks.similarity(original, edited)
    return {
        "sim": cosine,
        "sim_angular": None if cosine is None else similarity.angular(cosine),
        "ppl": editor.checks.perplexity(edited),
        "original_ppl": editor.checks.perplexity(original),
    }


def _backed_edits(state: AttackState) -> list[Edit]:
    """Return the edits that moved the model: those of the smallest backed copies, or just their new top words."""
    backed = filter(None, [state.evaluations[text] for text, is_backed in state.backed.items() if is_backed])
    found: list[Edit] = []
    for evaluation in sorted(backed, key=lambda each: len(each.variant.edits)):
        edits = evaluation.variant.edits
        if set(found).isdisjoint(edits):
            found += [edit for edit in edits if edit.original.casefold() in evaluation.newcomers] or edits
    return found


def _occlusion_rbo(state: AttackState, found: Variant) -> float:
    """Return the RBO of occlusion's rankings before and after the edits, which shows how far the model itself moved."""
    rankings = []
    for text in (state.original, found):
        effects = Occlusion().explain(state.task.on(text.ranked.document))
        rankings.append(state.ranker.rank(text, effects))
    return state.rbo(*state.comparable(found, *rankings))
