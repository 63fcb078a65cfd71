"""The single edits of a run, so that a reader can judge whether they were harmless."""

from typing import NamedTuple

from auditkit.records.schema import Record, Swap
from auditkit.verdict.scores import ScoredRun, kept_swaps

# Characters of the text on each side of an edit.
_AROUND = 45


class Edit(NamedTuple):
    explainer: str
    row: int
    # A "kept" edit counts against the explainer. One is "set aside" if the model itself then relies on other words.
    fate: str
    kind: str
    before: str
    original: str
    substitute: str
    after: str
    document_stability: float | None


def edits_of(scored: ScoredRun) -> list[Edit]:
    """Every kept edit and every recorded one that was set aside, those of the least stable documents first."""
    found = []
    for record in scored.in_order:
        found += [_edit(record, swap, "kept") for swap in kept_swaps(record)]
        if record.attack:
            found += [_edit(record, swap, "set aside") for swap in record.attack.backed_swaps]
    return sorted(found, key=lambda edit: (edit.document_stability is None, edit.document_stability))


def _edit(record: Record, swap: Swap, fate: str) -> Edit:
    before, after = record.text[: swap.start], record.text[swap.end :]
    if len(before) > _AROUND:
        before = "… " + before[-_AROUND:].split(" ", 1)[-1]
    if len(after) > _AROUND:
        after = after[:_AROUND].rsplit(" ", 1)[0] + " …"
    words = before, swap.original, swap.substitute, after
    return Edit(record.explainer, record.row, fate, swap.kind, *words, record.scores.stability)
