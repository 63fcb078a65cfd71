"""XAIFooler's two checks on a synonym: a sentence encoder's similarity, and perplexity."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from auditkit.attack.perturb.edit import CUSTOM, SYNONYMS, Edit
from auditkit.attack.perturb.encoders import Encoder
from auditkit.attack.perturb.fluency import LanguageModel, changed_passages
from auditkit.attack.perturb.kept import ClassNames
from auditkit.attack.perturb.networks import load
from auditkit.attack.perturb.variant import Variant
from auditkit.document import Document
from auditkit.settings.language import LanguageSettings

_PAPER_WINDOW = 15
# The paper asks for an angular similarity of 0.840845.
_PAPER_MIN_COSINE = math.cos(math.pi * (1 - 0.840845))
# What `Encoder.calibrate` gives for these encoders.
CALIBRATED = {"sentence-transformers/distiluse-base-multilingual-cased-v1": (0.88, 0.87)}


class Step(NamedTuple):
    """An edited copy of a text, and the edit that was made last in it."""

    variant: Variant
    edit: Edit

    def judged(self) -> Variant:
        """The copy that the checks read. It lacks typos and edits of form, which would count against a synonym."""
        variant = self.variant
        synonyms = [each for each in variant.edits if each.kind == SYNONYMS]
        if len(synonyms) == len(variant.edits) or any(each.kind == CUSTOM for each in variant.edits):
            return variant
        return Variant.unedited(variant.original).with_all(synonyms) or variant

    def sides(self) -> tuple[Document, Document, int]:
        """That copy's text before and after the edit, and the position of the edited word in both."""
        variant, edit = self.judged(), self.edit
        after, replaced = variant.document, set(variant.original.positions_in(edit.start, edit.end))
        for position in variant.changed:
            if replaced.intersection(variant.sources[position]):
                return after.replace(position, edit.original), after, position
        # An insertion or a deletion replaces no word. One that stands for itself leaves only the whole text to judge.
        return after, after, after.words.index(max(after.words, key=len))


class TextChecks:
    """The checks that every source of synonyms starts from. A network loads on first use.

    Each check takes steps on one original, and gives back those that pass. A source adds rules of its own, and a
    method `offers` that gives the substitutes for some units of the original, with each word's best first.
    """

    def __init__(
        self, settings: LanguageSettings, device: str, classes: Sequence[str] = (), language: str = "en"
    ) -> None:
        self.settings, self.device, self.language = settings, device, language
        self.classes = ClassNames(classes, language)
        is_open = None in (settings.min_similarity, settings.min_word_similarity)
        self.calibrates = is_open and settings.rules == "strict" and settings.encoder not in ("none", *CALIBRATED)

    def keeps_grammar(self, steps: Sequence[Step]) -> Sequence[Step]:
        return steps

    def keeps_meaning(self, steps: Sequence[Step]) -> Sequence[Step]:
        """The whole text stays within δ of the original (Eq. 3). The paper's code compares 15 words instead."""
        if self.settings.rules == "strict":
            pairs = {step: (step.variant.original.text, step.judged().document.text) for step in steps}
            return self._agree(pairs, self.thresholds[0])
        return self._agree({step: paper_windows(*step.sides()) for step in steps}, _PAPER_MIN_COSINE)

    def words_agree(self, pairs: dict[Step, tuple[str, str]]) -> list[Step]:
        """The two bare words that are given for the step are close."""
        return self._agree(pairs, self.thresholds[1])

    def _agree(self, pairs: dict[Step, tuple[str, str]], threshold: float) -> list[Step]:
        if self.encoder is None or threshold == -1:
            return list(pairs)
        cosines = zip(pairs, self.encoder.cosines(list(pairs.values())), strict=True)
        return [step for step, cosine in cosines if cosine >= threshold]

    def stays_fluent(self, steps: Sequence[Step]) -> list[Step]:
        """Neither one swap nor all together raise the English model's loss too far above the original's."""
        if self.settings.rules == "paper" or self.language != "en" or self.language_model is None:
            return list(steps)
        original = steps[0].variant.original
        changed = [changed_passages(step.judged()) for step in steps]
        rises = self.language_model.loss_rises(list(chain(*changed)))
        allowance = math.log(self.settings.max_perplexity_ratio) * len(self.language_model.ids(original.text))
        return [
            step
            for step, passages in zip(steps, changed, strict=True)
            if all(rises[passage] <= self.settings.max_loss_rise * passage.changes for passage in passages)
            and sum(rises[passage] for passage in passages) <= allowance
        ]

    @cached_property
    def thresholds(self) -> tuple[float, float]:
        """The lowest cosine for two texts, and for two words."""
        text, word = CALIBRATED.get(self.settings.encoder, (-1, -1))
        if self.calibrates and self.encoder:
            text, word = self.encoder.calibrate()
        given_text, given_word = self.settings.min_similarity, self.settings.min_word_similarity
        text = text if given_text is None else given_text
        return text, word if given_word is None else given_word

    @cached_property
    def encoder(self) -> Encoder | None:
        name = self.settings.encoder
        return None if name == "none" else load(Encoder, name, self.device, "encoder")

    @cached_property
    def language_model(self) -> LanguageModel | None:
        name = self.settings.language_model
        return None if name == "none" else load(LanguageModel, name, self.device, "language_model")


def paper_windows(before: Document, after: Document, position: int, size: int = _PAPER_WINDOW) -> tuple[str, str]:
    """From each text, `size` words that are centred on the position, or shifted where the text ends."""
    words = [i for i, unit in enumerate(after.units) if unit.is_word or i == position]
    first = max(0, min(words.index(position) - size // 2, len(words) - size))
    chosen = words[first : first + size]
    old, new = (side.text[side.units[chosen[0]].start : side.units[chosen[-1]].end] for side in (before, after))
    return old, new
