"""When a sequential run needs no more documents for an explainer on one axis, and why it stopped."""

from bisect import bisect_left
from dataclasses import replace
from functools import partial
from typing import Literal

from auditkit import reasons, wording
from auditkit.records.schema import RunInfo
from auditkit.settings.presets import CAPS
from auditkit.values import Value
from auditkit.verdict.axis import FEWEST_TO_STOP, Case, outcome_of
from auditkit.verdict.conditions import enough_documents
from auditkit.verdict.scores import setting

StopReason = Literal["settled", "blocked", "too_close", "cap", "data_used_up", "unfinished"]

# The documents after which a run may give up on a verdict.
_PATIENCE = 30
# The fewest after which it does so where the case is clear, or goes on without having seen enough real attacks.
_LEAST_PATIENCE = 15
# It gives up only if this many times the documents that it may use would not do either, since the mean still moves.
_BENEFIT_OF_DOUBT = 2
# `quick` promises minutes, so at its own cap it gives no such benefit. And as an attack costs twice the rest of a
# document's audit, it goes on attacking only towards an outcome that so many documents would settle.
_QUICK_ATTACKS = 36
# An attack and its check take about so many times the passes of measuring the noise.
_ATTACK_COST = 4
# The attack gives way to the noise only if that would fail the explainer within so many documents.
_NOISE_REACH = 60

_SENTENCES: dict[StopReason, str] = {
    "settled": "The test stopped after {documents}, since its outcome was settled.",
    "blocked": "The test stopped after {documents}, since something other than its figure stands against a pass.",
    "too_close": "The test stopped after {documents}: figures like these would not settle within {room}.",
    "cap": "The test stopped at its cap of {documents}, before its outcome was settled.",
    "data_used_up": "The test used all {documents} before its outcome was settled.",
    "unfinished": "The run ended after {documents}, before this outcome was settled.",
}


class Stop(Value):
    reason: StopReason
    documents: int
    sentence: str


def early_stop(case: Case) -> StopReason | None:
    """Giving up never makes a verdict wrong, so only `settled` rests on the intervals' guarantee."""
    seen = case.counts.expected
    if _has_enough_to_show(case) and outcome_of(case) != "inconclusive":
        return "settled"
    soonest, chosen, spared = max(_LEAST_PATIENCE, case.limits.min_documents), case.run.info.data.chosen, case.is_spared
    is_hasty = _is_quick(case) and case.axis.name == "stability" and (spared or _cap(case) < chosen)
    patience = soonest if any(obstacle.is_lasting for obstacle in case.obstacles) else max(_PATIENCE, soonest)
    if not (soonest if is_hasty else patience) <= seen < chosen:
        return None
    reach = _cap(case) if _is_quick(case) else _BENEFIT_OF_DOUBT * chosen
    if spared:
        return None if _noise_fails(case, reach) else "too_close"
    if outcome_of(_grown(case, reach)) != "inconclusive":
        return None
    if any(condition(case) for condition in case.axis.conditions if condition is not enough_documents):
        return "blocked" if seen >= patience else None
    return None if case.obstacles else "too_close"


def noise_will_do(case: Case) -> bool:
    """Whether the explainer's own noise looks set to fail it, and for fewer passes than further attacks would.

    The choice rests on earlier documents alone, so the intervals keep their guarantee.
    """
    seen, reach = case.counts.expected, min(_NOISE_REACH, case.run.info.data.chosen)
    if not _attacks(case) or len(case.records) < FEWEST_TO_STOP or not _has_enough_to_show(case):
        return False
    if setting(case.run.info, "attack", "noise_check") != "full" or not _noise_fails(case, reach):
        return False
    more = bisect_left(range(seen, reach), True, key=partial(_noise_fails, case))
    return outcome_of(_grown(case, seen + more / _ATTACK_COST)) != "fail"


def _attacks(case: Case) -> bool:
    return case.axis.name == "stability" and case.run.attack_method.edits


def _has_enough_to_show(case: Case) -> bool:
    """A document on which the attack had nothing to try shows no attack."""
    seen, last = case.counts.expected, min(_LEAST_PATIENCE, case.run.info.data.chosen)
    return seen >= FEWEST_TO_STOP and (not _attacks(case) or case.counts.tested >= FEWEST_TO_STOP or seen >= last)


def _grown(case: Case, documents: float) -> Case:
    """A forecast: the case as it would be after so many documents like those so far."""
    return replace(case, run=replace(case.run, repeats=documents / case.counts.expected))


def _noise_fails(case: Case, documents: int) -> bool:
    return any(check.rule.name == "noise" and check.outcome == "fail" for check in _grown(case, documents).checks)


def _is_quick(case: Case) -> bool:
    return setting(case.run.info, "preset") == "quick" and setting(case.run.info, "select", "limit") == CAPS["quick"]


def _cap(case: Case) -> int:
    chosen = case.run.info.data.chosen
    is_rationed = _is_quick(case) and case.axis.name == "stability" and not case.is_spared
    return min(chosen, max(_QUICK_ATTACKS, case.limits.min_documents)) if is_rationed else chosen


def out_of_reach(info: RunInfo) -> str | None:
    """What to say before a sequential run that has too few documents to end in a pass."""
    needed = setting(info, "verdict", "min_documents")
    if not setting(info, "verdict", "until_settled") or info.data.chosen >= needed:
        return None
    return (
        f"This run cannot end in a pass: that needs {needed:,} documents (verdict.min_documents), "
        f"and it has at most {info.data.chosen:,}."
    )


def stop_of(case: Case) -> Stop | None:
    """None where the run audits every document, or does not measure this axis."""
    if not case.limits.until_settled or not case.axis.applies(case.run):
        return None
    data, seen = case.run.info.data, case.counts.expected
    at_the_end: StopReason = "cap" if reasons.BEYOND_LIMIT in data.left_out else "data_used_up"
    reason = early_stop(case) or ("unfinished" if seen < data.chosen else at_the_end)
    is_capped = at_the_end == "cap" or _cap(case) < data.chosen
    room = f"the cap of {_cap(case):,}" if is_capped else f"the {data.chosen:,} that the data offers"
    sentence = _SENTENCES[reason].format(documents=wording.count(seen, "document"), room=room)
    return Stop(reason=reason, documents=seen, sentence=sentence)
