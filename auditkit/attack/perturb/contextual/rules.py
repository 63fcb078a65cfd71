"""The rules that a word and its substitute must meet, whatever a network says of them."""

from os.path import commonprefix

from auditkit.attack.perturb import thesaurus, words
from auditkit.attack.perturb.context import Context
from auditkit.attack.perturb.contextual.senses import Kinship, load_senses
from auditkit.attack.perturb.inflection import all_lemmas, has_one_past, inflect

# WordNet's topics. A near word for one of these names another thing: animals, artifacts, the body, feelings, food,
# places, objects, people, plants, states (illness among them), substances, times, and adjectives such as "renal".
_THINGS = frozenset({5, 6, 8, 12, 13, 15, 17, 18, 20, 26, 27, 28, 1})
_QUANTITY = frozenset({23})
# Shares of a word's uses.
_MOSTLY, _OFTEN, _SOMETIMES, _SELDOM = 0.5, 0.3, 0.2, 0.1


def is_open(context: Context) -> bool:
    """Whether a dictionary knows the word, it shows its tense or number, and it is not only part of a phrase here."""
    is_known = load_senses().uses(context.part, context.lemma) or thesaurus.reviewed(context)
    return bool(is_known) and not (_hides_its_form(context) or context.is_phrasal() or _in_expression(context))


def fits(context: Context, substitute: str) -> bool:
    """A plain word that agrees with "a", "an" and "more", repeats no near word, and forms no fixed expression."""
    new, near = context.with_word(substitute), context.words[max(0, context.index - 3) : context.index + 4]
    return words.is_plain(substitute) and substitute not in near and new.agrees() and not _in_expression(new)


def may_mean_the_same(context: Context, substitute: str, lemma: str, kinship: Kinship, *, is_listed_near: bool) -> bool:
    """Not another form of the word, an opposite, a sibling, a wider term, slang, a quantity, or another thing."""
    senses, part, own = load_senses(), context.part, context.lemma
    if not senses.uses(part, lemma) or senses.marked_share(part, lemma) > _MOSTLY:
        return False
    if _share_a_stem(context.word, substitute) or _has_topic(_QUANTITY, part, own, lemma):
        return False
    if kinship.opposite > _SELDOM or thesaurus.are_opposites(context.word, substitute):
        return False
    if context.may_be_either_past() and not has_one_past(lemma):
        return False
    if part == "ADJ":
        # The networks find qualities of one kind as alike as synonyms (spicy, salty), so a dictionary must vouch for
        # them. WordNet calls any two colours similar as adjectives, but tells them apart as nouns.
        is_vouched_for = kinship.same or kinship.similar or is_listed_near
        if not is_vouched_for or senses.kinship("NOUN", own, lemma).apart > _MOSTLY:
            return False
    if _has_topic(_THINGS, part, own, lemma):
        return kinship.same > max(_OFTEN, kinship.apart)
    # WordNet splits actions and ideas so finely that synonyms in one sense are siblings in another: ease, relieve.
    return kinship.same > 0 or (part != "NOUN" and max(kinship.wider, kinship.sibling) <= _SOMETIMES)


def names_another_thing(noun: str, other: str, kinship: Kinship) -> bool:
    """Judges two lemmas of the reviewed list, which lets "car" become "vehicle".

    WordNet also files "dad" under "father". The list tells the two cases apart: it allows only the second both ways.
    """
    if (other, noun) in thesaurus.REVIEWED_PAIRS:
        return False
    return (kinship.apart if _has_topic(_THINGS, "NOUN", noun) else kinship.wider) > kinship.same


def _hides_its_form(context: Context) -> bool:
    """A substitute would have to choose whether "I read it" is past or present, and "the series" one or several."""
    if context.part == "VERB":
        is_clear = context.matches("to/MD/do/n't/not/have/be _")
        return not is_clear and context.word == context.lemma == inflect(context.word, "VBD")
    return context.part == "NOUN" and context.word == context.lemma == inflect(context.word, "NNS")


def _share_a_stem(word: str, other: str) -> bool:
    """An affix changes a word's grammar or its sense: slow and slowly, famous and infamous, pay and repay."""
    if word.endswith(other) or other.endswith(word):
        return True
    is_derived = len(commonprefix([word, other])) >= max(4, min(len(word), len(other)) - 1)  # noqa: RUF071  (of letters, not of paths)
    return is_derived or not all_lemmas(word).isdisjoint(all_lemmas(other))


def _has_topic(topics: frozenset[int], part: str, *lemmas: str) -> bool:
    """Whether one of the lemmas is mostly used in senses of these topics."""
    return any(load_senses().topic_share(part, lemma, topics) > _MOSTLY for lemma in lemmas)


def _in_expression(context: Context) -> bool:
    # WordNet lists "look at" and "rely on" too. Whether a preposition suits a verb is left to the masked model.
    if context.part == "VERB" and context.matches("_ IN/TO"):
        context = context.with_word("", offset=1)
    return thesaurus.in_expression(context)
