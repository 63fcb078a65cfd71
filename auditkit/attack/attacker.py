"""The one door to the attack: an explained document goes in, and what to record about its stability comes out."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from auditkit import reasons
from auditkit.attack.quotes import requote
from auditkit.attack.state import AttackState, Explained
from auditkit.attack.verify import verify
from auditkit.errors import Skip
from auditkit.explainers.base import Explainer
from auditkit.explainers.quotes import Quotation
from auditkit.models.gate import Gate
from auditkit.plugins import is_file_reference, load_reference
from auditkit.settings.audit import Settings

if TYPE_CHECKING:
    from auditkit.attack.perturb.editor import Editor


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
        self._searches = {}
        if settings.attack.traits.edits and explainers:
            # TextAttack takes seconds to import, so only an attack that edits pays for it.
            from auditkit.attack.goal import ExplanationShift
            from auditkit.attack.perturb import editor
            from auditkit.attack.recipe import assemble, customised, run

            if is_file_reference(settings.attack.method):
                custom = load_reference(settings.attack.method)
            shared = like.editor if like else None
            self.editor = shared or editor.Editor(settings.attack, settings.model.device, gate.model.classes).load()
            for name, explainer in explainers.items():
                recipe = assemble(ExplanationShift(gate, explainer, name, settings), self.editor)
                self._searches[name] = partial(run, recipe if custom is None else customised(recipe, custom))
        # The names of the networks and lists that decide which edits are harmless, by role.
        self.resources = self.editor.names if self.editor else {}

    def attack(self, name: str, explained: Explained) -> dict[str, Any]:
        """Return the record's fields about stability. `flags` are in addition to the explainer's own."""
        gate = explained.task.gate
        fields: dict[str, Any] = {"flags": []}
        if self.editor:
            language = fields["language"] = self.editor.language_of(explained.task.document)
            if self.editor.lacks_synonyms(language):
                fields["flags"] = [reasons.NO_SYNONYMS.filled(language=language)]
        try:
            if isinstance(explained.explanation, Quotation):
                return requote(explained.task, explained.explainer, explained.explanation, self.editor)
            state = AttackState(explained, self._settings)
            with gate.spending_on("attack"):
                found = self._searches[name](state) if self.editor else state.original
            with gate.spending_on("verify"):
                return fields | verify(state, found, self.editor)
        except Skip as reason:
            return fields | {"attack_reason": reasons.SKIPPED_IN_ATTACK.filled(reason=reason)}
