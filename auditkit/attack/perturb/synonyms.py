"""The plainest source of synonyms: an English list."""

from collections.abc import Sequence

from auditkit.attack.perturb import thesaurus, words
from auditkit.attack.perturb.checks import Step, TextChecks
from auditkit.attack.perturb.context import Context, context_at
from auditkit.attack.perturb.edit import SYNONYMS, Edit
from auditkit.attack.perturb.neighbours import load_neighbours
from auditkit.attack.perturb.variant import Variant
from auditkit.document import Document
from auditkit.settings.language import LanguageSettings


class ListedSynonyms(TextChecks):
    """A list knows nothing of the sentence, so rules make up for that. They also judge a user's own transformation.

    Without a `source`, the list is the bundled thesaurus.
    """

    def __init__(self, settings: LanguageSettings, device: str, classes: Sequence[str]) -> None:
        super().__init__(settings, device, classes)
        # Five times the neighbours that are wanted, since stop words, numbers and phrases are dropped.
        self.source = load_neighbours(settings.synonyms, 5 * settings.candidates)

    def offers(self, current: Variant, positions: Sequence[int], language: str) -> list[Edit]:
        """The list tells by itself whether a text is English. It reads the copy, so it sees the earlier edits."""
        places = {sources[0]: place for place, sources in enumerate(current.sources) if len(sources) == 1}
        edits = []
        for position in positions:
            word, start, end = current.original.units[position]
            if position in places and word not in self.classes:
                found = self.substitutes(current.document, places[position])
                edits += [Edit(start, end, word, other, SYNONYMS) for other in found if other not in self.classes]
        return edits

    def substitutes(self, document: Document, position: int) -> list[str]:
        """Words that might stand at that position, each one unit, in the word's own case. No network runs."""
        if not words.is_replaceable(document, position):
            return []
        word = document.units[position].text
        if self.source is None:
            offered = thesaurus.synonyms(context_at(document, position, self.settings.tagger))
        else:
            offered = self.source.nearest(word.lower())
        usable = (other.lower() for other in offered if words.is_plain(other) and other.lower() != word.lower())
        return [words.match_case(other, word) for other in dict.fromkeys(usable)][: self.settings.candidates]

    def keeps_grammar(self, steps: Sequence[Step]) -> Sequence[Step]:
        check = _has_same_part if self.settings.rules == "paper" else _fits_sentence
        return [step for step in steps if check(*self._contexts(step))]

    def keeps_meaning(self, steps: Sequence[Step]) -> Sequence[Step]:
        """Under the strict rules, a pair that the reviewed list lacks must also agree as two bare words."""
        if self.settings.rules == "paper":
            return super().keeps_meaning(steps)
        reviewed, others = [], {}
        for step in steps:
            old, new = self._contexts(step)
            if any(words.is_stop_word(each.word) or thesaurus.in_expression(each) for each in (old, new)):
                continue
            if new.word in thesaurus.reviewed(old):
                reviewed.append(step)
            elif not (thesaurus.is_ambiguous(old) or thesaurus.are_opposites(old.word, new.word)):
                others[step] = old.word, new.word
        return super().keeps_meaning(reviewed + self.words_agree(others))

    def _contexts(self, step: Step) -> tuple[Context, Context]:
        before, after, position = step.sides()
        return context_at(before, position, self.settings.tagger), context_at(after, position, self.settings.tagger)


def _has_same_part(old: Context, new: Context) -> bool:
    """The paper's rule for the part of speech, under which nouns and verbs may stand in for each other."""
    return old.part == new.part or {old.part, new.part} == {"NOUN", "VERB"}


def _fits_sentence(old: Context, new: Context) -> bool:
    """The strict rule, which also asks about inflection, articles, particles and complements."""
    if not new.agrees() or old.is_phrasal():
        return False
    has_same_form = old.tag == new.tag or {old.tag, new.tag} == {"VB", "VBP"}
    # The reviewed list states where its pairs fit, and inflects them itself.
    return new.word in thesaurus.reviewed(old) or (has_same_form and not old.governs())
