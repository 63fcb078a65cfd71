"""Synonyms in languages other than English, from a user's file or a thesaurus."""

from collections.abc import Sequence
from itertools import compress

from auditkit.attack.perturb.checks import TextChecks
from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.foreign import rules
from auditkit.attack.perturb.foreign.agreement import fits, load_word_guesser
from auditkit.attack.perturb.kinds import Step
from auditkit.attack.perturb.neighbours import NeighbourSource
from auditkit.attack.perturb.prose import Prose
from auditkit.attack.perturb.synonyms import SYNONYMS, Synonyms
from auditkit.attack.perturb.variant import Variant


class ForeignSynonyms(Synonyms):
    """Dictionaries decide what is offered, and a multilingual masked model whether it fits its sentence."""

    def __init__(self, source: NeighbourSource, checks: TextChecks, class_names: Sequence[str], language: str) -> None:
        super().__init__(checks)
        self._source, self._class_names, self.language = source, tuple(class_names), language
        name = self.settings.multilingual_model
        self._model = None if name == "none" else load_word_guesser(name, checks.device)

    def offers(self, current: Variant, positions: Sequence[int], language: str) -> list[Edit]:
        """Substitutes for the words at these positions, in their form and case. No network runs."""
        starts = {current.original.units[position].start for position in positions}
        edits = []
        for prose in Prose.fields(current.original, language) if language == self.language else ():
            for word in prose.words:
                if prose.offset + word.start in starts:
                    found = rules.substitutes(prose, word, self._source, self._class_names)[: self.settings.candidates]
                    edits += [prose.edit(word.start, word.end, other, SYNONYMS) for other in found]
        return edits

    def keeps_sense(self, steps: Sequence[Step]) -> list[bool]:
        """Each edit is judged alone, in the original text."""
        kept = [edit for _, edit in steps if rules.may_share_meaning(edit.original, edit.substitute, self.language)]
        kept = list(compress(kept, self.checks.words_agree([(edit.original, edit.substitute) for edit in kept])))
        if kept and self._model:
            kept = list(compress(kept, fits(self._model, steps[0].variant.original, kept, self.language)))
        return [edit in kept for _, edit in steps]
