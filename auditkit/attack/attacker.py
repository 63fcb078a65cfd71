"""The one door to the attack: an explained document goes in, and what to record about its stability comes out."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from auditkit import reasons
from auditkit.attack.cost import Passes, expected_passes
from auditkit.attack.state import AttackState, Explained
from auditkit.attack.verify import verify
from auditkit.document import Document
from auditkit.errors import Skip
from auditkit.explainers.base import Explainer
from auditkit.models.gate import Gate
from auditkit.plugins import is_file_reference, load_reference
from auditkit.settings.audit import Settings

if TYPE_CHECKING:
    from auditkit.attack.perturb.language import Language
    from auditkit.attack.recipe import Recipe


class Attacker:
    """`custom` is a user's function from the recipe to their own attack, unless the settings name a file with one."""

    def __init__(
        self, settings: Settings, gate: Gate, explainers: Mapping[str, Explainer], custom: Callable[..., Any] | None
    ) -> None:
        self._settings = settings.attack
        self._language: Language | None = None
        self._recipes: dict[str, Recipe] = {}
        if settings.attack.traits.edits and explainers:
            # TextAttack takes seconds to import, so only an attack that edits pays for it.
            from auditkit.attack import recipe

            if is_file_reference(settings.attack.method):
                custom = load_reference(settings.attack.method)
            self._language = recipe.load_language(settings)
            for name, explainer in explainers.items():
                self._recipes[name] = recipe.Recipe(gate, explainer, name, settings, self._language, custom)

    @property
    def resources(self) -> dict[str, str]:
        """What decides which edits are harmless, by role."""
        return self._language.names if self._language else {}

    def attack(self, name: str, explained: Explained) -> dict[str, Any]:
        """The record's fields about stability."""
        state, gate = AttackState(explained, self._settings), explained.task.gate
        try:
            with gate.spending_on("attack"):
                found = self._recipes[name].search(state) if self._settings.traits.edits else state.original
            if self._settings.traits.edits and not state.tried:
                return {"attack_reason": reasons.NOTHING_TO_TRY}
            if state.refused and not state.explained:
                return {"attack_reason": reasons.EDITS_SKIPPED}
            with gate.spending_on("verify"):
                return {"attack": verify(state, found, self._language)}
        except Skip as reason:
            return {"attack_reason": reasons.SKIPPED_IN_ATTACK.filled(reason=reason)}

    def expected_passes(self, document: Document, explanation: float) -> Passes:
        """For `--estimate`, given the passes of one explanation."""
        language, size = self._language, len(document)
        offered = [len(language.substitutes(document, position)) for position in range(size)] if language else []
        return expected_passes(self._settings, offered, size, explanation)
