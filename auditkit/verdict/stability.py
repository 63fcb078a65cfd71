"""The stability axis: the RBO between the original's ranking and the attacked text's, on fresh seeds."""

import shlex
from collections.abc import Iterator

from auditkit import wording
from auditkit.metrics.intervals import Score, average
from auditkit.records.schema import Record
from auditkit.settings.resolve import as_arguments
from auditkit.verdict import causes, sentences, strength
from auditkit.verdict.axis import Advice, Axis, Case, Obstacle, Outcome, Rule
from auditkit.verdict.conditions import enough_documents, few_lost, model_responds, surely_few_lost, unresponsive_caveat
from auditkit.verdict.scores import ScoredRun, is_tested
from auditkit.verdict.setups import differences

_AGREEMENT = "agreement is {figure}, and {threshold} is required."


def _score(run: ScoredRun, record: Record) -> Score | None:
    return (record.attack.fresh_rbo, 1.0) if record.status == "ok" and record.attack and run.responds(record) else None


def _rules(case: Case) -> Iterator[Rule]:
    """Noise needs no edit to show itself, so this also covers the documents on which there was nothing to try."""
    yield Rule(
        name="noise",
        label="Own noise",
        subject="its own noise",
        score=causes.noise_of,
        range=case.axis.range,
        threshold=case.threshold,
        sentence=lambda estimate: (
            f"With no edit at all, it agrees with itself at only {wording.with_interval(estimate, bar=case.threshold)} "
            f"over {wording.count(estimate.n, 'document')}."
        ),
        needed_to_pass=False,
    )


def _caveats(case: Case, outcome: Outcome) -> Iterator[str]:
    counts = case.counts
    if outcome == "pass" and counts.tested < counts.ok:
        yield f"This covers the {counts.tested:,} of {counts.ok:,} documents that had a swap to try."
    if outcome == "pass" and not counts.swapped:
        yield "No swap that was tried was accepted: no attack was found within this budget."
    if case.limits.rules > 1 and counts.tested:
        yield (
            f"How hard it was tested: a median of {wording.count(strength.median_tried(case), 'candidate edit')} "
            f"a document, with edits kept in {counts.swapped:,} of {wording.count(len(case.searched), 'document')}."
        )
    share = average(attack.model_share for attack in case.attacks)
    if share is not None:
        yield f"The model’s own movement is {wording.percent(share)} of the change that the edits made."
    if any(attack.fixed_draws for attack in case.attacks):
        yield "Its answer did not change with task.seed, so its noise was found by shifting its draws in another way."
    yield from unresponsive_caveat(case, outcome)


def _mismatch(old: ScoredRun, new: ScoredRun) -> Obstacle | None:
    changed = [each for each in differences(old.info, new.info) if each.shapes_attack]
    if not changed:
        return None
    settings = {each.key: each.old_setting for each in changed if each.can_be_set}
    steps = [] if len(settings) == len(changed) else ["with the old run’s own files"]
    steps += [f"with {shlex.join(as_arguments(settings))}"] if settings else []
    return Obstacle(
        f"Stability cannot be compared, since the attack differs: {'; '.join(map(str, changed))}.",
        Advice("incomparable", f"To restore the old attack, audit again {' and '.join(steps)}", settings),
    )


STABILITY = Axis(
    name="stability",
    adjective="stable",
    measure="fresh-seed RBO",
    range=(0.0, 1.0),
    as_percent=False,
    findings={
        "pass": f"Its ranking held under attack: {_AGREEMENT}",
        "fail": f"Its ranking changes while the prediction does not: {_AGREEMENT}",
        "inconclusive": f"Its rankings’ {_AGREEMENT}",
    },
    unmeasured="Not tested.",
    score=_score,
    is_evidence=is_tested,
    applies=lambda run: run.attack_method.measures_stability,
    rules=_rules,
    conditions=(
        model_responds,
        sentences.several_sentences,
        strength.real_attack,
        strength.attack_went_on,
        strength.search_not_cut_short,
        strength.noise_was_sought,
        few_lost,
        strength.edits_to_try,
        strength.few_skipped_edits,
        strength.enough_candidates,
        strength.harder_than_chance,
        sentences.clear_of_chance,
        strength.few_intrusions,
        enough_documents,
    ),
    doubts=(surely_few_lost, strength.surely_few_skipped_edits),
    caveats=_caveats,
    causes=(causes.ties, causes.noise, causes.model_moves),
    remedy="Read the swaps in the worst documents. If they are harmless, do not rely on the order of its top {unit}s.",
    warnings=(causes.brittle_model,),
    mismatch=_mismatch,
)
