"""Pass, fail or inconclusive for one explainer on one axis; and the reasons, in plain sentences."""

import math

from auditkit import wording
from auditkit.metrics.intervals import ROUNDING, Estimate
from auditkit.values import Value
from auditkit.verdict.axis import Case, Outcome, decide

_MOST_WORTH_SUGGESTING = 2000


class Judgement(Value):
    outcome: Outcome
    finding: str
    # What rules out a pass whatever the figure, and what qualifies the figure without changing the outcome.
    obstacles: list[str]
    caveats: list[str]
    advice: str | None


def judge(case: Case) -> Judgement:
    outcome = decide(case.estimate, case.threshold, case.limits, bool(case.obstacles))
    advice = None
    if case.explainer == "random":
        advice = "Nothing: this is the control, which ranks words at random and is there to fail."
    elif outcome == "fail":
        advice = case.axis.remedy(case)
    elif case.obstacles:
        advice = case.obstacles[0].advice
    elif outcome == "inconclusive" and case.estimate:
        advice = _more_documents(case.estimate, case.threshold, case.counts.expected)
    return Judgement(
        outcome=outcome,
        finding=_finding(case, outcome),
        obstacles=[obstacle.sentence for obstacle in case.obstacles],
        caveats=list(case.axis.caveats(case, outcome)),
        advice=advice,
    )


def _finding(case: Case, outcome: Outcome) -> str:
    axis = case.axis
    if case.estimate is None:
        return axis.unmeasured
    figure, threshold = wording.with_interval(case.estimate, axis), wording.threshold(case.threshold, axis)
    return axis.findings[outcome].format(figure=figure, threshold=threshold)


def _more_documents(estimate: Estimate, threshold: float, chosen: int) -> str:
    """An interval narrows with the square root of the documents, and must shrink to its distance from the threshold."""
    end = estimate.low if estimate.mean >= threshold else estimate.high
    distance, reach = abs(estimate.mean - threshold), abs(estimate.mean - (end or 0.0))
    # Half as many again, since the mean will move too.
    needed = 1.5 * chosen * (reach / distance) ** 2 if distance > ROUNDING else math.inf
    if needed > max(_MOST_WORTH_SUGGESTING, 4 * chosen):
        return "The interval spans the threshold, and the figure is too close to it for more documents to settle soon."
    return f"The interval spans the threshold. About {10 * math.ceil(needed / 10):,} documents may settle it (--limit)."
