"""English contractions, made and undone where the words around them leave no doubt."""

from collections.abc import Iterator

import regex

from auditkit.attack.perturb.inflection import can_be
from auditkit.attack.perturb.prose import Prose, Word


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PERSONS = _set("i you he she we they")
_PRONOUNS = _PERSONS | {"it", "there"}
_QUESTION_WORDS = _set("what who where when why how")
_HOSTS = _PRONOUNS | _QUESTION_WORDS | {"that", "here"}
_CONJUNCTIONS = _set("and but or so yet because if unless when while though although since until that whether then")
_PREPOSITIONS = _set("about after as at before by for from in into like of on than to with without")
_DETERMINERS = _set("a an the this that these those my your his her its our their any anyone anybody everyone")
# A clause may follow these without "that": "I think it is".
_REPORTING = _set("think thought know knew say said guess hope believe feel suppose mean sure maybe now well")
# These move a verb's complement forward. The verb is then stressed: "how good it is on stage".
_FRONTING = _set("what whatever who whoever where wherever how however which than as way like")
_ADVERBS = _set("not never ever just also always already still even all both only long often rather quite almost once")
_MODALS = _set("would could should must might")
_REST_OF_QUESTION = regex.compile(r"(?:[^.!?…\n]|\.\d)*+\W*\?")

_NEGATIVES = {verb: f"{verb}n't" for verb in _set("is are was were do does did has have had would could should must")}
_NEGATIVES |= {"will": "won't", "can": "can't"}
_NEGATED = {short: f"{verb} not" for verb, short in _NEGATIVES.items()} | {"can't": "cannot", "shan't": "shall not"}
# For each verb: what is left of it, and the words that it can lean on.
_SHORT_FORMS = {
    "am": ("m", _set("i")),
    "are": ("re", _set("you we they")),
    "is": ("s", _set("he she it that there")),
    "has": ("s", _set("he she it that there")),
    "have": ("ve", _set("i you we they would could should")),
    "will": ("ll", _PERSONS | {"it"}),
    "would": ("d", _PERSONS),
    "had": ("d", _PERSONS),
}


def contractions(prose: Prose) -> Iterator[tuple[int, int, str]]:
    if prose.language != "en":
        return
    apostrophe = "’" if "’" in prose.text else "'"
    for word in prose.open_words:
        end, other = word.end, _expanded(word)
        if word.folded == "cannot" and word.at(1) != "but":
            other = "can't"
        # A capital on the second word stresses it: "is NOT".
        elif not other and word.next and not word.next.is_glued and (word.next.text.islower() or prose.is_all_capitals):
            end, other = word.next.end, _contracted(word, word.next)
        if other:
            other = other.replace("'", apostrophe)
            is_shouted = prose.is_all_capitals or (word.text.isupper() and len(word.text) > 1)
            yield word.start, end, other.upper() if is_shouted else word.text[0] + other[1:]


def _contracted(first: Word, second: Word) -> str | None:
    if second.folded == "not":
        return _NEGATIVES.get(first.folded) if _negates_verb(first, second) else None
    ending, hosts = _SHORT_FORMS.get(second.folded, ("", ()))
    if first.folded in hosts and (first.folded in _MODALS or _is_subject(first)) and _is_unstressed(second):
        return f"{first.folded}'{ending}"
    return None


def _negates_verb(verb: Word, negation: Word) -> bool:
    """Not so in "is not only", "to do not" or "free will not fate"."""
    if negation.at(1) in ("only", "merely") or verb.at(-1) in ("to", "a", "the"):
        return False
    if verb.folded in ("is", "are", "was", "were") or negation.next is None:
        return True
    main = _main_word(negation)
    return _is_participle(main) if verb.folded in ("has", "have", "had") else can_be(main, "VB")


def _is_subject(host: Word) -> bool:
    """Not so in "watching it is fun", "all of you are" or "my wife and I have"."""
    before = host.at(-1)
    if before in ("and", "or", "nor") and host.at(-2):
        return host.folded in ("it", "that", "there") or host.at(1) in ("am", "is", "has")
    if host.folded in ("it", "you", "there"):
        return not before or before in _CONJUNCTIONS or before in _REPORTING
    return before not in _PREPOSITIONS and not (host.folded == "that" and before.endswith("ing"))


