"""XAIFooler, from Burger, Chen and Le (2023), "Are Your Explanations Reliable?"."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from textattack import Attack
from textattack.attack_recipes import AttackRecipe
from textattack.constraints.pre_transformation import RepeatModification

from auditkit.attack.constraints import LanguageCheck, NewWordsOnly, OpenWords
from auditkit.attack.goal import REJECTED, ExplanationShift
from auditkit.attack.perturb.editor import CHECKS, Editor
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.search import InGroups, WordByWord
from auditkit.attack.state import AttackState
from auditkit.attack.texts import attacked_text
from auditkit.attack.transformation import HarmlessEdits
from auditkit.errors import InputError, refusing
from auditkit.explainers.generators import seeded_globals
from auditkit.explainers.registry import explainer_for, name_of
from auditkit.models.gate import Gate
from auditkit.models.loading import load_model, wraps_network
from auditkit.models.wrappers import AsProbabilities
from auditkit.seeds import derive_seed
from auditkit.settings.resolve import merge, resolve


class XAIFooler(AttackRecipe):
    """Edits unimportant words until the explanation is another one, while the prediction stays."""

    @staticmethod
    def build(
        model_wrapper: Any,
        explainer: Any = "lime",
        *,
        settings: Mapping[str, Any] | None = None,
        transformation: Any = None,
        constraints: Sequence[Any] = (),
        pairs: bool = False,
    ) -> Attack:
        """The attack on one explainer, given by name or as an object.

        `settings` takes an audit's keys, such as `{"lime.samples": 2000, "attack.method": "greedy"}`.
        `transformation` takes the place of the harmless edits, and `constraints` are added to the recipe's.
        `pairs` says that the model takes only pairs of texts.
        """
        resolved = resolve(merge({"preset": "standard"}, settings or {}))
        if not resolved.attack.traits.edits:
            raise InputError(f"attack.method = {resolved.attack.method} edits nothing, so it has no recipe.")
        if resolved.attack.traits.custom:
            raise InputError(f"{resolved.attack.method} is for audits. Here, call it on the attack that this returns.")
        given = model_wrapper if wraps_network(model_wrapper) else AsProbabilities(model_wrapper)
        gate = Gate(load_model(resolved.model, given, pairs=pairs), resolved.model.cache_megabytes)
        name = name_of(explainer)
        goal = ExplanationShift(gate, explainer_for(gate, explainer, name, resolved), name, resolved)
        editor = Editor(resolved.attack, resolved.model.device, gate.model.classes)
        return assemble(goal, editor.load(), transformation, constraints)


def assemble(goal: ExplanationShift, editor: Editor, transformation: Any = None, extra: Sequence[Any] = ()) -> Attack:
    """Return the recipe, with a user's transformation and constraints if given."""
    settings = goal.settings.attack
    # Never a stop word or a top word, few words in all, and each only once.
    constraints = [OpenWords(goal), RepeatModification()]
    if settings.rankings != "paper":
        # So that a substitute can stand for exactly the word that it replaced.
        constraints.append(NewWordsOnly(goal))
    # The text keeps its grammar, its fluency and its meaning.
    constraints += [LanguageCheck(check, editor, goal) for check in CHECKS]
    search = InGroups() if settings.traits.search == "grouped" else WordByWord()
    return Attack(goal, [*constraints, *extra], transformation or HarmlessEdits(editor, goal), search)


def customised(recipe: Attack, custom: Callable[[Attack], Attack]) -> Attack:
    """Return what a user's function makes of the recipe. It must keep the goal function."""
    goal = recipe.goal_function
    method = goal.settings.attack.method
    with refusing(f"The attack {method} failed"):
        attack = custom(recipe)
    if getattr(attack, "goal_function", None) is not goal:
        raise InputError(
            f"{method} must take the recipe and return a textattack.Attack with the recipe's own goal function."
        )
    return attack


def run(attack: Attack, state: AttackState) -> Variant:
    """Attack a document that an audit has explained. Return the most damaging copy found, or else the original."""
    goal = attack.goal_function
    goal.given = state
    seed = derive_seed(state.task.seed, "attack")
    try:
        # TextAttack's own transformations and searches draw from the global generators.
        with seeded_globals(seed), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            result = attack.attack(attacked_text(state.task.document), state.task.target).perturbed_result
    finally:
        attack.clear_cache()
    return goal.variant(result.attacked_text) if result.score > REJECTED else state.original
