"""English synonyms from a list that knows nothing of the sentence, and the rules that make up for that."""

from collections.abc import Sequence

from auditkit.attack.perturb import grammar, words
from auditkit.attack.perturb.checks import TextChecks
from auditkit.attack.perturb.classes import ClassNames
from auditkit.attack.perturb.context import Context, Reader
from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.kinds import Step
from auditkit.attack.perturb.neighbours import NeighbourSource
from auditkit.attack.perturb.synonyms import SYNONYMS, Synonyms, word_change
from auditkit.attack.perturb.tagging import load_tagger
from auditkit.attack.perturb.thesaurus import load_thesaurus
from auditkit.attack.perturb.variant import Variant
from auditkit.document import Document


class ListedSynonyms(Synonyms):
    """Without a `source` the list is the bundled thesaurus. The rules also judge a user's own transformation."""

    def __init__(self, source: NeighbourSource | None, checks: TextChecks, class_names: Sequence[str]) -> None:
        super().__init__(checks)
        self._source, self._classes = source, ClassNames(class_names)
        self._reader = Reader(load_tagger(self.settings.tagger))

    def offers(self, current: Variant, positions: Sequence[int], language: str) -> list[Edit]:
        """The list tells by itself whether a text is English. It reads the copy, so it sees the earlier edits."""
        places = {sources[0]: place for place, sources in enumerate(current.sources) if len(sources) == 1}
        edits = []
        for position in positions:
            word, start, end = current.original.units[position]
            if position in places and word not in self._classes:
                found = self.substitutes(current.document, places[position])
                edits += [Edit(start, end, word, other, SYNONYMS) for other in found if other not in self._classes]
        return edits

    def substitutes(self, document: Document, position: int) -> list[str]:
        """Words that might stand at that position, each one unit, in the word's own case. No network runs."""
        if not words.is_replaceable(document, position):
            return []
        word = document.units[position].text
        if self._source is None:
            offered = load_thesaurus().synonyms(self._reader.context(document, position))
        else:
            offered = self._source.nearest(word.lower())
        usable = (other.lower() for other in offered if words.is_plain(other) and other.lower() != word.lower())
        return [words.match_case(other, word) for other in dict.fromkeys(usable)][: self.settings.candidates]

    def keeps_grammar(self, steps: Sequence[Step]) -> list[bool]:
        """Part of speech; under the strict rules also inflection, a/an, particles and complements."""
        check = grammar.same_part if self.settings.rules == "paper" else _fits_sentence
        return [check(*self._contexts(step)) for step in steps]

    def keeps_sense(self, steps: Sequence[Step]) -> list[bool]:
        """The two words agree. The paper's rules do not ask."""
        if self.settings.rules == "paper":
            return [True] * len(steps)
        contexts = [self._contexts(step) for step in steps]
        kept = [_may_share_meaning(old, new) for old, new in contexts]
        asked = {
            i: (old.word, new.word) for i, (old, new) in enumerate(contexts) if kept[i] and not _is_reviewed(old, new)
        }
        agree = dict(zip(asked, self.checks.words_agree(list(asked.values())), strict=True))
        return [keep and agree.get(i, True) for i, keep in enumerate(kept)]

    def _contexts(self, step: Step) -> tuple[Context, Context]:
        change = word_change(*step)
        context = self._reader.context
        return context(change.undone, change.position), context(change.document, change.position)


def _is_reviewed(old: Context, new: Context) -> bool:
    return new.word in load_thesaurus().reviewed(old)


def _fits_sentence(old: Context, new: Context) -> bool:
    if not (grammar.has_right_article(new) and grammar.has_right_degree(new)) or grammar.is_phrasal(old):
        return False
    # The reviewed list states where its pairs fit, and inflects them itself.
    return _is_reviewed(old, new) or (grammar.same_form(old, new) and not grammar.governs(old))


def _may_share_meaning(old: Context, new: Context) -> bool:
    thesaurus = load_thesaurus()
    if any(words.is_stop_word(context.word) or thesaurus.in_expression(context) for context in (old, new)):
        return False
    return _is_reviewed(old, new) or not (thesaurus.is_ambiguous(old) or thesaurus.are_opposites(old.word, new.word))