def _is_unstressed(verb: Word) -> bool:
    """A verb that ends its clause, or is the main "have", cannot be shortened."""
    main, after = _main_word(verb), verb.at(1)
    if verb.folded in ("will", "would"):
        return can_be(main, "VB")
    if verb.folded == "has":
        # Before other participles, "it's" would be read as "it is".
        return main in ("been", "got")
    if verb.folded in ("have", "had"):
        return _is_participle(main) and not can_be(main, "VB") and not _describes(after, verb.at(2))
    is_fronted = any(other.folded in _FRONTING for other in verb.preceding(5))
    is_cut_short = after in ("", "too", "so", "now", "though") and not verb.at(2)
    ends_clause = after in _CONJUNCTIONS - {"so"} or after in _PRONOUNS or after in ("is", "was", "today")
    return not (is_fronted or is_cut_short or ends_clause)


def _describes(participle: str, noun: str) -> bool:
    """In "I have mixed feelings", the participle describes the noun, and "have" is the main verb."""
    is_adjective = _is_participle(participle) and participle not in ("been", "had", "got", "seen")
    return is_adjective and noun not in _DETERMINERS and can_be(noun, "NN", "NNS", "JJ")


def _expanded(word: Word) -> str | None:
    if word.folded in _NEGATED:
        return None if _is_inverted(word) else _NEGATED[word.folded]
    if word.folded == "let's":
        return "let us" if can_be(_main_word(word), "VB") else None
    host, _, ending = word.folded.partition("'")
    if not word.next or not (host in _HOSTS or (host in _MODALS and ending == "ve")):
        return None
    main = _main_word(word)
    # After a question word, 's and 'd may also be "does" and "did": "what's it mean", "where'd he go".
    if host in _QUESTION_WORDS and (ending == "d" or main in _PRONOUNS or main in ("that", "this")):
        return None
    # There, "it's" is a common misspelling of "its".
    if word.folded == "it's" and _takes_object(word.at(-1)):
        return None
    verb = _full_verb(ending, main)
    return verb and f"{host} {verb}"


def _full_verb(ending: str, main: str) -> str | None:
    """The verb that the ending stands for before that main word, if only one can be meant."""
    if ending == "s" and main in ("been", "got", "had"):
        return "has"
    if ending == "s" and main and not _is_participle(main):
        return "is"
    if ending == "d" and (main == "better" or _is_participle(main) != can_be(main, "VB")):
        return "had" if main == "better" or _is_participle(main) else "would"
    return {"m": "am", "re": "are", "ve": "have", "ll": "will"}.get(ending)


def _takes_object(word: str) -> bool:
    is_verb = can_be(word, "VB", "VBZ", "VBD") and not can_be(word, "NN")
    return (is_verb and word not in _REPORTING) or word in _PREPOSITIONS - {"as", "like", "than", "after", "before"}


def _is_inverted(negative: Word) -> bool:
    """With the subject behind it, "not" would have to move: "isn't it" is "is it not"."""
    before, after, main = negative.at(-1), negative.at(1), _main_word(negative)
    if after in _PRONOUNS or before in ("why", "how"):
        return True
    if before in _PERSONS or before == "it":
        return False
    if _REST_OF_QUESTION.match(negative.prose.visible, negative.end):
        return True
    has_subject = before and before not in _CONJUNCTIONS - {"that"}
    return not has_subject and (after in _DETERMINERS or not (_is_participle(main) or can_be(main, "VB", "VBG", "JJ")))


def _main_word(verb: Word) -> str:
    """The next word that is no adverb, or "" where the clause ends first."""
    for word in verb.following(4):
        if word.folded not in _ADVERBS and (not word.folded.endswith("ly") or can_be(word.folded, "VB")):
            return word.folded
    return ""


def _is_participle(word: str) -> bool:
    return word == "got" or can_be(word, "VBN") or (word.endswith("ed") and not can_be(word, "VB"))
