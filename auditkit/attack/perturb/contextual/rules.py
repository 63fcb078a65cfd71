"""The rules that a word and its substitute must meet, whatever a network says of them."""

from dataclasses import replace
from functools import cache
from os.path import commonprefix

from auditkit.attack.perturb import grammar, words
from auditkit.attack.perturb.context import Context
from auditkit.attack.perturb.contextual.senses import Kinship, load_senses
from auditkit.attack.perturb.inflection import all_lemmas, inflect, lemma_of
from auditkit.attack.perturb.thesaurus import load_thesaurus

# WordNet's topics. A near word for one of these names another thing: animals, artifacts, the body, feelings, food,
# places, objects, people, plants, states (illness among them), substances, times, and adjectives such as "renal".
_THINGS = frozenset({5, 6, 8, 12, 13, 15, 17, 18, 20, 26, 27, 28, 1})
_QUANTITY = frozenset({23})
# WordNet files adjectives of quantity around these.
_QUANTIFIERS = ("many", "few", "much")
# Shares of a word's uses.
_MOSTLY, _OFTEN, _SOMETIMES, _SELDOM = 0.5, 0.3, 0.2, 0.1


def is_open(context: Context) -> bool:
    """Whether the word shows its tense or number, and has a meaning of its own here, not only as part of a phrase."""
    return not (_hides_its_form(context) or grammar.is_phrasal(context) or _in_expression(context))


def fits(context: Context, substitute: str) -> bool:
    """A plain word that agrees with "a", "an" and "more", repeats no near word, and forms no fixed expression."""
    new = _with(context, context.index, substitute)
    return (
        words.is_plain(substitute)
        and substitute not in context.words[max(0, context.index - 3) : context.index + 4]
        and grammar.has_right_article(new)
        and grammar.has_right_degree(new)
        and not _in_expression(new)
    )


def may_mean_the_same(context: Context, substitute: str, lemma: str, kinship: Kinship, *, is_listed_near: bool) -> bool:
    """Not another form of the word, an opposite, a sibling, a wider term, slang, a quantity, or another thing."""
    senses, part, own = load_senses(), context.part, context.lemma or ""
    if not senses.uses(part, lemma) or senses.marked_share(part, lemma) > _MOSTLY:
        return False
    if _share_a_stem(context.word, substitute) or _is_quantity(part, own) or _is_quantity(part, lemma):
        return False
    if kinship.opposite.strength > _SELDOM or load_thesaurus().are_opposites(context.word, substitute):
        return False
    is_thing = any(senses.topic_share(part, word, _THINGS) > _MOSTLY for word in (own, lemma))
    # WordNet splits actions and ideas so finely that synonyms in one sense are siblings in another: ease, relieve.
    is_split = bool(kinship.same.word) and not is_thing
    if not is_split and max(kinship.wider.strength, kinship.sibling.strength) > max(_SOMETIMES, kinship.same.strength):
        return False
    # The networks find qualities of one kind as alike as synonyms (spicy, salty), so a dictionary must vouch for them.
    if part == "ADJ" and not (kinship.same.word or kinship.similar.word or is_listed_near):
        return False
    # Taggers confuse the past with the participle, so where the word could be either, so must its substitute.
    if context.tag in ("VBD", "VBN") and _has_one_past(own) and not _has_one_past(lemma):
        return False
    # WordNet calls any two colours similar as adjectives, but tells them apart as nouns.
    if part == "ADJ" and _apart(senses.kinship("NOUN", own, lemma)) > _MOSTLY:
        return False
    if part == "NOUN" and not is_split and kinship.same.strength <= _apart(kinship):
        return False
    return not is_thing or kinship.same.strength > max(_OFTEN, _apart(kinship))


def names_another_thing(context: Context, substitute: str) -> bool:
    """For a noun of the reviewed list, which lets "car" become "vehicle".

    WordNet also files "dad" under "father". The list tells the two cases apart: it allows only the second both ways.
    """
    own, lemma = context.lemma or "", lemma_of(substitute, context.tag) or substitute
    if context.part != "NOUN" or (lemma, own) in _reviewed_pairs():
        return False
    senses = load_senses()
    kinship = senses.kinship("NOUN", own, lemma)
    apart = _apart(kinship) if senses.topic_share("NOUN", own, _THINGS) > _MOSTLY else kinship.wider.strength
    return apart > kinship.same.strength


@cache
def _reviewed_pairs() -> set[tuple[str, str]]:
    return {(word, other) for word, *others in load_thesaurus().groups() for other in others}


def _hides_its_form(context: Context) -> bool:
    """ "I read it" may be past or present, and "the series" one or several. A substitute would have to choose."""
    if context.part == "VERB":
        is_clear = context.matches("to/MD/do/n't/not/have/be _")
        return not is_clear and context.word == context.lemma == inflect(context.word, "VBD")
    return context.part == "NOUN" and context.word == context.lemma == inflect(context.word, "NNS")


def _has_one_past(lemma: str) -> bool:
    return inflect(lemma, "VBD") == inflect(lemma, "VBN")


def _apart(kinship: Kinship) -> float:
    return max(link.strength for link in (kinship.wider, kinship.narrower, kinship.sibling))


def _share_a_stem(word: str, other: str) -> bool:
    """An affix changes a word's grammar or its sense: slow and slowly, famous and infamous, pay and repay."""
    if word.endswith(other) or other.endswith(word):
        return True
    is_derived = len(commonprefix([word, other])) >= max(4, min(len(word), len(other)) - 1)  # noqa: RUF071  (of letters, not of paths)
    return is_derived or not all_lemmas(word).isdisjoint(all_lemmas(other))


def _is_quantity(part: str, lemma: str) -> bool:
    senses = load_senses()
    if part == "ADJ":
        return any(senses.kinship(part, lemma, other).similar.word > _MOSTLY for other in _QUANTIFIERS)
    return senses.topic_share(part, lemma, _QUANTITY) > _MOSTLY


def _in_expression(context: Context) -> bool:
    # WordNet lists "look at" and "rely on" too. Whether a preposition suits a verb is left to the masked model.
    if context.part == "VERB" and context.matches("_ IN/TO"):
        context = _with(context, context.index + 1, "")
    return load_thesaurus().in_expression(context)


def _with(context: Context, index: int, word: str) -> Context:
    return replace(context, words=(*context.words[:index], word, *context.words[index + 1 :]))
