"""Part-of-speech taggers. Each gives one Penn Treebank tag to each word of a sentence."""

import logging
from collections.abc import Callable, Sequence

from auditkit.attack.perturb.inflection import lemma_of, part_of
from auditkit.errors import InputError, describe

Tagger = Callable[[Sequence[str]], list[str]]

_SUBJECTS = {"i", "we", "you", "they"}
_BEFORE_PARTICIPLE = {"have", "has", "had", "having", "'ve", "be", "been", "being", "is", "are", "was", "were"}
_BEFORE_INFINITIVE = {"do", "does", "did", "dont", "didnt", "doesnt", "cant", "wont", "cannot", "please"}


def load_tagger(name: str) -> Tagger:
    taggers: dict[str, Callable[[], Tagger]] = {"pattern": PatternTagger, "nltk": NltkTagger, "flair": FlairTagger}
    return taggers[name]()


class PatternTagger:
    """TextBlob's tagger gives a word its commonest tag. This adds the context rules that ship beside it unused."""

    def __init__(self) -> None:
        from textblob import en

        self._parser, self._rules = en.parser, en.lexicon.context

    def __call__(self, words: Sequence[str]) -> list[str]:
        tagged = self._parser.find_tags(list(words))
        proposals = self._rules.apply([list(pair) for pair in tagged])
        tags: list[str] = []
        for word, (_, commonest), (_, proposed) in zip(words, tagged, proposals, strict=True):
            options = [*_expected(words, tags, commonest), proposed]
            # As in Brill's tagger, a rule may only choose among the tags that the word can have.
            tags.append(next((tag for tag in options if lemma_of(word.lower(), tag)), commonest))
        return tags


def _expected(words: Sequence[str], tags: list[str], commonest: str) -> list[str]:
    """The tags that the words so far call for. Brill's rules, learnt on newspapers, miss "I love it"."""
    if part_of(commonest) not in ("NOUN", "VERB") and words[len(tags)] != "like":
        return []
    earlier = [i for i, tag in enumerate(tags) if tag != "RB"]
    if not earlier:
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


class NltkTagger:
    def __init__(self) -> None:
        from nltk.tag import PerceptronTagger

        try:
            self._tagger = PerceptronTagger()
        except LookupError as error:
            raise InputError(
                "The tagger 'nltk' needs NLTK's data. Run `python -m nltk.downloader averaged_perceptron_tagger_eng`, "
                "point NLTK_DATA at a local copy, or set attack.tagger=pattern."
            ) from error

    def __call__(self, words: Sequence[str]) -> list[str]:
        return [tag for _, tag in self._tagger.tag(list(words))]


class FlairTagger:
    MODEL = "flair/pos-english-fast"

    def __init__(self) -> None:
        from flair.models import SequenceTagger
        from huggingface_hub import hf_hub_download

        logging.getLogger("flair").setLevel(logging.WARNING)
        try:
            self._tagger = SequenceTagger.load(hf_hub_download(self.MODEL, "pytorch_model.bin"))
        except Exception as error:
            raise InputError(
                f"The tagger 'flair' cannot load {self.MODEL} ({describe(error)}). "
                "Point HF_HOME at a local cache that holds it, or set attack.tagger=pattern."
            ) from error

    def __call__(self, words: Sequence[str]) -> list[str]:
        from flair.data import Sentence

        sentence = Sentence(list(words))
        self._tagger.predict(sentence)
        return [token.get_label(self._tagger.label_type).value for token in sentence]
