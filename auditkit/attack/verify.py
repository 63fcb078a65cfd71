"""What is recorded about an attack: its result, measured again without the search's luck."""

from collections import Counter
from typing import TYPE_CHECKING

from auditkit.attack.state import AttackState
from auditkit.attack.variant import Variant
from auditkit.document import Document
from auditkit.explainers.answers import explain
from auditkit.explainers.occlusion import Occlusion
from auditkit.metrics.noise import fresh_check
from auditkit.metrics.shifts import absolute_change, intersection, rank_change
from auditkit.records.schema import Attack, Swap
from auditkit.seeds import derive_seed

if TYPE_CHECKING:
    from auditkit.attack.perturb.language import Language


def verify(state: AttackState, found: Variant, language: "Language | None") -> Attack:
    task, original, settings = state.task, state.original, state.settings
    seeds = [derive_seed(task.seed, "fresh", number) for number in range(settings.fresh_seeds)]

    def rank(variant: Variant, seed: int) -> list[str]:
        if not task.gate.model.deterministic:
            # The cache would hide the model's own noise, which a user meets too.
            task.gate.forget()
        return state.ranker.rank(variant, explain(state.explainer, task.on(variant.document).seeded(seed)))

    originals = [rank(original, seed) for seed in seeds]
    copies = originals if found.document == task.document else [rank(found, seed) for seed in seeds]
    check = fresh_check(originals, copies, state.rbo)
    evaluation = state.evaluate(found)
    assert evaluation is not None
    before, after = state.base.ranking, evaluation.ranking if settings.traits.edits else originals[0]
    occluded = [state.ranker.rank(each, Occlusion().explain(task.on(each.document))) for each in (original, found)]
    rbo = state.rbo(before, after)
    with task.gate.spending_on("language"):
        evidence = _harmlessness(task.document, found.document, language)
    return Attack(
        perturbed_text=found.document.text,
        swaps=[Swap(**edit._asdict()) for edit in sorted(found.edits)],
        budget=state.budget,
        tried=len(state.tried),
        tried_by_kind=dict(sorted(Counter(edit.kind for edit in state.tried).items())),
        explained=len(state.explained),
        intruded=sum(state.explained.values()),
        k=state.k,
        p=state.p,
        rbo=rbo,
        abs=absolute_change(before, after, state.k),
        rc=rank_change(before, after, state.k),
        ins=intersection(before, after, state.k),
        success=rbo <= settings.success_rbo,
        ranking_before=before,
        ranking_after=after,
        fresh_rbo=check.fresh,
        paired_rbo=check.paired,
        floor_rbo=check.floor,
        occlusion_rbo=state.rbo(*occluded),
        probability_change=float(task.on(found.document).output[task.target] - task.output[task.target]),
        **evidence,
    )


def _harmlessness(original: Document, perturbed: Document, language: "Language | None") -> dict[str, float | None]:
    if language is None:
        return dict.fromkeys(("sim", "sim_angular", "ppl", "original_ppl"))
    from auditkit.attack.perturb.encoders import angular

    cosine = language.similarity(original.text, perturbed.text)
    return {
        "sim": cosine,
        "sim_angular": None if cosine is None else angular(cosine),
        "ppl": language.perplexity(perturbed.text),
        "original_ppl": language.perplexity(original.text),
    }
