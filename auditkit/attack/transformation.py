"""The harmless edits as a TextAttack transformation. They are made by character span."""

from collections.abc import Iterable, Sequence
from typing import Any

from textattack.constraints.pre_transformation import RepeatModification
from textattack.shared import AttackedText
from textattack.transformations import WordSwap

from auditkit.attack.constraints import OpenWords
from auditkit.attack.goal import ExplanationShift
from auditkit.attack.perturb.edit import SYNONYMS, unit_of
from auditkit.attack.perturb.editor import Editor
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.texts import nearest_words, units_by_word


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
        """Return the text's copies with one more edit, or with `return_indices` the words that may be edited.

        An edit of form may touch stop words and punctuation, so the recipe's own rules on words do not apply to it. A
        user's rules see it as an edit of its nearest word.
        """
        wanted = None if indices_to_modify is None else set(indices_to_modify)
        rules = pre_transformation_constraints
        users = [rule for rule in rules if not isinstance(rule, OpenWords | RepeatModification)]
        words = super().__call__(current_text, rules, wanted, shifted_idxs, return_indices)
        spans = self._edits_of_form(current_text, super().__call__(current_text, users, wanted, shifted_idxs, True))
        if return_indices:
            return words | {word for word, _ in spans}
        of_form = [self.goal.successor(current_text, variant, self) for _, variant in spans]
        texts = {text.text: text for text in [*words, *of_form]}
        # TextAttack sorts the texts, and a search may want the most confident substitute first.
        for number, text in enumerate(texts.values()):
            text.attack_attrs["preference"] = number
        return list(texts.values())

    def _get_transformations(self, current_text: AttackedText, indices_to_modify: Iterable[int]) -> list[AttackedText]:
        """Return the copies in which one of these words gives way to a synonym or a typo."""
        goal, state, seed = self.goal, self.goal.state, self.goal.settings.seed
        current, units = goal.variant(current_text), units_by_word(current_text)
        positions = [at for word in sorted(indices_to_modify) for place in units[word] for at in current.sources[place]]
        with goal.gate.spending_on("language"):
            edits = self.editor.replacements(current, positions, state.kinds, state.words_to_replace, seed)
        texts = []
        for variant in filter(None, map(current.plus, edits)):
            text = goal.successor(current_text, variant, self)
            if variant.edits[-1].kind != SYNONYMS or text.num_words == current_text.num_words:
                texts.append(text)
        return texts

    def _edits_of_form(self, text: AttackedText, words: set[int]) -> list[tuple[int, Variant]]:
        """Return each edit of form at these words that the budget allows and that touches no barred word.

        It comes as its word and the edited copy.
        """
        current, state = self.goal.variant(text), self.goal.state
        nearest = nearest_words(text)
        allowed = {at: word for place, word in enumerate(nearest) if word in words for at in current.sources[place]}
        with self.goal.gate.spending_on("language"):
            edits = self.editor.edits_of_form(current, [at for at in allowed if at not in state.closed])
        barred = state.barred_in_original.difference(current.touched)
        found = []
        for variant in filter(None, map(current.plus, edits)):
            if len(variant.edits) <= state.budget and barred.isdisjoint(variant.touched):
                found.append((allowed[unit_of(current.original, variant.edits[-1])], variant))
        return found
