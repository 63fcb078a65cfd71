"""The harmless edits as a TextAttack transformation. They are made by character span."""

from collections.abc import Iterable, Sequence
from typing import Any

from textattack.constraints.pre_transformation import RepeatModification
from textattack.shared import AttackedText
from textattack.transformations import WordSwap

from auditkit.attack.constraints import WordRule
from auditkit.attack.goal import ExplanationShift
from auditkit.attack.perturb.editor import Editor
from auditkit.attack.perturb.kinds import unit_of
from auditkit.attack.perturb.synonyms import SYNONYMS
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.texts import nearest_words, successor, units_by_word


class HarmlessEdits(WordSwap):
    """TextAttack's own replacement finds words by searching, and can hit the separator between a pair's fields."""

    def __init__(self, editor: Editor, goal: ExplanationShift) -> None:
        super().__init__()
        self.editor, self.goal = editor, goal

    def __call__(
        self,
        current_text: AttackedText,
        pre_transformation_constraints: Sequence[Any] = (),
        indices_to_modify: Iterable[int] | None = None,
        shifted_idxs: bool = False,
        return_indices: bool = False,
    ) -> Any:
        """An edit of form may touch stop words and punctuation, so the recipe's rules for words judge it by span.

        A user's own rules see it as an edit of its nearest word.
        """
        wanted = None if indices_to_modify is None else set(indices_to_modify)
        rules = pre_transformation_constraints
        users = [rule for rule in rules if not isinstance(rule, WordRule | RepeatModification)]
        words = super().__call__(current_text, rules, wanted, shifted_idxs, return_indices)
        spans = self._edits_of_form(current_text, super().__call__(current_text, users, wanted, shifted_idxs, True))
        if return_indices:
            return words | {word for word, _ in spans}
        texts = {text.text: text for text in [*words, *(self._text(current_text, each) for _, each in spans)]}
        # TextAttack sorts the texts, and a search may want the most confident substitute first.
        for number, text in enumerate(texts.values()):
            text.attack_attrs["preference"] = number
        return list(texts.values())

    def _get_transformations(self, current_text: AttackedText, indices_to_modify: Iterable[int]) -> list[AttackedText]:
        current, units = self.goal.variant(current_text), units_by_word(current_text)
        positions = [at for word in sorted(indices_to_modify) for place in units[word] for at in current.sources[place]]
        state = self.goal.state
        with self.goal.gate.spending_on("language"):
            offered = self.editor.replacements(
                current, positions, state.kinds, state.words_to_replace, self.goal.settings.seed
            )
        texts = []
        for edit in offered:
            variant = current.plus(edit)
            text = self._text(current_text, variant) if variant else None
            if text is not None and (edit.kind != SYNONYMS or text.num_words == current_text.num_words):
                texts.append(text)
        return texts

    def _edits_of_form(self, text: AttackedText, words: set[int]) -> list[tuple[int, Variant]]:
        current, state = self.goal.variant(text), self.goal.state
        nearest = nearest_words(text)
        allowed = {at: word for place, word in enumerate(nearest) if word in words for at in current.sources[place]}
        with self.goal.gate.spending_on("language"):
            offered = self.editor.edits_of_form(current, [at for at in allowed if at not in state.closed])
        found = []
        for edit in offered:
            variant = current.plus(edit)
            if variant and state.allows(current, variant):
                found.append((allowed[unit_of(current.original, edit)], variant))
        return found

    def _text(self, current_text: AttackedText, variant: Variant) -> AttackedText:
        self.goal.state.remember(variant)
        text = successor(current_text, self.goal.variant(current_text), variant)
        text.attack_attrs["last_transformation"] = self
        return text
