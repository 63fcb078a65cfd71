"""What is recorded about an attack: its result, measured again without the search's luck."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from auditkit.attack.fresh import FreshSeeds
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.rankings import Entry, words_of
from auditkit.attack.sentences import passages
from auditkit.attack.state import AttackState
from auditkit.explainers.occlusion import Occlusion
from auditkit.metrics.noise import FreshCheck
from auditkit.metrics.shifts import absolute_change, intersection, rank_change
from auditkit.metrics.similarity import angular
from auditkit.records.schema import Attack, RankingPair, Swap

if TYPE_CHECKING:
    from auditkit.attack.perturb.checks import TextChecks


def verify(state: AttackState, found: Variant, checks: "TextChecks | None") -> Attack:
    task, settings, seeds = state.task, state.settings, FreshSeeds(state)

    def comparable(ranking: list[Entry]) -> list[Entry]:
        return state.comparable(found, ranking)

    check = seeds.check(found)
    evaluation = state.evaluate(found)
    assert evaluation is not None
    before, after = map(
        comparable, (state.base.ranking, evaluation.ranking if settings.traits.edits else seeds.rankings[0])
    )
    occluded = [
        state.ranker.rank(each, Occlusion().explain(task.on(each.ranked.document))) for each in (state.original, found)
    ]
    rbo = state.rbo(before, after)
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
        explained=len(state.explained),
        intruded=sum(state.explained.values()),
        skipped=len(state.refused),
        backed=sum(state.backed.values()),
        k=state.k,
        p=state.p,
        rbo=rbo,
        abs=absolute_change(before, after, state.k),
        rc=rank_change(before, after, state.k),
        ins=intersection(before, after, state.k),
        success=rbo <= settings.success_rbo,
        ranking_before=words_of(before),
        ranking_after=words_of(after),
        fresh_rbo=check.fresh,
        paired_rbo=check.paired,
        floor_rbo=check.noise,
        least_alike=_least_alike(check),
        fixed_draws=seeds.has_fixed_draws,
        occlusion_rbo=state.rbo(*map(comparable, occluded)),
        model_share=state.blame(found, evaluation).model_share if settings.blame else None,
        probability_change=float(task.on(found.document).output[task.target] - task.output[task.target]),
        sim=cosine,
        sim_angular=None if cosine is None else angular(cosine),
        ppl=ppl,
        original_ppl=original_ppl,
    )


def noise_alone(state: AttackState) -> dict[str, Any]:
    """How far the explainer agrees with itself, on a document where there was nothing to try."""
    check = FreshSeeds(state).check(state.original)
    return {"floor_rbo": check.noise, "least_alike": _least_alike(check)}


def _least_alike(check: FreshCheck[list[Entry]]) -> RankingPair:
    rbo, before, after = check.least_alike
    return RankingPair(before=words_of(before), after=words_of(after), rbo=rbo)
