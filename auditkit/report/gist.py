"""A judgement in a few words, for the first screen. Its full sentences follow further down."""

import re

from auditkit.metrics.intervals import Estimate
from auditkit.verdict.axis import Cause
from auditkit.verdict.judgement import Judgement

_UNDECIDED: dict[Cause | None, str] = {
    "weak_attack": "The attack was too weak to tell",
    "too_few_documents": "More documents are needed to tell",
    "lost_documents": "Too many documents have no result",
    "unresponsive_model": "The model does not respond to words",
    "at_threshold": "It lies on the threshold",
    "wrong_class": "It does not work for every class",
    "noise": "Its own noise leaves this open",
}
# These say how the attack went, which has a section of its own.
_ABOUT_THE_ATTACK = ("How hard it was tested", "The model’s own movement")


def reservations(judged: Judgement) -> list[str]:
    """What qualifies a pass, which no reader may miss."""
    return [each for each in judged.caveats if judged.outcome == "pass" and not each.startswith(_ABOUT_THE_ATTACK)]


def gist(judged: Judgement, estimate: Estimate | None) -> str:
    if judged.outcome == "fail" and estimate and (estimate.high or 0.0) < 0:
        return "It is worse than random"
    if judged.outcome == "fail" and judged.cause == "noise" and "noise" in judged.rules:
        return "Its ranking changes by chance"
    if judged.outcome == "inconclusive" and (estimate or judged.cause != "weak_attack"):
        return _UNDECIDED.get(judged.cause, "The evidence does not settle it")
    # A finding opens with what it comes to, and goes on to the figures.
    return re.split(r"[:.](?: |$)", judged.finding)[0]
