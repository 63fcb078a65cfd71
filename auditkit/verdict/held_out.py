"""An explainer that optimised its own judged score must also do well under `replace`, which none can optimise."""

from collections.abc import Iterator
from functools import partial

from auditkit import wording
from auditkit.metrics.intervals import ROUNDING
from auditkit.records.schema import Record
from auditkit.verdict.axis import Advice, Case, Obstacle, Rule, can_tell


def in_sample(case: Case) -> list[Record]:
    """The records whose judged score the explainer optimised."""
    corruption = case.run.info.model.verdict_corruption
    return [each for each in case.records if (measured := each.faithfulness.get(corruption)) and measured.in_sample]


def rules(case: Case) -> Iterator[Rule]:
    if in_sample(case):
        yield Rule(
            name="held_out",
            label="Under replace",
            subject="the held-out corruption",
            score=partial(_share, case),
            range=case.axis.range,
            threshold=case.threshold,
            sentence=lambda estimate: (
                "It optimised the score that it is judged by. Where words are replaced instead, it reaches "
                f"{wording.with_interval(estimate, case.axis, case.threshold)} of the best score; "
                f"a pass needs {wording.threshold(case.threshold, case.axis)}."
            ),
        )


def was_checked(case: Case) -> Obstacle | None:
    """The rule is left out where few documents have its score, and that must not give a pass."""
    if case.limits.rules < 2 or 2 * len(in_sample(case)) <= len(case.records):
        return None
    estimate = case.mean(partial(_share, case), case.axis.range)
    if estimate and (can_tell(estimate, case.limits) or estimate.n >= case.evidence):
        return None
    return Obstacle(
        "It optimised the score that it is judged by, and too few documents have a score under replace to check that.",
        Advice("too_few_documents", "Audit more documents, in a new folder."),
    )


def _share(case: Case, record: Record) -> float | None:
    held_out = record.held_out
    if held_out is None or held_out.ceiling <= max(ROUNDING, case.run.least_response):
        return None
    return held_out.srg / (held_out.ceiling * case.run.lean_correction)
