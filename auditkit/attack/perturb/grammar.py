"""Whether a substitute fits its sentence."""

import regex

from auditkit.attack.perturb.context import Context

_VOWEL_SOUND = regex.compile(
    r"hono?u?r|honest|hour|heir|(?!e[uw]|on(?:e|ce)$|u[bfkrst][aeiou]|uni(?![dmn])|unanim)[aeiou]"
)
_ONE_SYLLABLE = regex.compile(r"[^aeiouy]*[aeiouy]+[^aeiouy]*(?<![^aeiou]l(?=e))e?")
_PARTICLES = "up/out/off/down/away/back/around/along/apart/aside/forward"
_PREPOSITIONS = "to/of/for/with/about/at/on/in/from/into/over/through/upon/as/that/against"
# A verb with its particle is another verb.
_PHRASAL = f"_ {_PARTICLES}, _ PRP/this/that {_PARTICLES}, _ DT/PRP$ NN {_PARTICLES}"
# Synonyms seldom take the same complements (fond of, keen on) or form the same compounds (movie star).
_GOVERNING = {
    "VERB": f"_ {_PREPOSITIONS}/VBG/WP/WRB/if/whether, _ PRP to/VB/DT/JJ",
    "ADJ": f"_ {_PREPOSITIONS}",
    "NOUN": "_ to/for/on/with/about/that/NN, NN _, in/on/at/by _",
}


def has_right_article(context: Context) -> bool:
    previous = context.words[context.index - 1] if context.index else ""
    return previous not in ("a", "an") or (previous == "an") == bool(_VOWEL_SOUND.match(context.word))


def has_right_degree(context: Context) -> bool:
    """An adjective of one syllable is compared with a suffix: never "most tough"."""
    return not (context.matches("more/most _") and context.tag == "JJ" and _ONE_SYLLABLE.fullmatch(context.word))


def is_phrasal(context: Context) -> bool:
    return context.part == "VERB" and context.matches(_PHRASAL)


def governs(context: Context) -> bool:
    """Whether the words around this one were chosen to go with it."""
    return context.part in _GOVERNING and context.matches(_GOVERNING[context.part])


def same_form(old: Context, new: Context) -> bool:
    """The same part of speech and inflection."""
    return old.tag == new.tag or {old.tag, new.tag} == {"VB", "VBP"}


def same_part(old: Context, new: Context) -> bool:
    """The paper's rule, under which nouns and verbs may stand in for each other."""
    return old.part == new.part or {old.part, new.part} == {"NOUN", "VERB"}
