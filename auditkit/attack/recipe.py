"""XAIFooler, from Burger, Chen and Le (2023), "Are Your Explanations Reliable?"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax
from textattack import Attack
from textattack.attack_recipes import AttackRecipe
from textattack.constraints.pre_transformation import RepeatModification

from auditkit.arrays import Floats
from auditkit.attack import constraints as rules
from auditkit.attack.goal import ExplanationShift
from auditkit.attack.perturb.language import Language
from auditkit.attack.search import Screened, WordByWord
from auditkit.attack.transformation import SynonymSwap
from auditkit.attack.vectors import counter_fitted_neighbours
from auditkit.errors import InputError
from auditkit.explainers.registry import as_explainer, check_support, make_explainer, name_of
from auditkit.models.gate import Gate
from auditkit.models.loading import load_model, transformer_parts
from auditkit.plugins import is_file_reference
from auditkit.settings.audit import Settings
from auditkit.settings.resolve import merge, resolve


class XAIFooler(AttackRecipe):
    """Swaps synonyms for unimportant words until the explanation is another one, while the prediction stays."""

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
        `transformation` takes the place of the synonym swap, and `constraints` are added to the recipe's.
        `pairs` says that the model takes only pairs of texts.
        """
        resolved = resolve(merge({"preset": "standard"}, settings or {}))
        if resolved.attack.method in {"none", "inherency"}:
            raise InputError(f"attack.method = {resolved.attack.method} swaps nothing, so it has no recipe.")
        if is_file_reference(resolved.attack.method):
            raise InputError(f"{resolved.attack.method} is for audits. Here, call it on the attack that this returns.")
        given = model_wrapper if transformer_parts(model_wrapper) else _Probabilities(model_wrapper)
        gate = Gate(load_model(resolved.model, given, pairs=pairs), resolved.model.cache_megabytes)
        name = name_of(explainer)
        made = make_explainer(name, resolved) if isinstance(explainer, str) else as_explainer(explainer, name)
        check_support(name, made, gate)
        goal = ExplanationShift(gate, made, name, resolved)
        return assemble(goal, load_language(resolved), transformation, constraints)


def load_language(settings: Settings) -> Language:
    language = Language(settings.attack, settings.model.device, counter_fitted_neighbours)
    language.load()
    return language


def assemble(
    goal: ExplanationShift, language: Language, transformation: Any = None, extra: Sequence[Any] = ()
) -> Attack:
    settings = goal.settings.attack
    # Never a stop word or a top word, each word once, and few in all.
    constraints = [rules.KeepStopWords(language), rules.KeepTopK(goal), RepeatModification(), rules.SwapBudget(goal)]
    if settings.rankings != "paper":
        # So that a substitute can stand for exactly the word that it replaced.
        constraints += [rules.KeepRepeatedWords(goal), rules.NewWordsOnly()]
    # The text keeps its grammar, its meaning and its fluency; the cheapest test comes first.
    constraints += [rule(language, goal) for rule in (rules.PartOfSpeech, rules.SentenceSimilarity, rules.Perplexity)]

    search: Screened | WordByWord
    if settings.method == "random":
        search = WordByWord(random_order=True, random_choice=True)
    elif settings.method in {"greedy", "l2", "lom"}:
        search = WordByWord(settings.order == "random", settings.choice == "random")
    else:
        search = Screened(settings.finalists)
    return Attack(goal, [*constraints, *extra], transformation or SynonymSwap(language), search)


@dataclass(frozen=True)
class _Probabilities:
    """TextAttack's convention for a wrapper's scores: rows that do not sum to 1 are logits."""

    wrapper: Any

    def __call__(self, texts: list[Any]) -> Floats:
        answer = self.wrapper(texts)
        scores = np.asarray(answer.detach().cpu() if hasattr(answer, "detach") else answer, dtype=float)
        are_logits = scores.ndim == 2 and scores.shape[1] > 1 and not np.allclose(scores.sum(axis=1), 1, atol=1e-4)
        return softmax(scores, axis=1) if are_logits else scores
