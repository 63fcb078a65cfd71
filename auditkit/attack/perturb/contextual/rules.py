"""The rules that a word and its substitute must meet, whatever a network says of them."""

from dataclasses import replace

from auditkit.attack.perturb import grammar, words
from auditkit.attack.perturb.context import Context
from auditkit.attack.perturb.contextual.senses import Kinship, load_senses
from auditkit.attack.perturb.inflection import all_lemmas
from auditkit.attack.perturb.thesaurus import load_thesaurus

# WordNet's topics for nouns: animals, artifacts, the body, food, places, objects, people, plants and substances.
_THINGS = frozenset({5, 6, 8, 13, 15, 17, 18, 20, 27})
# Quantities and times.
_MEASURES = frozenset({23, 28})


def is_open(context: Context) -> bool:
    """Whether the word has a meaning of its own here, and not only as part of a phrase."""
    return not (grammar.is_phrasal(context) or load_thesaurus().in_expression(context))


def fits(context: Context, substitute: str) -> bool:
    """A plain word that agrees with "a", "an" and "more", and forms no fixed expression."""
    index = context.index
    new = replace(context, words=(*context.words[:index], substitute, *context.words[index + 1 :]))
    return (
        words.is_plain(substitute)
        and grammar.has_right_article(new)
        and grammar.has_right_degree(new)
        and not load_thesaurus().in_expression(new)
    )


def may_mean_the_same(context: Context, substitute: str, lemma: str, kinship: Kinship) -> bool:
    senses, own = load_senses(), context.lemma or ""
    if not all_lemmas(substitute).isdisjoint(all_lemmas(context.word)):
        return False
    if kinship.opposite.strength > 0.1 or load_thesaurus().are_opposites(context.word, substitute):
        return False
    is_thing = any(senses.topic_share(context.part, word, _THINGS | _MEASURES) > 0.5 for word in (own, lemma))
    return kinship.same.word > 0 or not is_thing
