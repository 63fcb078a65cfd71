"""English contractions, made and undone where the words around them leave no doubt."""

from collections.abc import Iterator

from auditkit.attack.perturb.inflection import lemma_of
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
    for word in prose.words:
        last = word if word.folded == "cannot" else word.next
        if last is None or not (_is_free(prose, word) and _is_free(prose, last)):
            continue
        # A capital on the second word stresses it: "is NOT".
        if last is not word and not (last.text.islower() or prose.is_all_capitals):
            continue
        if short := _contracted(word, last):
            yield word.start, last.end, _in_case(short.replace("'", apostrophe), word, prose)


def expansions(prose: Prose) -> Iterator[tuple[int, int, str]]:
    if prose.language != "en":
        return
    for word in prose.words:
        if "'" in word.folded and _is_free(prose, word) and (long := _expanded(word)):
            yield word.start, word.end, _in_case(long, word, prose)


def _is_free(prose: Prose, word: Word) -> bool:
    return not (word.is_glued or prose.is_name(word))


def _in_case(text: str, model: Word, prose: Prose) -> str:
    if prose.is_all_capitals or (model.text.isupper() and len(model.text) > 1):
        return text.upper()
    return model.text[0] + text[1:]


def _contracted(first: Word, second: Word) -> str | None:
    if first is second:
        return "can't" if _word(first.next) != "but" else None
    if second.folded == "not":
        return _NEGATIVES.get(first.folded) if _negates_verb(first, second) else None
    ending, hosts = _SHORT_FORMS.get(second.folded, ("", frozenset()))
    if first.folded in hosts and (first.folded in _MODALS or _is_subject(first, second)) and _is_unstressed(second):
        return f"{first.folded}'{ending}"
    return None


def _negates_verb(verb: Word, negation: Word) -> bool:
    """Not so in "is not only", "to do not" or "free will not fate"."""
    if _word(negation.next) in ("only", "merely") or _word(verb.previous) in ("to", "a", "the"):
        return False
    if verb.folded in ("is", "are", "was", "were") or negation.next is None:
        return True
    main = _main_word(negation)
    return _is_participle(main) if verb.folded in ("has", "have", "had") else _is_infinitive(main)


def _is_subject(host: Word, verb: Word) -> bool:
    """Not so in "watching it is fun", "all of you are" or "my wife and I have"."""
    before = _word(host.previous)
    if not before:
        return True
    if before in ("and", "or", "nor") and host.previous and host.previous.previous:
        return host.folded in ("it", "that", "there") or verb.folded in ("am", "is", "has")
    if host.folded in ("it", "you", "there"):
        return before in _CONJUNCTIONS or before in _REPORTING
    return before not in _PREPOSITIONS and not (host.folded == "that" and before.endswith("ing"))


def _is_unstressed(verb: Word) -> bool:
    """A verb that ends its clause, or is the main "have", cannot be shortened."""
    main = _main_word(verb)
    if verb.folded in ("will", "would"):
        return _is_infinitive(main)
    if verb.folded == "has":
        # Before other participles, "it's" would be read as "it is".
        return main in ("been", "got")
    if verb.folded in ("have", "had"):
        return _is_participle(main) and not (_is_infinitive(main) or _is_adjective_of_object(verb))
    if any(other.folded in _FRONTING for other in verb.preceding(5)):
        return False
    after = _word(verb.next)
    is_cut_short = after in ("too", "so", "now", "though") and not (verb.next and verb.next.next)
    ends_clause = after in _CONJUNCTIONS - {"so"} or after in _PRONOUNS or after in ("is", "was", "today")
    return bool(after) and not is_cut_short and not ends_clause


def _is_adjective_of_object(verb: Word) -> bool:
    """In "I have mixed feelings", the participle describes the noun, and "have" is the main verb."""
    participle = verb.next
    if (
        participle is None
        or not _is_participle(participle.folded)
        or participle.folded in ("been", "had", "got", "seen")
    ):
        return False
    noun = _word(participle.next)
    return noun not in _DETERMINERS and any(lemma_of(noun, tag) for tag in ("NN", "NNS", "JJ"))


def _expanded(word: Word) -> str | None:
    if word.folded in _NEGATED:
        return None if _is_inverted(word) else _NEGATED[word.folded]
    host, _, ending = word.folded.partition("'")
    main = _main_word(word)
    if word.folded == "let's":
        return "let us" if _is_infinitive(main) else None
    if not word.next or not (host in _HOSTS or (host in _MODALS and ending == "ve")):
        return None
    verb = {"m": "am", "re": "are", "ve": "have", "ll": "will"}.get(ending)
    # After a question word, 's and 'd may also be "does" and "did": "what's it mean", "where'd he go".
    if host in _QUESTION_WORDS and (ending == "d" or main in _PRONOUNS or main in ("that", "this")):
        return None
    if word.folded == "it's" and _takes_object(_word(word.previous)):
        # A common misspelling of "its".
        return None
    if ending == "s":
        verb = "has" if main in ("been", "got", "had") else None if _is_participle(main) or not main else "is"
    elif ending == "d" and (main == "better" or _is_participle(main) != _is_infinitive(main)):
        verb = "had" if main == "better" or _is_participle(main) else "would"
    return verb and f"{host} {verb}"


def _takes_object(word: str) -> bool:
    is_verb = any(lemma_of(word, tag) for tag in ("VB", "VBZ", "VBD")) and not lemma_of(word, "NN")
    return (is_verb and word not in _REPORTING) or word in _PREPOSITIONS - {"as", "like", "than", "after", "before"}


def _is_inverted(negative: Word) -> bool:
    """With the subject behind it, "not" would have to move: "isn't it" is "is it not"."""
    before, after = _word(negative.previous), _word(negative.next)
    if after in _PRONOUNS or before in ("why", "how"):
        return True
    if before in _PERSONS or before == "it":
        return False
    if negative.in_question:
        return True
    has_subject = before and before not in _CONJUNCTIONS - {"that"}
    return not has_subject and (after in _DETERMINERS or not _can_follow_verb(_main_word(negative)))


def _can_follow_verb(word: str) -> bool:
    return _is_participle(word) or any(lemma_of(word, tag) for tag in ("VB", "VBG", "JJ"))


def _main_word(verb: Word) -> str:
    """The next word that is no adverb; empty where the clause ends first."""
    later = (word.folded for word in verb.following(4))
    return next((word for word in later if word not in _ADVERBS and not _is_ly_adverb(word)), "")


def _is_ly_adverb(word: str) -> bool:
    return word.endswith("ly") and not lemma_of(word, "VB")


def _is_infinitive(word: str) -> bool:
    return lemma_of(word, "VB") is not None


def _is_participle(word: str) -> bool:
    return word == "got" or lemma_of(word, "VBN") is not None or (word.endswith("ed") and not _is_infinitive(word))


def _word(word: Word | None) -> str:
    return word.folded if word else ""
