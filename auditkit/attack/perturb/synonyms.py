"""What every source of synonyms shares: XAIFooler's two checks on the text, after the source's own."""

from collections.abc import Sequence
from itertools import compress

from auditkit.attack.perturb.checks import TextChecks
from auditkit.attack.perturb.edit import CUSTOM, SYNONYMS, Edit
from auditkit.attack.perturb.kinds import Kind, Step
from auditkit.attack.perturb.passages import WordChange
from auditkit.attack.perturb.variant import Variant


class Synonyms(Kind):
    # The language of the source's words. The language model reads only English.
    language = "en"

    def __init__(self, checks: TextChecks) -> None:
        self.checks, self.settings = checks, checks.settings

    def keeps_sense(self, steps: Sequence[Step]) -> list[bool]:
        """The source's own check of each substitute, where it needs one."""
        return [True] * len(steps)

    def keeps_meaning(self, steps: Sequence[Step]) -> list[bool]:
        kept = self.keeps_sense(steps)
        changes = [word_change(*step) for step in compress(steps, kept)]
        is_close = iter(self.checks.stays_close(steps[0].variant.original, changes))
        return [keep and next(is_close) for keep in kept]

    def stays_fluent(self, steps: Sequence[Step]) -> list[bool]:
        if self.language != "en":
            return [True] * len(steps)
        return self.checks.stays_fluent(steps[0].variant.original, [word_change(*step) for step in steps])


def word_change(variant: Variant, edit: Edit) -> WordChange:
    """The edit's word in a text with the other synonyms alone, since a typo elsewhere would count against it."""
    synonyms = [each for each in variant.edits if each.kind == SYNONYMS]
    if len(synonyms) < len(variant.edits) and all(each.kind != CUSTOM for each in variant.edits):
        variant = Variant.unedited(variant.original).with_all(synonyms) or variant
    document = variant.document
    positions = variant.changed_by(edit)
    if positions:
        return WordChange(document, positions[0], edit.original)
    # An insertion or a deletion replaces no word. A word that stands for itself leaves only the whole text to judge.
    longest = max(range(len(document)), key=lambda position: len(document.units[position].text))
    return WordChange(document, longest, document.units[longest].text)
