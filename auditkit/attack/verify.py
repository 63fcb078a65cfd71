"""What is recorded about an attack: its result, measured again without the search's luck."""

from typing import TYPE_CHECKING

from auditkit.attack.rankings import align
from auditkit.attack.target import Contest
from auditkit.document import Document
from auditkit.explainers.answers import explain
from auditkit.explainers.occlusion import Occlusion
from auditkit.metrics.noise import fresh_check
from auditkit.metrics.shifts import absolute_change, intersection, rank_change
from auditkit.records.schema import Attack, Swap
from auditkit.seeds import derive_seed

if TYPE_CHECKING:
    from auditkit.attack.perturb.language import Language


def verify(contest: Contest, perturbed: Document, language: "Language | None") -> Attack:
    task, original, settings = contest.task, contest.original, contest.settings
    seeds = [derive_seed(task.seed, "fresh", number) for number in range(settings.fresh_seeds)]

    def rank(document: Document, seed: int) -> list[str]:
        if not task.gate.model.deterministic:
            # The cache would hide the model's own noise, which a user meets too.
            task.gate.forget()
        return contest.ranker.rank(document, explain(contest.explainer, task.on(document).seeded(seed)))

    originals = [rank(original, seed) for seed in seeds]
    copies = originals if perturbed == original else [rank(perturbed, seed) for seed in seeds]
    check = fresh_check(originals, copies, contest.rbo)
    outcome = contest.outcome(perturbed)
    assert outcome is not None
    before, after = contest.base.ranking, originals[0] if settings.method == "inherency" else outcome.ranking
    occluded = [contest.ranker.rank(each, Occlusion().explain(task.on(each))) for each in (original, perturbed)]
    rbo = contest.rbo(before, after)
    with task.gate.spending_on("language"):
        evidence = _harmlessness(original, perturbed, language)
    return Attack(
        perturbed_text=perturbed.text,
        swaps=_swaps(original, perturbed),
        budget=contest.budget,
        tried=len(contest.tried),
        explained=len(contest.explained),
        intruded=sum(contest.explained.values()),
        k=contest.k,
        p=contest.p,
        rbo=rbo,
        abs=absolute_change(before, after, contest.k),
        rc=rank_change(before, after, contest.k),
        ins=intersection(before, after, contest.k),
        success=rbo <= settings.success_rbo,
        ranking_before=before,
        ranking_after=after,
        fresh_rbo=check.fresh,
        paired_rbo=check.paired,
        floor_rbo=check.floor,
        occlusion_rbo=contest.rbo(*occluded),
        probability_change=float(task.on(perturbed).output[task.target] - task.output[task.target]),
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


def _swaps(original: Document, perturbed: Document) -> list[Swap]:
    """A user's own transformation may also insert, which replaces nothing, and delete, which leaves nothing."""
    sources, swaps, end = align(original, perturbed), [], 0
    for unit, source in zip(perturbed.units, sources, strict=True):
        old, start, end = ("", end, end) if source is None else original.units[source]
        if old != unit.text:
            swaps.append(Swap(start=start, end=end, original=old, substitute=unit.text))
    gone = (unit for position, unit in enumerate(original.units) if position not in sources)
    swaps += [Swap(start=unit.start, end=unit.end, original=unit.text, substitute="") for unit in gone]
    return sorted(swaps, key=lambda swap: (swap.start, swap.end))
