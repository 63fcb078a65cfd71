"""Synonyms as a kind of edit: from which source they come, and which checks that source needs."""

from collections.abc import Callable, Collection, Sequence
from itertools import compress

from cachetools import LRUCache

from auditkit.attack.perturb.checks import TextChecks
from auditkit.attack.perturb.classes import ClassNames
from auditkit.attack.perturb.edit import CUSTOM, Edit
from auditkit.attack.perturb.kinds import Kind, Step, unit_of
from auditkit.attack.perturb.listed import ListedSynonyms
from auditkit.attack.perturb.passages import WordChange
from auditkit.attack.perturb.variant import Variant
from auditkit.document import Document

SYNONYMS = "synonyms"


class _Checked(Kind):
    """Every synonym meets XAIFooler's two checks. The language model reads only English."""

    language = "en"

    def __init__(self, checks: TextChecks) -> None:
        self._checks = checks

    def keeps_meaning(self, steps: Sequence[Step]) -> list[bool]:
        def stays_close(steps: Sequence[Step]) -> list[bool]:
            return self._checks.stays_close(steps[0].variant.original, _changes(steps)) if steps else []

        return narrowed(steps, self._keeps_sense(steps), stays_close)

    def stays_fluent(self, steps: Sequence[Step]) -> list[bool]:
        if self.language != "en":
            return [True] * len(steps)
        return self._checks.stays_fluent(steps[0].variant.original, _changes(steps))

    def _keeps_sense(self, steps: Sequence[Step]) -> list[bool]:
        raise NotImplementedError


class FromList(_Checked):
    """The bundled thesaurus, the counter-fitted neighbours, or a user's English file."""

    def __init__(self, listed: ListedSynonyms, checks: TextChecks, class_names: Sequence[str]) -> None:
        super().__init__(checks)
        self._listed = listed
        self._classes = ClassNames(class_names)

    def offers(self, current: Variant, positions: Collection[int], language: str) -> list[Edit]:
        """The list tells by itself whether a text is English. It reads the copy, so it sees the earlier edits."""
        places = {sources[0]: place for place, sources in enumerate(current.sources) if len(sources) == 1}
        return [
            Edit(start, end, word, substitute, SYNONYMS)
            for position in positions
            for word, start, end in [current.original.units[position]]
            if position in places and word not in self._classes
            for substitute in self._listed.substitutes(current.document, places[position])
            if substitute not in self._classes
        ]

    def keeps_grammar(self, steps: Sequence[Step]) -> list[bool]:
        return self._listed.keeps_grammar(_changes(steps))

    def _keeps_sense(self, steps: Sequence[Step]) -> list[bool]:
        return self._listed.keeps_sense(_changes(steps))


class InContext(_Checked):
    """A source whose networks read the sentence. Each word of a document is asked about once."""

    def __init__(
        self,
        offers: Callable[[Document, list[int]], list[Edit]],
        checks: TextChecks,
        language: str = "en",
        keeps_sense: Callable[[Document, list[Edit]], list[bool]] | None = None,
    ) -> None:
        super().__init__(checks)
        self._ask_offers, self._ask_sense, self.language = offers, keeps_sense, language
        self._known: LRUCache[Document, dict[int, list[Edit]]] = LRUCache(4)

    def offers(self, current: Variant, positions: Collection[int], language: str) -> list[Edit]:
        if language != self.language:
            return []
        offered = self._known.setdefault(current.original, {})
        missing = [position for position in positions if position not in offered]
        if missing:
            found = self._ask_offers(current.original, missing)
            offered.update({position: [] for position in missing})
            for edit in found:
                offered[unit_of(current.original, edit)].append(edit)
        return [edit for position in positions for edit in offered[position]]

    def _keeps_sense(self, steps: Sequence[Step]) -> list[bool]:
        if self._ask_sense is None:
            return [True] * len(steps)
        return self._ask_sense(steps[0].variant.original, [step.edit for step in steps])


def narrowed(steps: Sequence[Step], kept: list[bool], check: Callable[[list[Step]], list[bool]]) -> list[bool]:
    """`kept`, less those that fail the check. Steps that have failed already cost nothing."""
    verdicts = iter(check(list(compress(steps, kept))))
    return [keep and next(verdicts) for keep in kept]


def _changes(steps: Sequence[Step]) -> list[WordChange]:
    return [_change(*step) for step in steps]


def _change(variant: Variant, edit: Edit) -> WordChange:
    """Judged beside the other synonyms alone: a typo elsewhere would count against it."""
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
