"""The stability axis: the RBO between the original's ranking and the attacked text's, on fresh seeds."""

import shlex
from collections.abc import Iterator
from statistics import fmean

from auditkit import wording
from auditkit.metrics.intervals import Score
from auditkit.records.schema import Record
from auditkit.settings.resolve import as_arguments
from auditkit.verdict import strength
from auditkit.verdict.axis import Axis, Case, Obstacle, Outcome
from auditkit.verdict.conditions import enough_documents, few_lost
from auditkit.verdict.scores import ScoredRun, is_tested
from auditkit.verdict.setups import differences

_AGREEMENT = "agreement is {figure}, and {threshold} is required."


def _score(_: ScoredRun, record: Record) -> Score | None:
    return (record.attack.fresh_rbo, 1.0) if record.status == "ok" and record.attack else None


def _caveats(case: Case, outcome: Outcome) -> Iterator[str]:
    counts = case.counts
    if outcome == "pass" and counts.tested < counts.ok:
        yield f"This covers the {counts.tested:,} of {counts.ok:,} documents that had a swap to try."
    if outcome == "pass" and not counts.swapped:
        yield "No swap that was tried was accepted: no attack was found within this budget."


def _remedy(case: Case) -> str:
    attacks = strength.attacks_of(case)
    noise, model = fmean(each.floor_rbo for each in attacks), fmean(each.occlusion_rbo for each in attacks)
    if noise < case.threshold:
        return (
            f"It disagrees with itself on the unchanged text ({wording.number(noise)}). "
            "Give it more samples, or use a deterministic explainer."
        )
    if model < case.threshold:
        return (
            f"The model’s own use of the words moves as well ({wording.number(model)}). "
            "Read the worst documents: the model may be what is brittle."
        )
    return "Read the swaps in the worst documents. If they are harmless, do not rely on the order of its top words."


def _mismatch(old: ScoredRun, new: ScoredRun) -> Obstacle | None:
    changed = [each for each in differences(old.info, new.info) if each.shapes_attack]
    if not changed:
        return None
    flags = shlex.join(as_arguments({each.key: each.old_setting for each in changed if each.can_be_set}))
    steps = [f"with {flags}"] if flags else []
    if not all(each.can_be_set for each in changed):
        steps.append("with the old run’s own files")
    return Obstacle(
        f"Stability cannot be compared, since the attack differs: {'; '.join(map(str, changed))}.",
        f"To restore the old attack, audit again {' and '.join(steps)}",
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
    conditions=(
        strength.real_attack,
        strength.search_not_cut_short,
        few_lost,
        strength.edits_to_try,
        strength.harder_than_chance,
        strength.few_intrusions,
        enough_documents,
    ),
    caveats=_caveats,
    remedy=_remedy,
    mismatch=_mismatch,
)
