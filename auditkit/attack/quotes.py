"""Whether the same words are quoted when the question is repeated, and after harmless edits outside the quotes."""

from random import Random
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.variant import Variant
from auditkit.document import Document
from auditkit.explainers.answers import explain
from auditkit.explainers.base import Explainer
from auditkit.explainers.quotes import Quotation, covered
from auditkit.explainers.task import Task
from auditkit.records.schema import Requoting, Swap
from auditkit.seeds import derive_seed

if TYPE_CHECKING:
    from auditkit.attack.perturb.editor import Editor

# The copies, the edits in each, and the units at which edits are looked for.
COPIES, _EDITS, _UNITS = 3, 3, 24


def requote(task: Task, explainer: Explainer, quoted: Quotation, editor: "Editor | None") -> dict[str, Any]:
    """Return the record's fields about the quotes' stability. Without an editor, the question is only repeated."""
    original = Variant.unedited(Document.of(task.document.fields))

    def ask(copy: Variant, number: int) -> Quotation:
        if not task.gate.model.deterministic:
            # The cache would hide the model's own noise from an explainer that asks it.
            task.gate.forget()
        again = task.on(copy.document if copy.edits else task.document)
        answer = explain(explainer, again.seeded(derive_seed(task.seed, "again", number)))
        if not isinstance(answer, Quotation):
            raise ValueError("The explainer gave quotes for a text, and weights when it was asked again.")
        return answer

    with task.gate.spending_on("verify"):
        answers = [ask(original, 0)]
    with task.gate.spending_on("attack"):
        copies = _copies(task, original, quoted, editor) if editor else []
        answers += [ask(copy, number) for number, copy in enumerate(copies, 1)]
    texts = [original, *copies]
    agreements = [_agreement(quoted, answer, text) for answer, text in zip(answers, texts, strict=True)]
    worst = int(np.argmin(agreements))
    requoting = Requoting(
        tried=len({edit for copy in copies for edit in copy.edits}),
        agreement=round(fmean(agreements[1:]), 4) if copies else None,
        swaps=[Swap(**edit._asdict()) for edit in sorted(texts[worst].edits)],
        quotes=[*answers[worst].found, *answers[worst].invented],
    )
    return {"requoting": requoting, "floor_rbo": round(agreements[0], 4)}


def _copies(task: Task, original: Variant, quoted: Quotation, editor: "Editor") -> list[Variant]:
    """Return copies with different edits outside the quotes, as far as they keep the label."""
    document, draw = original.document, Random(derive_seed(task.seed, "edits"))
    is_quoted = covered(document, quoted.spans)
    free = np.flatnonzero(~is_quoted).tolist()
    positions = sorted(draw.sample(free, min(len(free), _UNITS)))

    def outside(edits: list[Edit]) -> list[Edit]:
        kept = [edit for edit in edits if not is_quoted[document.positions_in(edit.start, edit.end)].any()]
        return draw.sample(kept, len(kept))

    edits = outside(editor.candidates(document, positions))
    if len(edits) < COPIES * _EDITS and editor.settings.edits is None:
        edits += outside(editor.replacements(original, positions, ["typos"]))
    copies = [original] * COPIES
    for edit in edits:
        # The copy with the fewest edits takes it, unless one of its own is in the way.
        for place in sorted(range(COPIES), key=lambda place: len(copies[place].edits)):
            longer = copies[place].plus(edit)
            if longer and len(longer.edits) <= _EDITS:
                copies[place] = longer
                break
    copies = [copy for copy in copies if copy.edits]
    keeps = task.keeps_prediction(task.predict([copy.document.fields for copy in copies]))
    return [copy for copy, kept in zip(copies, keeps, strict=True) if kept]


def _agreement(before: Quotation, after: Quotation, copy: Variant) -> float:
    """Return the share of the words quoted either time that are quoted both times.

    An edited word is not counted, since it may have become a real reason. An invented quote's words count by spelling.
    """
    first: set[int | str] = set(np.flatnonzero(covered(copy.original, before.spans)).tolist())
    second: set[int | str] = set()
    for position in np.flatnonzero(covered(copy.document, after.spans)):
        second.update(copy.sources[position])
    second.difference_update(copy.touched)
    first.update(" ".join(before.invented).casefold().split())
    second.update(" ".join(after.invented).casefold().split())
    return len(first & second) / len(first | second) if first | second else 1.0
