"""What is recorded about an attack: its result, measured again without the search's luck."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from auditkit.attack.fresh import FreshSeeds
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.rankings import words_of
from auditkit.attack.sentences import passages
from auditkit.attack.state import AttackState
from auditkit.explainers.baselines import Occlusion
from auditkit.metrics.shifts import absolute_change, intersection, rank_change
from auditkit.metrics.similarity import angular
from auditkit.records.schema import Attack, Swap

if TYPE_CHECKING:
    from auditkit.attack.perturb.checks import TextChecks

_BACKED_SWAPS = 5


def verify(state: AttackState, found: Variant, checks: "TextChecks | None") -> Attack:
    """The record of the copy that the search found. `checks` is None for a method that edits nothing."""
    task, settings, seeds = state.task, state.settings, FreshSeeds(state)
    fresh = seeds.check(found)
    evaluation = state.evaluate(found)
    assert evaluation is not None
    before = state.comparable(found, state.base.ranking)
    after = state.comparable(found, evaluation.ranking if settings.traits.edits else seeds.rankings[0])
    rbo = state.rbo(before, after)
    explained = [each for each in state.evaluations.values() if each]
    with task.gate.spending_on("language"):
        original, edited = passages(found)
        cosine = checks.similarity(original, edited) if checks else None
        ppl, original_ppl = (checks.perplexity(text) if checks else None for text in (edited, original))
    return Attack(
        perturbed_text=found.document.text,
        swaps=[Swap.model_validate(edit._asdict()) for edit in sorted(found.edits)],
        budget=state.budget,
        tried=len(state.tried),
        tried_by_kind=dict(sorted(Counter(edit.kind for edit in state.tried).items())),
        explained=len(explained),
        intruded=sum(bool(each.newcomers) for each in explained) if settings.keep_substitutes_out else 0,
        skipped=len(state.evaluations) - len(explained),
        backed=sum(state.backed.values()),
        backed_swaps=[Swap.model_validate(edit._asdict()) for edit in state.backed_edits()[:_BACKED_SWAPS]],
        k=state.k,
        p=state.p,
        rbo=rbo,
        abs=absolute_change(before, after, state.k),
        rc=rank_change(before, after, state.k),
        ins=intersection(before, after, state.k),
        success=rbo <= settings.success_rbo,
        ranking_before=words_of(before),
        ranking_after=words_of(after),
        **fresh,
        floor_rbo=seeds.noise,
        fixed_draws=seeds.has_fixed_draws,
        occlusion_rbo=_occlusion_rbo(state, found),
        model_share=state.blame(found, evaluation).model_share if settings.blame else None,
        probability_change=float(task.on(found.document).output[task.target] - task.output[task.target]),
        sim=cosine,
        sim_angular=None if cosine is None else angular(cosine),
        ppl=ppl,
        original_ppl=original_ppl,
    )


def noise_alone(state: AttackState) -> dict[str, Any]:
    """The record's fields on how far the explainer agrees with itself, for a document with nothing to try."""
    seeds = FreshSeeds(state)
    return {"floor_rbo": seeds.noise, "least_alike": seeds.check(state.original)["least_alike"]}


def _occlusion_rbo(state: AttackState, found: Variant) -> float:
    """How far the model itself moved, which is not at all without an edit."""
    if not found.edits:
        return 1.0
    rankings = []
    for text in (state.original, found):
        effects = Occlusion().explain(state.task.on(text.ranked.document))
        rankings.append(state.comparable(found, state.ranker.rank(text, effects)))
    return state.rbo(*rankings)
