"""Synonym swaps, made by character span."""

from collections.abc import Iterable

from textattack.shared import AttackedText
from textattack.transformations import WordSwap

from auditkit.attack.goal import ExplanationShift
from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.language import Language
from auditkit.attack.texts import successor, units_by_word


class SynonymSwap(WordSwap):
    """TextAttack's own replacement finds words by searching, and can hit the separator between a pair's fields."""

    def __init__(self, language: Language, goal: ExplanationShift) -> None:
        super().__init__()
        self.language, self.goal = language, goal

    def _get_transformations(self, current_text: AttackedText, indices_to_modify: Iterable[int]) -> list[AttackedText]:
        current, units, texts = self.goal.variant(current_text), units_by_word(current_text), []
        for position in (position for index in sorted(indices_to_modify) for position in units[index]):
            for word, start, end in (current.original.units[source] for source in current.sources[position]):
                for substitute in self.language.substitutes(current.document, position):
                    if variant := current.plus(Edit(start, end, word, substitute, "synonyms")):
                        self.goal.state.remember(variant)
                        texts.append(successor(current_text, current, variant))
        return [text for text in texts if text.num_words == current_text.num_words]
