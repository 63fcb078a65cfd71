"""Part-of-speech taggers. Each gives one Penn Treebank tag to each word of a sentence."""

import logging
from collections.abc import Callable
from functools import cache

from auditkit.attack.perturb.inflection import can_be, part_of
from auditkit.errors import refusing

Tagger = Callable[[list[str]], list[str]]

_FLAIR_MODEL = "flair/pos-english-fast"
_SUBJECTS = {"i", "we", "you", "they"}
_BEFORE_PARTICIPLE = {"have", "has", "had", "having", "'ve", "be", "been", "being", "is", "are", "was", "were"}
_BEFORE_INFINITIVE = {"do", "does", "did", "dont", "didnt", "doesnt", "cant", "wont", "cannot", "please"}


@cache
def load_tagger(name: str) -> Tagger:
    if name == "pattern":
        return _pattern_tags
    return _load_nltk() if name == "nltk" else _load_flair()


def _pattern_tags(words: list[str]) -> list[str]:
    """TextBlob's tagger gives a word its commonest tag. This adds the context rules that ship beside it unused."""
    from textblob import en

    tagged = en.parser.find_tags(words)
    proposals = en.lexicon.context.apply([list(pair) for pair in tagged])
    tags: list[str] = []
    for word, (_, commonest), (_, proposed) in zip(words, tagged, proposals, strict=True):
        options = [*_expected(words, tags, commonest), proposed]
        # As in Brill's tagger, a rule may only choose among the tags that the word can have.
        tags.append(next((tag for tag in options if can_be(word.lower(), tag)), commonest))
    return tags


def _expected(words: list[str], tags: list[str], commonest: str) -> list[str]:
    """The tags that the words so far call for. Brill's rules, learnt on newspapers, miss "I love it"."""
    earlier = [i for i, tag in enumerate(tags) if tag != "RB"]
    if not earlier or (part_of(commonest) not in ("NOUN", "VERB") and words[len(tags)] != "like"):
        return []
    word, tag = words[earlier[-1]].lower(), tags[earlier[-1]]
    if word in _SUBJECTS:
        return ["VBP", "VBD"]
    if tag == "MD" or (word in _BEFORE_INFINITIVE and (earlier[-1] < len(tags) - 1 or "nt" in word)):
        return ["VB"]
    if word in _BEFORE_PARTICIPLE and commonest in ("VBD", "VBN"):
        return ["VBN"]
    if word in ("a", "an", "the") or tag == "PRP$":
        return ["NN", "NNS"] if commonest in ("VB", "VBP", "VBZ", "VBG", "NN", "NNS") else []
    return []


def _load_nltk() -> Tagger:
    from nltk.tag import PerceptronTagger

    advice = (
        "Run `python -m nltk.downloader averaged_perceptron_tagger_eng`, point NLTK_DATA at a local copy, or set "
        "attack.tagger=pattern."
    )
    with refusing("The tagger 'nltk' needs NLTK's data", advice):
        tagger = PerceptronTagger()
    return lambda words: [tag for _, tag in tagger.tag(words)]


def _load_flair() -> Tagger:
    from flair.data import Sentence
    from flair.models import SequenceTagger
    from huggingface_hub import hf_hub_download

    logging.getLogger("flair").setLevel(logging.WARNING)
    advice = "Point HF_HOME at a local cache that holds it, or set attack.tagger=pattern."
    with refusing(f"The tagger 'flair' cannot load {_FLAIR_MODEL}", advice):
        tagger = SequenceTagger.load(hf_hub_download(_FLAIR_MODEL, "pytorch_model.bin"))

    def tags(words: list[str]) -> list[str]:
        sentence = Sentence(words)
        tagger.predict(sentence)
        return [token.get_label(tagger.label_type).value for token in sentence]

    return tags
