"""The conditions for a pass that all axes share."""

from collections.abc import Iterator

from scipy.special import bdtr, bdtrc

from auditkit import wording
from auditkit.verdict.advice import more_documents
from auditkit.verdict.axis import Advice, Case, Obstacle, Outcome

GO_ON = Advice("lost_documents", "Run the audit to its end.")
_BY_CHANCE = 0.05


def clearly_above(count: int, documents: int, share: float) -> bool:
    """A one-sided binomial test."""
    return bool(bdtrc(count - 1, documents, share) < _BY_CHANCE)


def may_be_above(count: int, documents: int, share: float) -> bool:
    """Whether something has happened, and a one-sided binomial test cannot yet show it to be rarer than `share`."""
    return count > 0 and bool(bdtr(count, documents, share) >= _BY_CHANCE)


def few_lost(case: Case) -> Obstacle | None:
    counts, allowed = case.counts, case.limits.max_lost
    if not counts.lost or counts.lost / counts.expected <= allowed:
        return None
    kinds = {"skipped": counts.skipped, "failed": counts.errors, "never reached": counts.missing}
    split = ", ".join(f"{amount:,} {kind}" for kind, amount in kinds.items() if amount)
    unfinished = counts.missing >= counts.skipped + counts.errors
    return Obstacle(
        f"No result for {counts.lost:,} of {wording.count(counts.expected, 'document')} ({split}); "
        f"a pass allows {100 * allowed:g}%.",
        GO_ON if unfinished else Advice("lost_documents", "Fix what the skips and errors report, and run again."),
    )


def surely_few_lost(case: Case) -> Obstacle | None:
    counts, allowed = case.counts, case.limits.max_lost
    if not may_be_above(counts.lost, counts.expected, allowed):
        return None
    return Obstacle(
        f"No result for {counts.lost:,} of {wording.count(counts.expected, 'document')}: it is too early to tell "
        f"whether that stays within {100 * allowed:g}%.",
        GO_ON,
    )


def model_responds(case: Case) -> Obstacle | None:
    still, audited = _unresponsive(case), case.counts.ok
    if 2 * still <= audited or audited - still >= case.limits.min_documents:
        return None
    return Obstacle(
        f"The model does not respond to words: removing them moves its output by {case.run.least_response:.2g} or "
        f"less in {still:,} of {wording.count(audited, 'document')}.",
        Advice(
            "unresponsive_model",
            "No explainer can be judged on a model that does not respond. Check that it is trained, that it is given "
            "the right column, and that it returns unrounded scores.",
        ),
    )


def unresponsive_caveat(case: Case, outcome: Outcome) -> Iterator[str]:
    if outcome != "inconclusive" and (still := _unresponsive(case)):
        yield f"This leaves out {wording.count(still, 'document')} in which no word moves the model."


def _unresponsive(case: Case) -> int:
    return sum(not case.run.responds(record) for record in case.records)


def enough_documents(case: Case) -> Obstacle | None:
    needed = case.limits.min_documents
    # With no evidence at all, another condition can usually say why.
    others = (condition for condition in case.axis.conditions if condition is not enough_documents)
    if case.evidence >= needed or (not case.evidence and any(condition(case) for condition in others)):
        return None
    longer = Advice(
        "too_few_documents", f"Audit longer texts: in these, every order of the {case.run.unit}s scores the same."
    )
    return Obstacle(
        f"A pass needs {needed} distinct documents; this has {case.evidence}.",
        more_documents(case) if case.evidence else longer,
    )
