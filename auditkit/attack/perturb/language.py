"""The one object that the attack asks which swaps are harmless."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from auditkit.attack.perturb import grammar, words
from auditkit.attack.perturb.calibration import CALIBRATED, Thresholds, calibrate
from auditkit.attack.perturb.context import Context, Reader
from auditkit.attack.perturb.encoders import Encoder, angular
from auditkit.attack.perturb.fluency import LanguageModel
from auditkit.attack.perturb.neighbours import Neighbours, NeighbourSource, source_name
from auditkit.attack.perturb.passages import WordChange, changed_passages, word_window
from auditkit.attack.perturb.tagging import load_tagger
from auditkit.attack.perturb.thesaurus import load_thesaurus
from auditkit.document import Document
from auditkit.settings.language import LanguageSettings

_PAPER_WINDOW = 15
_PAPER_MIN_ANGULAR = 0.840845
# Neighbours fetched for each one wanted, since stop words, numbers and phrases are dropped.
_SPARE = 5


class Language:
    """Offers substitutes and judges edits. Resources load on first use, and are left behind when it is pickled.

    `neighbours` serves the counter-fitted vectors, which only TextAttack can fetch.
    """

    def __init__(self, settings: LanguageSettings, device: str = "auto", neighbours: Neighbours | None = None) -> None:
        self.settings = settings
        self._device = device
        self._neighbours = neighbours

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.settings, self._device, self._neighbours)

    def load(self) -> None:
        """Loads and checks every resource now, the quickest first."""
        load_thesaurus()
        _ = self._source, self._reader, self._encoder, self._language_model, self._thresholds

    @property
    def names(self) -> dict[str, str]:
        """The resources by role, as a run records them. Thresholds that were calibrated on loading are spelt out."""
        settings, encoder = self.settings, self.settings.encoder
        if self._needs_calibration:
            text, word = self._thresholds
            encoder += f" (calibrated on loading: min_similarity {text}, min_word_similarity {word})"
        return {
            "synonyms": source_name(settings.synonyms),
            "tagger": settings.tagger,
            "encoder": encoder,
            "language_model": settings.language_model,
        }

    def is_stop_word(self, word: str) -> bool:
        return words.is_stop_word(word)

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
        return [words.match_case(other, word) for other in dict.fromkeys(usable)][: self.settings.candidates]

    def keeps_grammar(self, original: Document, edits: Sequence[WordChange]) -> list[bool]:
        """Part of speech; under the strict rules also inflection, a/an, particles and complements."""
        check = grammar.same_part if self.settings.rules == "paper" else _fits_sentence
        return [check(*self._contexts(edit)) for edit in edits]

    def keeps_meaning(self, original: Document, edits: Sequence[WordChange]) -> list[bool]:
        """The two words agree, and the whole text stays within δ of the original (XAIFooler, Eq. 3)."""
        if self.settings.rules == "paper":
            return self._windows_agree(edits)
        contexts = [self._contexts(edit) for edit in edits]
        kept = [_may_share_meaning(old, new) for old, new in contexts]
        word_pairs = [None if _is_reviewed(old, new) else (old.word, new.word) for old, new in contexts]
        kept = self._narrow(kept, word_pairs, self._thresholds.word)
        return self._narrow(kept, [(original.text, edit.document.text) for edit in edits], self._thresholds.text)

    def stays_fluent(self, original: Document, edits: Sequence[WordChange]) -> list[bool]:
        """Neither one swap nor all together raise the language model's loss too far above the original's."""
        if self.settings.rules == "paper" or self._language_model is None:
            return [True] * len(edits)
        changed = [changed_passages(original, edit.document) for edit in edits]
        passages = list(dict.fromkeys(passage for found in changed for passage in found))
        rises = dict(zip(passages, self._language_model.loss_rises(passages), strict=True))
        allowance = math.log(self.settings.max_perplexity_ratio) * self._language_model.count_tokens(original.text)
        return [
            all(rises[passage] <= self.settings.max_loss_rise * passage.changes for passage in found)
            and sum(rises[passage] for passage in found) <= allowance
            for found in changed
        ]

    def similarity(self, a: str, b: str) -> float | None:
        """The cosine of two texts; None without an encoder."""
        return None if self._encoder is None else self._encoder.cosines([(a, b)])[0]

    def perplexity(self, text: str) -> float | None:
        """None without a language model, or for a text of fewer than two tokens."""
        return None if self._language_model is None else self._language_model.perplexity(text)

    def _contexts(self, edit: WordChange) -> tuple[Context, Context]:
        return self._reader.context(edit.undone, edit.position), self._reader.context(edit.document, edit.position)

    def _windows_agree(self, edits: Sequence[WordChange]) -> list[bool]:
        if self._encoder is None:
            return [True] * len(edits)
        pairs = [
            (word_window(e.undone, e.position, _PAPER_WINDOW), word_window(e.document, e.position, _PAPER_WINDOW))
            for e in edits
        ]
        return [angular(cosine) >= _PAPER_MIN_ANGULAR for cosine in self._encoder.cosines(pairs)]

    def _narrow(self, kept: list[bool], pairs: Sequence[tuple[str, str] | None], threshold: float) -> list[bool]:
        """Drops the edits whose pair is too far apart. Those already dropped cost nothing."""
        if self._encoder is None or threshold == -1:
            return kept
        asked = {i: pair for i, pair in enumerate(pairs) if kept[i] and pair}
        cosines = dict(zip(asked, self._encoder.cosines(list(asked.values())), strict=True))
        return [keep and cosines.get(i, 1.0) >= threshold for i, keep in enumerate(kept)]

    @property
    def _needs_calibration(self) -> bool:
        settings = self.settings
        is_open = None in (settings.min_similarity, settings.min_word_similarity)
        return is_open and settings.rules == "strict" and settings.encoder not in ("none", *CALIBRATED)

    @cached_property
    def _thresholds(self) -> Thresholds:
        default = CALIBRATED.get(self.settings.encoder, Thresholds(-1, -1))
        if self._needs_calibration and self._encoder:
            default = calibrate(self._encoder)
        text, word = self.settings.min_similarity, self.settings.min_word_similarity
        return Thresholds(default.text if text is None else text, default.word if word is None else word)

    @cached_property
    def _source(self) -> NeighbourSource | None:
        name = self.settings.synonyms
        return None if name == "wordnet" else NeighbourSource(name, self._neighbours, _SPARE * self.settings.candidates)

    @cached_property
    def _reader(self) -> Reader:
        return Reader(load_tagger(self.settings.tagger))

    @cached_property
    def _encoder(self) -> Encoder | None:
        return None if self.settings.encoder == "none" else Encoder(self.settings.encoder, self._device)

    @cached_property
    def _language_model(self) -> LanguageModel | None:
        name = self.settings.language_model
        return None if name == "none" else LanguageModel(name, self._device)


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
