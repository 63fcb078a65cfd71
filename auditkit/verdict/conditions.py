"""The conditions for a pass that all axes share."""

from auditkit import wording
from auditkit.verdict.axis import Case, Obstacle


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
        "Run the audit to its end." if unfinished else "Fix what the skips and errors report, and run again.",
    )


def enough_documents(case: Case) -> Obstacle | None:
    evidence, needed = case.axis.evidence(case.run, case.records), case.limits.min_documents
    # With no evidence at all, another condition can usually say why.
    others = (condition for condition in case.axis.conditions if condition is not enough_documents)
    if evidence >= needed or (not evidence and any(condition(case) for condition in others)):
        return None
    return Obstacle(
        f"A pass needs {needed} distinct documents; this has {evidence}.",
        "Audit more documents, with --preset standard or a larger --limit.",
    )
