"""XAIFooler's two checks on a whole text: a sentence encoder's similarity and a language model's perplexity."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache

from auditkit.attack.perturb.calibration import CALIBRATED, Thresholds, calibrate
from auditkit.attack.perturb.encoders import Encoder
from auditkit.attack.perturb.fluency import LanguageModel
from auditkit.attack.perturb.passages import WordChange, changed_passages, word_window
from auditkit.document import Document
from auditkit.metrics.similarity import angular
from auditkit.settings.language import LanguageSettings

_PAPER_WINDOW = 15
_PAPER_MIN_ANGULAR = 0.840845

# A network loads once a process.
_load_encoder, _load_language_model = lru_cache(maxsize=2)(Encoder), lru_cache(maxsize=1)(LanguageModel)


class TextChecks:
    def __init__(self, settings: LanguageSettings, device: str) -> None:
        self.settings, self.device = settings, device

    def load(self) -> None:
        _ = self._encoder, self._language_model, self.thresholds

    @property
    def names(self) -> dict[str, str]:
        """Thresholds that were calibrated on loading are spelt out."""
        encoder = self.settings.encoder
        if self._needs_calibration:
            text, word = self.thresholds
            encoder += f" (calibrated on loading: min_similarity {text}, min_word_similarity {word})"
        return {"encoder": encoder, "language_model": self.settings.language_model}

    def stays_close(self, original: Document, changes: Sequence[WordChange]) -> list[bool]:
        """The whole text stays within δ of the original (Eq. 3). The paper's code compares 15 words instead."""
        if self.settings.rules == "strict":
            return self._agree([(original.text, each.document.text) for each in changes], self.thresholds.text)
        if self._encoder is None:
            return [True] * len(changes)
        pairs = [
            (word_window(e.undone, e.position, _PAPER_WINDOW), word_window(e.document, e.position, _PAPER_WINDOW))
            for e in changes
        ]
        return [angular(cosine) >= _PAPER_MIN_ANGULAR for cosine in self._encoder.cosines(pairs)]

    def words_agree(self, pairs: Sequence[tuple[str, str]]) -> list[bool]:
        """Whether the bare words of each pair are close."""
        return self._agree(pairs, self.thresholds.word)

    def _agree(self, pairs: Sequence[tuple[str, str]], threshold: float) -> list[bool]:
        if self._encoder is None or threshold == -1:
            return [True] * len(pairs)
        return [cosine >= threshold for cosine in self._encoder.cosines(pairs)]

    def stays_fluent(self, original: Document, changes: Sequence[WordChange]) -> list[bool]:
        """Neither one swap nor all together raise the language model's loss too far above the original's."""
        if self.settings.rules == "paper" or self._language_model is None:
            return [True] * len(changes)
        changed = [changed_passages(original, each.document) for each in changes]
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

    @cached_property
    def thresholds(self) -> Thresholds:
        default = CALIBRATED.get(self.settings.encoder, Thresholds(-1, -1))
        if self._needs_calibration and self._encoder:
            default = calibrate(self._encoder)
        text, word = self.settings.min_similarity, self.settings.min_word_similarity
        return Thresholds(default.text if text is None else text, default.word if word is None else word)

    @property
    def _needs_calibration(self) -> bool:
        settings = self.settings
        is_open = None in (settings.min_similarity, settings.min_word_similarity)
        return is_open and settings.rules == "strict" and settings.encoder not in ("none", *CALIBRATED)

    @cached_property
    def _encoder(self) -> Encoder | None:
        return None if self.settings.encoder == "none" else _load_encoder(self.settings.encoder, self.device)

    @cached_property
    def _language_model(self) -> LanguageModel | None:
        name = self.settings.language_model
        return None if name == "none" else _load_language_model(name, self.device)
