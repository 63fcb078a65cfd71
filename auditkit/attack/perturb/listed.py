"""English synonyms from a list that knows nothing of the sentence, and the rules that make up for that."""

from collections.abc import Sequence

from auditkit.attack.perturb import grammar, words
from auditkit.attack.perturb.checks import TextChecks
from auditkit.attack.perturb.context import Context, Reader
from auditkit.attack.perturb.neighbours import NeighbourSource
from auditkit.attack.perturb.passages import WordChange
from auditkit.attack.perturb.tagging import load_tagger
from auditkit.attack.perturb.thesaurus import load_thesaurus
from auditkit.document import Document


class ListedSynonyms:
    """Without a `source` the list is the bundled thesaurus. The rules also judge a user's own transformation."""

    def __init__(self, source: NeighbourSource | None, checks: TextChecks) -> None:
        self._source, self._checks, self._settings = source, checks, checks.settings
        self._reader = Reader(load_tagger(self._settings.tagger))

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
        return [words.match_case(other, word) for other in dict.fromkeys(usable)][: self._settings.candidates]

    def keeps_grammar(self, changes: Sequence[WordChange]) -> list[bool]:
        """Part of speech; under the strict rules also inflection, a/an, particles and complements."""
        check = grammar.same_part if self._settings.rules == "paper" else _fits_sentence
        return [check(*self._contexts(change)) for change in changes]

    def keeps_sense(self, changes: Sequence[WordChange]) -> list[bool]:
        """The two words agree. The paper's rules do not ask."""
        if self._settings.rules == "paper":
            return [True] * len(changes)
        contexts = [self._contexts(change) for change in changes]
        kept = [_may_share_meaning(old, new) for old, new in contexts]
        asked = {
            i: (old.word, new.word) for i, (old, new) in enumerate(contexts) if kept[i] and not _is_reviewed(old, new)
        }
        agree = dict(zip(asked, self._checks.words_agree(list(asked.values())), strict=True))
        return [keep and agree.get(i, True) for i, keep in enumerate(kept)]

    def _contexts(self, change: WordChange) -> tuple[Context, Context]:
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
