"""The one door to the attack: an explained document goes in, and what to record about its stability comes out."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from auditkit import reasons
from auditkit.attack.state import AttackState, Explained
from auditkit.attack.verify import noise_alone, verify
from auditkit.errors import Skip
from auditkit.explainers.base import Explainer
from auditkit.models.gate import Gate
from auditkit.plugins import is_file_reference, load_reference
from auditkit.settings.audit import Settings

if TYPE_CHECKING:
    from auditkit.attack.perturb.editor import Editor
    from auditkit.attack.recipe import Recipe


class Attacker:
    """`custom` is a user's function from the recipe to their own attack, unless the settings name a file with one."""

    def __init__(
        self,
        settings: Settings,
        gate: Gate,
        explainers: Mapping[str, Explainer],
        custom: Callable[..., Any] | None,
        like: "Attacker | None" = None,
    ) -> None:
        self._settings = settings.attack
        self.editor: Editor | None = None
        self._recipes: dict[str, Recipe] = {}
        if settings.attack.traits.edits and explainers:
            # TextAttack takes seconds to import, so only an attack that edits pays for it.
            from auditkit.attack import recipe

            if is_file_reference(settings.attack.method):
                custom = load_reference(settings.attack.method)
            self.editor = (like.editor if like else None) or recipe.load_editor(settings, gate)
            for name, explainer in explainers.items():
                self._recipes[name] = recipe.Recipe(gate, explainer, name, settings, self.editor, custom)

    @property
    def resources(self) -> dict[str, str]:
        """What decides which edits are harmless, by role."""
        return self.editor.names if self.editor else {}

    def attack(self, name: str, explained: Explained) -> dict[str, Any]:
        """The record's fields about stability. `flags` are in addition to the explainer's own."""
        fields: dict[str, Any] = {"flags": []}
        if self.editor:
            language = fields["language"] = self.editor.language_of(explained.task.document)
            if self.editor.lacks_synonyms(language):
                fields["flags"] = [reasons.NO_SYNONYMS.filled(language=language)]
        try:
            return fields | self._measure(name, AttackState(explained, self._settings))
        except Skip as reason:
            return fields | {"attack_reason": reasons.SKIPPED_IN_ATTACK.filled(reason=reason)}

    def _measure(self, name: str, state: AttackState) -> dict[str, Any]:
        with state.task.gate.spending_on("attack"):
            found = self._recipes[name].search(state) if self._settings.traits.edits else state.original
        with state.task.gate.spending_on("verify"):
            untested = _why_untested(state)
            if untested:
                return {"attack_reason": untested, **noise_alone(state)}
            attack = verify(state, found, self.editor.checks if self.editor else None)
            return {"attack": attack, "floor_rbo": attack.floor_rbo}


def _why_untested(state: AttackState) -> str | None:
    if state.settings.traits.edits and not state.tried:
        return reasons.NOTHING_TO_TRY
    all_skipped = state.evaluations and not any(state.evaluations.values())
    return reasons.EDITS_SKIPPED if all_skipped else None
