"""Which words may change, and into what. That the prediction is kept is the goal function's own rule."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from textattack.constraints import Constraint, PreTransformationConstraint
from textattack.shared import AttackedText
from textattack.shared.validators import transformation_consists_of_word_swaps

from auditkit.attack.goal import ExplanationShift
from auditkit.attack.perturb.language import Language
from auditkit.attack.perturb.passages import WordChange
from auditkit.attack.texts import document_of, words_clear_of
from auditkit.attack.variant import Variant
from auditkit.document import Document


class KeepStopWords(PreTransformationConstraint):
    """Unlike TextAttack's, it ignores case and needs no NLTK data."""

    def __init__(self, language: Language) -> None:
        self.language = language

    def _get_modifiable_indices(self, text: AttackedText) -> set[int]:
        return {index for index, word in enumerate(text.words) if not self.language.is_stop_word(word)}


class _StateRule(PreTransformationConstraint):
    def __init__(self, goal: ExplanationShift) -> None:
        self.goal = goal


class KeepTopK(_StateRule):
    """By span, so "joint-pain" is protected when "pain" is."""

    def _get_modifiable_indices(self, text: AttackedText) -> set[int]:
        return words_clear_of(text, self.goal.state.protected(self.goal.variant(text)))


class KeepRepeatedWords(_StateRule):
    def _get_modifiable_indices(self, text: AttackedText) -> set[int]:
        return words_clear_of(text, self.goal.state.repeated(self.goal.variant(text)))


class SwapBudget(_StateRule):
    def _get_modifiable_indices(self, text: AttackedText) -> set[int]:
        return set(range(text.num_words)) if len(self.goal.variant(text).edits) < self.goal.state.budget else set()


class NewWordsOnly(Constraint):
    """A substitute that is already in the text would merge two features."""

    def __init__(self, goal: ExplanationShift) -> None:
        super().__init__(compare_against_original=True)
        self.goal = goal

    def _check_constraint(self, text: AttackedText, reference: AttackedText) -> bool:
        original, variant = document_of(reference), self.goal.variant(text)
        new = [variant.document.units[position].text.casefold() for position in variant.changed]
        return len(set(new)) == len(new) and set(new).isdisjoint(word.casefold() for word in original.words)


class _LanguageRule(Constraint):
    def __init__(self, language: Language, goal: ExplanationShift) -> None:
        super().__init__(compare_against_original=True)
        self.language, self.goal = language, goal

    @abstractmethod
    def _allows(self, original: Document, edits: Sequence[WordChange]) -> list[bool]: ...

    def _check_constraint(self, text: AttackedText, reference: AttackedText) -> bool:
        return bool(self._check_constraint_many([text], reference))

    def _check_constraint_many(self, texts: Sequence[AttackedText], reference: AttackedText) -> list[AttackedText]:
        owned = [(text, edit) for text in texts for edit in _edits(text, reference)]
        with self.goal.gate.spending_on("language"):
            allowed = self._allows(document_of(reference), [edit for _, edit in owned])
        refused = {id(text) for (text, _), kept in zip(owned, allowed, strict=True) if not kept}
        return [text for text in texts if id(text) not in refused]


class PartOfSpeech(_LanguageRule):
    def _allows(self, original: Document, edits: Sequence[WordChange]) -> list[bool]:
        return self.language.keeps_grammar(original, edits)

    def check_compatibility(self, transformation: Any) -> bool:
        return bool(transformation_consists_of_word_swaps(transformation))


class SentenceSimilarity(_LanguageRule):
    def _allows(self, original: Document, edits: Sequence[WordChange]) -> list[bool]:
        return self.language.keeps_meaning(original, edits)


class Perplexity(_LanguageRule):
    def _allows(self, original: Document, edits: Sequence[WordChange]) -> list[bool]:
        return self.language.stays_fluent(original, edits)


def _edits(text: AttackedText, reference: AttackedText) -> list[WordChange]:
    """What the last transformation replaced. An insertion or a deletion is judged on the whole text alone."""
    before, after = document_of(text.attack_attrs.get("previous_attacked_text", reference)), document_of(text)
    step = Variant.between(before, after)
    edits = [WordChange(after, at, before.units[source].text) for at in step.changed for source in step.sources[at]]
    return edits or [WordChange(after, at, unit.text) for at, unit in enumerate(after.units) if at == _longest(after)]


def _longest(document: Document) -> int:
    return max(range(len(document)), key=lambda position: len(document.units[position].text))
