"""The recipe, as an audit runs it."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from textattack import Attack

from auditkit.attack.goal import REJECTED, ExplanationShift
from auditkit.attack.perturb.language import Language
from auditkit.attack.recipe import assemble
from auditkit.attack.target import Contest
from auditkit.attack.texts import attacked_text, document_of
from auditkit.document import Document
from auditkit.errors import InputError, describe
from auditkit.seeds import derive_seed

# From the recipe to a user's own attack, which keeps the recipe's goal function.
Customise = Callable[[Attack], Attack]


class Attacker:
    def __init__(self, goal: ExplanationShift, language: Language, customise: Customise | None = None) -> None:
        self._attack = assemble(goal, language)
        if customise is not None:
            try:
                self._attack = customise(self._attack)
            except Exception as error:
                raise InputError(f"The attack {goal.settings.attack.method} failed: {describe(error)}") from error
            if getattr(self._attack, "goal_function", None) is not goal:
                raise InputError(
                    f"{goal.settings.attack.method} must take the recipe and return a textattack.Attack with the "
                    "recipe's own goal function."
                )

    def perturb(self, contest: Contest) -> Document:
        """The most damaging copy found; the original if there is none."""
        text = attacked_text(contest.original)
        text.attack_attrs["contest"] = contest
        try:
            with _seeded_globals(derive_seed(contest.task.seed, "attack")):
                result = self._attack.attack(text, contest.task.target).perturbed_result
        finally:
            self._attack.clear_cache()
        return document_of(result.attacked_text) if result.score > REJECTED else contest.original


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
