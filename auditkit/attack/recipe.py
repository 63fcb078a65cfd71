"""XAIFooler, from Burger, Chen and Le (2023), "Are Your Explanations Reliable?"."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from textattack import Attack
from textattack.attack_recipes import AttackRecipe
from textattack.constraints.pre_transformation import RepeatModification

from auditkit.attack import constraints as rules
from auditkit.attack.goal import REJECTED, ExplanationShift
from auditkit.attack.perturb.editor import Editor
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.search.base import Search
from auditkit.attack.search.greedy import WordByWord
from auditkit.attack.search.grouped import InGroups
from auditkit.attack.state import AttackState
from auditkit.attack.texts import attacked_text
from auditkit.attack.transformation import HarmlessEdits
from auditkit.errors import InputError, describe
from auditkit.explainers.base import Explainer
from auditkit.explainers.registry import as_explainer, check_support, make_explainer, name_of
from auditkit.models.gate import Gate
from auditkit.models.loading import load_model, wraps_network
from auditkit.models.wrappers import AsProbabilities
from auditkit.seeds import derive_seed
from auditkit.settings.audit import Settings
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
        gate = Gate(
            load_model(resolved.model, given, pairs=pairs), resolved.model.cache_megabytes, resolved.model.max_inputs
        )
        name = name_of(explainer)
        made = make_explainer(name, resolved) if isinstance(explainer, str) else as_explainer(explainer, name)
        check_support(name, made, gate)
        goal = ExplanationShift(gate, made, name, resolved)
        return assemble(goal, load_editor(resolved, gate), transformation, constraints)


class Recipe:
    """The same attack as an audit runs it. `custom` turns it into a user's own, which keeps its goal function."""

    def __init__(
        self,
        gate: Gate,
        explainer: Explainer,
        name: str,
        settings: Settings,
        editor: Editor,
        custom: Callable[[Attack], Attack] | None = None,
    ) -> None:
        self._goal = ExplanationShift(gate, explainer, name, settings)
        self._attack = assemble(self._goal, editor)
        if custom is not None:
            try:
                self._attack = custom(self._attack)
            except Exception as error:
                raise InputError(f"The attack {settings.attack.method} failed: {describe(error)}") from error
            if getattr(self._attack, "goal_function", None) is not self._goal:
                raise InputError(
                    f"{settings.attack.method} must take the recipe and return a textattack.Attack with the "
                    "recipe's own goal function."
                )

    def search(self, state: AttackState) -> Variant:
        """The most damaging copy found; the original if there is none."""
        self._goal.start_from(state)
        try:
            with _seeded_globals(derive_seed(state.task.seed, "attack")):
                result = self._attack.attack(attacked_text(state.task.document), state.task.target).perturbed_result
        finally:
            self._attack.clear_cache()
        return self._goal.variant(result.attacked_text) if result.score > REJECTED else state.original


def load_editor(settings: Settings, gate: Gate) -> Editor:
    editor = Editor(settings.attack, settings.model.device, gate.model.classes)
    editor.load()
    return editor


def assemble(goal: ExplanationShift, editor: Editor, transformation: Any = None, extra: Sequence[Any] = ()) -> Attack:
    settings = goal.settings.attack
    # Never a stop word or a top word, each word once, and few in all.
    constraints = [rules.KeepStopWords(goal), rules.KeepTopK(goal), RepeatModification(), rules.EditBudget(goal)]
    if settings.keep_words:
        constraints.append(rules.KeepUsersWords(goal))
    if settings.rankings != "paper":
        # So that a substitute can stand for exactly the word that it replaced.
        constraints += [rules.KeepRepeatedWords(goal), rules.NewWordsOnly(goal)]
    # The text keeps its grammar, its meaning and its fluency; the cheapest test comes first.
    constraints += [rule(editor, goal) for rule in (rules.PartOfSpeech, rules.Perplexity, rules.SentenceSimilarity)]
    searches: dict[str | None, Search] = {
        "grouped": InGroups(),
        "greedy": WordByWord(settings.order == "random", settings.choice == "random"),
        "random": WordByWord(random_order=True, random_choice=True),
    }
    search = searches[settings.traits.search]
    return Attack(goal, [*constraints, *extra], transformation or HarmlessEdits(editor, goal), search)


@contextmanager
def _seeded_globals(seed: int) -> Iterator[None]:
    """TextAttack's own transformations and searches draw from the global generators, which are handed back as found."""
    states = random.getstate(), np.random.get_state(), torch.get_rng_state()
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        torch.set_rng_state(states[2])
