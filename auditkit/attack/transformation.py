"""Synonym swaps, made by character span."""

from collections.abc import Iterable

from textattack.shared import AttackedText
from textattack.transformations import WordSwap

from auditkit.attack.perturb.language import Language
from auditkit.attack.texts import document_of, successor, units_by_word


class SynonymSwap(WordSwap):
    """TextAttack's own replacement finds words by searching, and can hit the separator between a pair's fields."""

    def __init__(self, language: Language) -> None:
        super().__init__()
        self.language = language

    def _get_transformations(self, current_text: AttackedText, indices_to_modify: Iterable[int]) -> list[AttackedText]:
        document, units = document_of(current_text), units_by_word(current_text)
        swapped = [
            successor(current_text, document.replace(position, substitute), {index})
            for index in sorted(indices_to_modify)
            for position in units[index]
            for substitute in self.language.substitutes(document, position)
        ]
        return [text for text in swapped if text.num_words == current_text.num_words]
