"""Pass, fail or inconclusive for one explainer on one axis; and the reasons, in plain sentences."""

from typing import Any

from auditkit import wording
from auditkit.metrics.intervals import Estimate
from auditkit.values import Value
from auditkit.verdict.advice import more_documents
from auditkit.verdict.axis import Advice, Case, Cause, Outcome, decide, outcome_of
from auditkit.verdict.conditions import GO_ON
from auditkit.verdict.stopping import Stop, stop_of

_CONTROL = Advice("explainer", "Nothing: this is the control, which ranks words at random and is there to fail.")


class RuleResult(Value):
    label: str
    estimate: Estimate
    threshold: float
    outcome: Outcome
    needed_to_pass: bool


class Judgement(Value):
    outcome: Outcome
    finding: str
    # What rules out a pass whatever the figure, and what qualifies the figure without changing the outcome.
    obstacles: list[str]
    caveats: list[str]
    advice: str | None
    # The advice as a code, and the `--set` values that it asks for.
    cause: Cause | None
    settings: dict[str, Any]
    # The axis's further rules, by name.
    rules: dict[str, RuleResult]
    # Why a sequential run measured this no further.
    stop: Stop | None


def judge(case: Case) -> Judgement:
    outcome, stop = outcome_of(case), stop_of(case)
    advice = GO_ON if stop and stop.reason == "unfinished" else _advise(case, outcome)
    # A test that stopped on a fail, or left off attacking, lacks no documents.
    has_enough = stop and (outcome == "fail" or case.is_spared)
    shown = [each for each in case.obstacles if not (has_enough and each.advice.cause == "too_few_documents")]
    return Judgement(
        outcome=outcome,
        finding=_finding(case, outcome),
        obstacles=[*_shortfalls(case, outcome), *(obstacle.sentence for obstacle in shown)],
        caveats=list(case.axis.caveats(case, outcome)),
        advice=advice.sentence if advice else None,
        cause=advice.cause if advice else None,
        settings=dict(advice.settings) if advice else {},
        rules={
            rule.name: RuleResult(
                label=rule.label,
                estimate=estimate,
                threshold=rule.threshold,
                outcome=result,
                needed_to_pass=rule.needed_to_pass,
            )
            for rule, estimate, result in case.checks
        },
        stop=stop,
    )


def _shortfalls(case: Case, outcome: Outcome) -> list[str]:
    """One sentence a subject. A rule that is merely open is named only if nothing graver stands in the way."""
    if outcome != "fail" and case.obstacles:
        return []
    short = [check for check in case.checks if check.outcome == outcome and not check.is_met]
    firsts = {check.rule.subject: check for check in reversed(short)}
    return [check.sentence for check in short if firsts[check.rule.subject] is check]


def _finding(case: Case, outcome: Outcome) -> str:
    axis, lead = case.axis, ""
    if outcome == "fail" and decide(case.estimate, case.threshold, case.limits, obstructed=True) != "fail":
        subjects = dict.fromkeys(check.rule.subject for check in case.checks if check.outcome == "fail")
        lead, outcome = f"It fails on {wording.listed(list(subjects))}. ", "inconclusive"
        if case.estimate is None:
            return lead.strip()
    if case.estimate is None:
        return axis.unmeasured
    figure = wording.with_interval(case.estimate, axis, case.threshold)
    threshold = wording.threshold(case.threshold, axis)
    return lead + axis.findings[outcome].format(figure=figure, threshold=threshold, unit=case.run.unit)


def _advise(case: Case, outcome: Outcome) -> Advice | None:
    if case.explainer == "random":
        return _CONTROL
    if outcome == "pass":
        return next(filter(None, (warning(case) for warning in case.axis.warnings)), None)
    if outcome == "inconclusive" and (case.obstacles or not case.estimate):
        return case.obstacles[0].advice if case.obstacles else None
    diagnosis = next(filter(None, (cause(case) for cause in case.axis.causes)), None)
    if outcome == "fail":
        return diagnosis or Advice("explainer", case.axis.remedy.format(unit=case.run.unit))
    documents = more_documents(case)
    if diagnosis is None:
        return documents
    # A cure that a setting gives comes first, since more documents only measure the fault more closely.
    first, second = (documents, diagnosis) if documents.settings and not diagnosis.settings else (diagnosis, documents)
    return first._replace(sentence=f"{first.sentence} {second.sentence}") if documents.settings else diagnosis
