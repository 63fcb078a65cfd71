"""Synonyms in languages other than English, from a user's file or a thesaurus."""

from collections.abc import Sequence

import regex

from auditkit.attack.perturb.agreement import AgreementModel
from auditkit.attack.perturb.checks import Step, TextChecks
from auditkit.attack.perturb.edit import SYNONYMS, Edit
from auditkit.attack.perturb.kept import stems
from auditkit.attack.perturb.languages import has_frequencies, is_function_word, is_negation_or_number, lemma, zipf
from auditkit.attack.perturb.neighbours import Neighbours
from auditkit.attack.perturb.networks import load
from auditkit.attack.perturb.prose import Prose, Word
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.perturb.words import match_case
from auditkit.document import cut_units
from auditkit.settings.language import LanguageSettings

_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]+")
_NEGATING_PREFIX = regex.compile(r"un|on|o|u|i[nmlr]?|d[eéi]s?|a|an|anti|non|miss|nicht|ni?e|не|бе[зс]")
# On the Zipf scale: once in a million words, and at most three times as common in English.
_MIN_ZIPF, _MAX_ENGLISH_LEAD = 3.0, 0.5
# Articles, pronouns and auxiliaries are commoner than any adjective.
_MAX_CONTENT_ZIPF = 6.2
_MAX_ENDING = 4
_CLAUSE_WORDS = 15


class ForeignSynonyms(TextChecks):
    """Dictionaries decide what is offered, and a multilingual masked model whether it fits its sentence."""

    def __init__(
        self, settings: LanguageSettings, device: str, classes: Sequence[str], language: str, source: Neighbours
    ) -> None:
        super().__init__(settings, device, classes, language)
        self._source, name = source, settings.multilingual_model
        self._model = None if name == "none" else load(AgreementModel, name, device, "multilingual_model")

    def offers(self, current: Variant, positions: Sequence[int], language: str) -> list[Edit]:
        starts = {current.original.units[position].start for position in positions}
        edits = []
        for prose in Prose.fields(current.original, language) if language == self.language else ():
            for word in prose.open_words:
                if word.start in starts:
                    edits += [Edit(word.start, word.end, word.text, other, SYNONYMS) for other in self._offered(word)]
        return edits

    def keeps_meaning(self, steps: Sequence[Step]) -> Sequence[Step]:
        """Judges each edit alone in the original, and then the whole text."""
        pairs = {step: (step.edit.original, step.edit.substitute) for step in steps if not _negates(step.edit)}
        kept = self.words_agree(pairs)
        if self._model:
            misfits = self._model.misfits(steps[0].variant.original, [step.edit for step in kept], self.language)
            kept = [step for step in kept if step.edit not in misfits]
        return super().keeps_meaning(kept)

    def _offered(self, word: Word) -> list[str]:
        """The word's synonyms in its form and case, in the source's order. Each is one unit."""
        language, spelt = self.language, _dictionary_spelling(word)
        if not _is_content_word(word.text, language) or _has_particle(word) or spelt in self.classes:
            return []
        # Those listed for the word as it stands come first, then those of its base form with the word's ending.
        found, base = self._listed(spelt), lemma(spelt, language) or spelt
        if base.lower() != spelt.lower():
            found += [_inflect(other, base, spelt, language) for other in self._listed(base)]
        usable = (match_case(other, word.text) for other in found if self._is_usable(spelt, other))
        return list(dict.fromkeys(usable))[: self.settings.candidates]

    def _listed(self, word: str) -> list[str]:
        """Those in the word's case, since a capital marks a German noun, and a name elsewhere."""
        found = self._source.nearest(word) or self._source.nearest(word.lower())
        if not word[0].isupper():
            return [other for other in found if other == other.lower()]
        nouns = [other for other in found if other.istitle()]
        # Some files are in small letters throughout.
        return nouns or [other.title() for other in found if lemma(other.title(), self.language).istitle()]

    def _is_usable(self, word: str, other: str) -> bool:
        language = self.language
        if not _is_content_word(other, language) or other in self.classes:
            return False
        if stems(word, language) & stems(other, language):
            return False
        are_stop_words = is_function_word(word, language), is_function_word(other, language)
        if not self._source.is_thesaurus:
            return not all(are_stop_words)
        # A thesaurus also lists rare words and English ones, and words so general that they count as stop words.
        least = max(_MIN_ZIPF, zipf(other, "en", "small") - _MAX_ENGLISH_LEAD)
        return not any(are_stop_words) and (not has_frequencies(language) or zipf(other, language) >= least)


