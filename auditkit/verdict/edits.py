"""What an attack did to the texts, in words. A user's own transformation is described from the swaps that it made."""

from collections import Counter
from difflib import SequenceMatcher

from auditkit.records.schema import Swap
from auditkit.verdict.scores import ScoredRun
from auditkit.wording import listed

KIND_NAMES = {"synonyms": "synonyms", "form": "edits of form", "typos": "typos", "custom": "your own edits"}
# The share of their letters that a word and its misspelling have in common, at the least.
_ALIKE = 0.6


def describe_edits(run: ScoredRun) -> str | None:
    """Such as "synonyms and edits of form". None if nothing was tried."""
    attacks = [record.attack for name in run.records for record in run.audited(name) if record.attack]
    swaps = [swap for attack in attacks for swap in attack.swaps]
    kinds = {swap.kind for swap in swaps} | {kind for each in attacks for kind, n in each.tried_by_kind.items() if n}
    names = [name for kind, name in KIND_NAMES.items() if kind in kinds]
    # Redaction leaves nothing of a swap to describe.
    changes = Counter(_change(swap) for swap in swaps if swap.kind == "custom" and not run.info.redacted)
    if changes:
        names[-1] += f" ({', '.join(f'{change}: {amount:,}' for change, amount in changes.most_common())})"
    return listed(names) or None


def _change(swap: Swap) -> str:
    old, new = swap.original.strip().casefold(), swap.substitute.strip().casefold()
    if not old or not new:
        return "insertions" if not old else "deletions"
    if list(filter(str.isalnum, old)) == list(filter(str.isalnum, new)):
        return "changes of case, spacing or punctuation"
    if sorted(old) == sorted(new) or SequenceMatcher(None, old, new).ratio() >= _ALIKE:
        return "changes of spelling"
    return "other words"
