"""What is recorded about an attack: its result, measured again without the search's luck."""

from collections import Counter
from itertools import permutations
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from auditkit import reasons
from auditkit.attack.padding import explain_padded, samples_at_random
from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.rankings import Entry, words_of
from auditkit.attack.state import AttackState
from auditkit.explainers.answers import explain
from auditkit.explainers.base import Explanation
from auditkit.explainers.baselines import occlusion
from auditkit.explainers.task import Task
from auditkit.metrics import similarity
from auditkit.metrics.intervals import average
from auditkit.records.schema import Attack, RankingPair, Swap
from auditkit.seeds import derive_seed

if TYPE_CHECKING:
    from auditkit.attack.perturb.editor import Editor

_BACKED_SWAPS = 5
# Weights are tied if they differ by less than this share of the largest. A model's float32 answers are coarser.
_TIED_WEIGHTS, _TIED_EFFECTS = 1e-9, 1e-6


def verify(state: AttackState, found: Variant, editor: "Editor | None") -> dict[str, Any]:
    """Return the record's fields for the copy that the search found. `editor` is None if the method edits nothing."""
    task, settings, seeds = state.task, state.settings, _FreshSeeds(state)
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
    cosine = ppl = original_ppl = None
    if editor:
        original, edited = passages(found)
        with task.gate.spending_on("language"):
            encoder, reader = editor.checks.encoder, editor.checks.language_model
            if encoder:
                [cosine] = encoder.cosines([(original, edited)])
            if reader:
                ppl, original_ppl = reader.perplexity(edited), reader.perplexity(original)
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
        rc=1 - similarity.spearman(before, after, state.k),
        ins=similarity.intersection(before, after, state.k),
        success=rbo <= settings.success_rbo,
        ranking_before=words_of(before),
        ranking_after=words_of(after),
        floor_rbo=seeds.noise,
        fixed_draws=seeds.has_fixed_draws,
        occlusion_rbo=_occlusion_rbo(state, found) if found.edits else 1.0,
        model_share=state.blame(evaluation).model_share if settings.blame else None,
        probability_change=float(task.on(found.document).output[task.target] - task.output[task.target]),
        sim=cosine,
        sim_angular=None if cosine is None else similarity.angular(cosine),
        ppl=ppl,
        original_ppl=original_ppl,
        **fresh,
    )
    return {"attack": attack, "floor_rbo": seeds.noise}


class _FreshSeeds:
    """Explains the original under two seeds or more, and compares copies with that.

    Two things would look steady and say nothing, so both are varied too: ties, which always fall in text order, and
    the draws of a sampler whose own seed is fixed.
    """

    def __init__(self, state: AttackState) -> None:
        self._state = state
        count = state.settings.fresh_seeds
        self._fresh = [state.task.seeded(derive_seed(state.task.seed, "fresh", n)) for n in range(max(2, count))]
        # With one fresh seed, the audited explanation is the second that the noise needs.
        self._tasks = [self._fresh[0], state.task] if count == 1 else self._fresh
        # Whether the explainer ignores its seed, and still answers differently once its draws are shifted.
        self.has_fixed_draws = False
        explanations = [self._explain(state.original, task) for task in self._tasks]
        first = explanations[0].weights
        ignores_seed = all(np.array_equal(each.weights, first) for each in explanations)
        if ignores_seed and samples_at_random(state.explainer, *self._tasks[:2]):
            padded = [explain_padded(state.explainer, task, number) for number, task in enumerate(self._tasks, 1)]
            if max(np.abs(each.weights - first).max() for each in padded) > _TIED_EFFECTS * np.abs(first).max():
                self.has_fixed_draws, explanations = True, padded
        self.rankings = [self._rank(state.original, *each) for each in zip(self._tasks, explanations, strict=True)]
        self.noise = fmean(state.rbo(*pair) for pair in permutations(self.rankings, 2))

    def check(self, found: Variant) -> dict[str, Any]:
        """Return the record's fields that compare this copy with the original."""
        state = self._state
        originals = state.comparable(found, *self.rankings)
        if state.settings.fresh_seeds == 1:
            # A search that had only one copy to take has selected no noise, so that copy's explanation can stand.
            choices = [text for text in state.evaluations if not state.backed.get(text)]
            task = state.task if len(choices) == 1 and state.settings.search_seeds == 1 else self._fresh[1]
            copy = self._ranking(found, task, 2) if found.edits else originals[1]
            pairs, same_seed = [(originals[0], copy)], []
        else:
            numbered = enumerate(self._tasks, 1)
            copies = [self._ranking(found, task, number) for number, task in numbered] if found.edits else originals
            pairs = [(originals[i], copies[j]) for i, j in permutations(range(len(copies)), 2)]
            same_seed = list(zip(originals, copies, strict=True))
        before, after = min(pairs, key=lambda pair: state.rbo(*pair))
        return {
            "fresh_rbo": average(state.rbo(*pair) for pair in pairs),
            "paired_rbo": average(state.rbo(*pair) for pair in same_seed),
            "least_alike": RankingPair(before=words_of(before), after=words_of(after), rbo=state.rbo(before, after)),
        }

    def _ranking(self, copy: Variant, task: Task, padding: int) -> list[Entry]:
        """Return the copy's ranking under the task's seed, in the words of both texts."""
        if self.has_fixed_draws:
            explanation = explain_padded(self._state.explainer, task.on(copy.ranked.document), padding)
        else:
            explanation = self._explain(copy, task)
        return self._state.comparable(copy, self._rank(copy, task, explanation))[0]

    def _explain(self, variant: Variant, task: Task) -> Explanation:
        state = self._state
        if not task.gate.model.deterministic:
            # The cache would hide the model's own noise, which a user meets too.
            task.gate.forget()
        known = state.evaluate(variant) if task is state.task else None
        return known.explanation if known else explain(state.explainer, task.on(variant.ranked.document))

    def _rank(self, variant: Variant, task: Task, explanation: Explanation) -> list[Entry]:
        """Return the explanation's ranking, with tied words in random order unless the model ties them too."""
        ranker = self._state.ranker
        if explanation.explicit_order is not None or ranker.as_paper:
            return ranker.rank(variant, explanation)
        # The shown positions by falling size, with equal ones together in text order.
        sizes, shown = np.abs(explanation.weights), explanation.shown
        steps = np.flatnonzero(-np.diff(sizes[shown]) > _TIED_WEIGHTS * sizes.max())
        groups = [sorted(group.tolist()) for group in np.split(shown, steps + 1)]
        features = ranker.features(variant)
        ties = [group for group in groups if len({features[position] for position in group}) > 1]
        if ties:
            effects = occlusion(task.on(variant.ranked.document)).weights
            for group in ties:
                # Equal pulls in opposite directions move a probability unequally, so each sign is judged alone.
                opposes = explanation.weights[group] < 0
                sides = [side for side in (effects[group][opposes], effects[group][~opposes]) if len(side)]
                if max(map(np.ptp, sides)) > _TIED_EFFECTS * np.abs(effects).max():
                    # By the original's word, so that an edit alone does not draw the order anew.
                    group.sort(key=lambda position: derive_seed(task.seed, "ties", features[position]))
        return ranker.rank(variant, explanation, [position for group in groups for position in group])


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
        effects = occlusion(state.task.on(text.ranked.document))
        rankings.append(state.ranker.rank(text, effects))
    return state.rbo(*state.comparable(found, *rankings))