def _negates(edit: Edit) -> bool:
    """Whether one of the two words is the other with a negating prefix."""
    short, long = sorted((edit.original.lower(), edit.substitute.lower()), key=len)
    return long.endswith(short) and bool(_NEGATING_PREFIX.fullmatch(long.removesuffix(short)))


def _is_content_word(word: str, language: str) -> bool:
    """Stop word lists also hold common nouns and adjectives, such as "gut" and "bueno". Those inflect."""
    if not _LETTERS.fullmatch(word) or len(cut_units(word)) != 1:
        return False
    if not is_function_word(word, language):
        return True
    base = lemma(word, language) or word.lower()
    if is_negation_or_number(word, language) or is_negation_or_number(base, language):
        return False
    is_romance = language in ("es", "pt", "fr", "ca")
    # Irregular forms and infinitives in such a list are those of auxiliaries and quantifiers.
    if base[:3].lower() != word[:3].lower() or (is_romance and base.endswith(("ar", "er", "ir"))):
        return False
    endings = ("s", "es") if is_romance else ("e", "en", "i")
    declines = any(lemma(form + ending, language) == base for form in (base, word.lower()) for ending in endings)
    return declines and zipf(base, language) < _MAX_CONTENT_ZIPF


def _has_particle(word: Word) -> bool:
    """German and Dutch put a part of some verbs at the end of the clause: "kam gestern an" is "ankommen"."""
    if word.language not in ("de", "nl") or not word.text.islower():
        return False
    base = lemma(word.text, word.language) or word.text
    last = (other for other in word.following(_CLAUSE_WORDS) if other.at(1) in ("", "und", "oder", "en", "of"))
    return base.endswith("n") and any(lemma(other.folded + base, word.language) for other in last)


def _dictionary_spelling(word: Word) -> str:
    """The word in small letters, unless it is a German noun."""
    if word.language != "de" or word.text.islower():
        return word.text.lower()
    shows_case = word.text.istitle() and not word.starts_sentence
    is_noun = shows_case or not lemma(word.text.lower(), "de").islower()
    return word.text.capitalize() if is_noun else word.text.lower()


def _inflect(other: str, base: str, form: str, language: str) -> str:
    """Inflects by analogy: rápido is to rápidas as ligero to ligeras. Gives "" unless the dictionary has that form."""
    stem = max(size for size in range(len(base) + 1) if form.startswith(base[:size]))
    dropped, added = base[stem:], form[stem:]
    if len(dropped) > _MAX_ENDING or stem < 2 or not other.endswith(dropped):
        return ""
    if language in ("de", "nl") and dropped and _is_separable(other, language):
        return ""
    inflected = other.removesuffix(dropped) + added
    return inflected if lemma(inflected, language) == other else ""


def _is_separable(verb: str, language: str) -> bool:
    """Inflected, "aufzeigen" falls into two words: "zeigt auf". Its participle shows that: "aufgezeigt"."""
    cuts = ((verb[:cut], verb[cut:]) for cut in range(2, len(verb) - 3))
    return any(
        lemma(f"{particle}ge{participle}", language) or lemma(f"{particle}zu{rest}", language) == verb
        for particle, rest in cuts
        for participle in (rest, rest[:-2] + "t", rest[:-2] + "d")
    )
