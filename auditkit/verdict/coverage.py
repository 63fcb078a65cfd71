"""What a reader must know of a run's reach: how it grew, and which classes it never met."""

from collections.abc import Iterator

from auditkit import wording
from auditkit.records.schema import Extension
from auditkit.verdict.scores import ScoredRun

_MOST_NAMED = 5


def uncovered_classes(run: ScoredRun) -> list[str]:
    """The model's classes that are explained in no audited document."""
    explained = {record.target for name in run.records for record in run.audited(name)}
    return [name for index, name in enumerate(run.info.model.classes) if explained - {None} and index not in explained]


def describe_extension(extension: Extension) -> str:
    before, after = extension.documents_before, extension.documents
    changes = [f"{wording.count(before, 'document')} {'grown' if after > before else 'cut'} to {after:,}"]
    added = [f"{wording.listed(extension.explainers_added)} added"]
    return " and ".join(changes * (before != after) + added * bool(extension.explainers_added))


def coverage_notices(run: ScoredRun) -> Iterator[str]:
    if extensions := run.info.extensions:
        steps = "; then ".join(map(describe_extension, extensions))
        resized = any(each.documents != each.documents_before for each in extensions)
        # A sequential run's intervals hold wherever it stops.
        resized &= not run.thresholds.until_settled
        warning = " Choosing the size after seeing results makes a lucky verdict likelier." * resized
        yield f"This run was extended after its start: {steps}.{warning}"
    if names := [f"“{name}”" for name in uncovered_classes(run)]:
        named = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED:,} more"] if names[_MOST_NAMED + 1 :] else names
        yield (
            f"Not covered: the class{'es' * (len(names) > 1)} {wording.listed(named)}. "
            f"No audited document explains {'them' if names[1:] else 'it'}, so no verdict holds there."
        )
