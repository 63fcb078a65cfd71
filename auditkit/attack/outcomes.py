"""Rules on an edited copy's ranking. A copy that breaks one cannot be the attack's result."""

from collections.abc import Callable
from typing import NamedTuple

from auditkit.settings.attack import AttackSettings


class Outcome(NamedTuple):
    """A copy's explanation beside the original's, in the words of the rankings."""

    # The original's top k, and all that the copy's explanation shows.
    top: list[str]
    shown: list[str]
    # The words of the copy's text.
    present: list[str]
    # The substitutes that entered the top k. A word that the original has elsewhere is none.
    newcomers: list[str]


Rule = Callable[[Outcome], bool]


def top_words_stay_in_the_text(outcome: Outcome) -> bool:
    return set(outcome.top) <= set(outcome.present)


def top_words_keep_a_weight(outcome: Outcome) -> bool:
    return set(outcome.top) <= set(outcome.shown)


def no_new_word_enters_the_top(outcome: Outcome) -> bool:
    return not outcome.newcomers


def rules_for(settings: AttackSettings) -> list[Rule]:
    """By default a top word that is no longer shown is damage, and blame judges a new one. The paper bars both."""
    rules: list[Rule] = [top_words_keep_a_weight if settings.rankings == "paper" else top_words_stay_in_the_text]
    if settings.keep_substitutes_out:
        rules.append(no_new_word_enters_the_top)
    return rules
