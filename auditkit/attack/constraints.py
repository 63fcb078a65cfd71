"""Which words may change, and into what. That the prediction is kept is the goal function's own rule."""

from collections.abc import Sequence
from typing import Any

from textattack.constraints import Constraint, PreTransformationConstraint
from textattack.shared import AttackedText
from textattack.shared.validators import transformation_consists_of_word_swaps

from auditkit.attack.goal import ExplanationShift
from auditkit.attack.perturb.editor import Check, Editor
from auditkit.attack.perturb.kept import is_kept
from auditkit.attack.perturb.kinds import Step
from auditkit.attack.perturb.words import is_stop_word
from auditkit.attack.texts import words_clear_of


class WordRule(PreTransformationConstraint):
    """One of the recipe's rules on which of TextAttack's words may be replaced."""

    def __init__(self, goal: ExplanationShift) -> None:
        self.goal = goal


class KeepStopWords(WordRule):
    """Unlike TextAttack's, it ignores case and needs no NLTK data."""

    def _get_modifiable_indices(self, text: AttackedText) -> set[int]:
        return {index for index, word in enumerate(text.words) if not is_stop_word(word)}


class KeepTopK(WordRule):
    """By span, so "joint-pain" is protected when "pain" is."""

    def _get_modifiable_indices(self, text: AttackedText) -> set[int]:
        return words_clear_of(text, self.goal.state.protected(self.goal.variant(text)))


class KeepUsersWords(WordRule):
    """Holds a user's own transformation to `attack.keep_words` too."""

    def _get_modifiable_indices(self, text: AttackedText) -> set[int]:
        document, phrases = self.goal.variant(text).document, self.goal.settings.attack.keep_words
        kept = [at for at, unit in enumerate(document.units) if is_kept(document.text, phrases, unit.start, unit.end)]
        return words_clear_of(text, kept)


class KeepRepeatedWords(WordRule):
    def _get_modifiable_indices(self, text: AttackedText) -> set[int]:
        return words_clear_of(text, self.goal.state.repeated(self.goal.variant(text)))


class EditBudget(WordRule):
    def _get_modifiable_indices(self, text: AttackedText) -> set[int]:
        return set(range(text.num_words)) if len(self.goal.variant(text).edits) < self.goal.state.budget else set()


class NewWordsOnly(Constraint):
    """A substitute that is already in the text would merge two features, unless those are sentences."""

    def __init__(self, goal: ExplanationShift) -> None:
        super().__init__(compare_against_original=True)
        self.goal = goal

    def _check_constraint(self, text: AttackedText, _reference: AttackedText) -> bool:
        variant = self.goal.variant(text)
        if variant.sentences:
            return True
        new = [unit.text.casefold() for unit in (variant.document.units[at] for at in variant.changed) if unit.is_word]
        return len(set(new)) == len(new) and set(new).isdisjoint(word.casefold() for word in variant.original.words)


class _LanguageRule(Constraint):
    check: Check
    # It runs a network, so a search may put it off until it is about to keep a candidate.
    costly = True

    def __init__(self, editor: Editor, goal: ExplanationShift) -> None:
        super().__init__(compare_against_original=True)
        self.editor, self.goal = editor, goal

    def _check_constraint(self, text: AttackedText, reference: AttackedText) -> bool:
        return bool(self._check_constraint_many([text], reference))

    def _check_constraint_many(self, texts: Sequence[AttackedText], reference: AttackedText) -> list[AttackedText]:
        if self.costly and self.goal.postponed is not None:
            self.goal.postponed.append(self)
            return list(texts)
        owned = [(text, step) for text in texts for step in self._steps(text, reference)]
        with self.goal.gate.spending_on("language"):
            allowed = self.editor.passes(self.check, [step for _, step in owned])
        refused = {id(text) for (text, _), kept in zip(owned, allowed, strict=True) if not kept}
        return [text for text in texts if id(text) not in refused]

    def _steps(self, text: AttackedText, reference: AttackedText) -> list[Step]:
        """The edits that the last transformation made."""
        before = self.goal.variant(text.attack_attrs.get("previous_attacked_text", reference))
        after = self.goal.variant(text)
        return [Step(after, edit) for edit in after.edits if edit not in before.edits and after.document.units]


class PartOfSpeech(_LanguageRule):
    check, costly = "keeps_grammar", False

    def check_compatibility(self, transformation: Any) -> bool:
        return bool(transformation_consists_of_word_swaps(transformation))


class SentenceSimilarity(_LanguageRule):
    check = "keeps_meaning"


class Perplexity(_LanguageRule):
    check = "stays_fluent"
