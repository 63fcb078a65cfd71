"""Which words may change, and into what. That the prediction is kept is the goal function's own rule."""

from collections.abc import Sequence
from typing import Any

from textattack.constraints import Constraint, PreTransformationConstraint
from textattack.shared import AttackedText
from textattack.shared.validators import transformation_consists_of_word_swaps

from auditkit.attack.goal import ExplanationShift
from auditkit.attack.perturb.editor import Check, Editor, Step
from auditkit.attack.perturb.kept import is_kept
from auditkit.attack.perturb.words import is_stop_word
from auditkit.attack.texts import units_by_word


class OpenWords(PreTransformationConstraint):
    """While the budget of edits lasts, allows any word but a stop word, a barred word or one in `attack.keep_words`.

    It goes by span, so "joint-pain" is protected when "pain" is.
    """

    def __init__(self, goal: ExplanationShift) -> None:
        self.goal = goal

    def _get_modifiable_indices(self, text: AttackedText) -> set[int]:
        state, variant = self.goal.state, self.goal.variant(text)
        if len(variant.edits) >= state.budget:
            return set()
        barred = state.barred(variant)
        for at, unit in enumerate(variant.document.units):
            if is_kept(variant.document.text, state.settings.keep_words, unit.start, unit.end):
                barred.add(at)
        words = enumerate(zip(text.words, units_by_word(text), strict=True))
        return {index for index, (word, units) in words if barred.isdisjoint(units) and not is_stop_word(word)}


class NewWordsOnly(Constraint):
    """Refuses a substitute that is already in the text. It would merge two features, unless those are sentences."""

    def __init__(self, goal: ExplanationShift) -> None:
        super().__init__(compare_against_original=True)
        self.goal = goal

    def _check_constraint(self, text: AttackedText, _reference: AttackedText) -> bool:
        variant = self.goal.variant(text)
        if variant.sentences:
            return True
        changed = [variant.document.units[at] for at in variant.changed]
        new = [unit.text.casefold() for unit in changed if unit.is_word]
        return len(set(new)) == len(new) and set(new).isdisjoint(word.casefold() for word in variant.original.words)


class LanguageCheck(Constraint):
    """Applies one of the editor's checks: that the text keeps its grammar, stays fluent, or keeps its meaning."""

    def __init__(self, check: Check, editor: Editor, goal: ExplanationShift) -> None:
        super().__init__(compare_against_original=True)
        self.check, self.editor, self.goal = check, editor, goal

    def check_compatibility(self, transformation: Any) -> bool:
        """Parts of speech can be compared only where a word was swapped."""
        return self.check != "keeps_grammar" or bool(transformation_consists_of_word_swaps(transformation))

    def extra_repr_keys(self) -> list[str]:
        return ["check"]

    def passing(self, texts: Sequence[AttackedText], reference: AttackedText) -> list[AttackedText]:
        """Return the texts in which all edits of the last transformation pass the check."""
        owners, steps = [], []
        for text in texts:
            before = self.goal.variant(text.attack_attrs.get("previous_attacked_text", reference))
            after = self.goal.variant(text)
            for edit in after.edits:
                if edit not in before.edits and after.document.units:
                    owners.append(id(text))
                    steps.append(Step(after, edit))
        with self.goal.gate.spending_on("language"):
            allowed = self.editor.passes(self.check, steps)
        refused = {owner for owner, kept in zip(owners, allowed, strict=True) if not kept}
        return [text for text in texts if id(text) not in refused]

    def _check_constraint(self, text: AttackedText, reference: AttackedText) -> bool:
        return bool(self._check_constraint_many([text], reference))

    def _check_constraint_many(self, texts: Sequence[AttackedText], reference: AttackedText) -> list[AttackedText]:
        postponed = self.goal.state.postponed
        # The other checks run a network, so a search may put them off until it is about to keep a candidate.
        if postponed is None or self.check == "keeps_grammar":
            return self.passing(texts, reference)
        if self not in postponed:
            postponed.append(self)
        return list(texts)
