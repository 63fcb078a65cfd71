"""Pass, fail or inconclusive, from the interval and the declared thresholds; and the reasons, in plain sentences."""

import math
from typing import Literal, NamedTuple

from auditkit import wording
from auditkit.metrics.intervals import ROUNDING, Estimate
from auditkit.records.schema import Record
from auditkit.settings.verdict import VerdictSettings
from auditkit.values import Value
from auditkit.verdict.figures import ExplainerFigures
from auditkit.verdict.scores import Axis, ScoredRun

Outcome = Literal["pass", "fail", "inconclusive"]

# A fail needs less evidence than a pass, but a handful of documents can agree by accident.
_FEWEST_TO_FAIL = 10
_MOST_WORTH_SUGGESTING = 2000
_MOST_INTRUDED = 0.5
_USE_THE_ATTACK = "Run again with --attack xaifooler."
_WIDEN_THE_ATTACK = "Audit longer English texts, or give synonyms that cover their subject (attack.synonyms)."
_GIVE_THE_EXPLAINER = "To test stability, give the explainer itself, as file.py:name."


class Judgement(Value):
    """One explainer on one axis."""

    outcome: Outcome
    finding: str
    # What rules out a pass whatever the figure, and what qualifies the figure without changing the outcome.
    obstacles: list[str]
    caveats: list[str]
    advice: str | None


class Obstacle(NamedTuple):
    cause: str
    advice: str


def can_tell(estimate: Estimate, thresholds: VerdictSettings) -> bool:
    return estimate.n >= min(_FEWEST_TO_FAIL, thresholds.min_documents)


def decide(estimate: Estimate | None, threshold: float, thresholds: VerdictSettings, obstructed: bool) -> Outcome:
    if estimate is None or estimate.low is None or estimate.high is None:
        return "inconclusive"
    if estimate.high < threshold and can_tell(estimate, thresholds):
        return "fail"
    return "pass" if estimate.low >= threshold and not obstructed else "inconclusive"


def judge(scored: ScoredRun, explainer: str, figures: ExplainerFigures, axis: Axis) -> Judgement:
    estimate, threshold = figures.on(axis), getattr(scored.thresholds, axis)
    obstacles = _obstacles(scored, explainer, figures, axis)
    outcome = decide(estimate, threshold, scored.thresholds, bool(obstacles))
    advice = None
    if explainer == "random":
        advice = "Nothing: this is the control, which ranks words at random and is there to fail."
    elif outcome == "fail":
        advice = _remedy(figures, axis, threshold)
    elif obstacles:
        advice = obstacles[0].advice
    elif outcome == "inconclusive" and estimate:
        advice = _more_documents(estimate, threshold, figures.counts.expected)
    return Judgement(
        outcome=outcome,
        finding=_finding(estimate, threshold, axis, outcome),
        obstacles=[obstacle.cause for obstacle in obstacles],
        caveats=_caveats(scored, figures, axis, outcome),
        advice=advice,
    )


def _obstacles(scored: ScoredRun, explainer: str, figures: ExplainerFigures, axis: Axis) -> list[Obstacle]:
    counts, limits, method = figures.counts, scored.thresholds, scored.attack_method
    if axis == "stability" and method == "none":
        return [Obstacle("No attack was run.", _USE_THE_ATTACK)]
    if axis == "stability" and counts.ok and figures.attack is None:
        commonest = next(iter(figures.untested_reasons), "not tested").removeprefix("not tested: ").rstrip(".")
        advice = _GIVE_THE_EXPLAINER if "from a file" in commonest else _WIDEN_THE_ATTACK
        return [Obstacle(f"The attack could try nothing on any document ({commonest}).", advice)]
    found = []
    if counts.lost and counts.lost / counts.expected > limits.max_lost:
        kinds = {"skipped": counts.skipped, "failed": counts.errors, "never reached": counts.missing}
        split = ", ".join(f"{amount:,} {kind}" for kind, amount in kinds.items() if amount)
        cause = f"No result for {counts.lost:,} of {wording.count(counts.expected, 'document')} ({split})"
        unfinished = counts.missing >= counts.skipped + counts.errors
        advice = "Run the audit to its end." if unfinished else "Fix what the skips and errors report, and run again."
        found.append(Obstacle(f"{cause}; a pass allows {100 * limits.max_lost:g}%.", advice))
    if axis == "stability":
        if scored.weak_attack:
            return [Obstacle(scored.weak_attack, _USE_THE_ATTACK), *found]
        # Among a few documents, these would only distract from their number.
        if counts.ok >= limits.min_documents:
            found += _attack_obstacles(figures, limits) + _intrusions(scored.audited(explainer))
    evidence = scored.evidence(scored.audited(explainer), axis)
    if evidence < limits.min_documents and (counts.ok or not found):
        found.append(_too_few(evidence, limits))
    return found


def _too_few(evidence: int, limits: VerdictSettings) -> Obstacle:
    return Obstacle(
        f"A pass needs {limits.min_documents} distinct documents; this has {evidence}.",
        "Audit more documents, with --preset standard or a larger --limit.",
    )


def _attack_obstacles(figures: ExplainerFigures, limits: VerdictSettings) -> list[Obstacle]:
    found = []
    audited, untested = figures.counts.ok, figures.counts.ok - figures.counts.tested
    if untested and untested / audited > limits.max_untested:
        found.append(
            Obstacle(
                f"The attack had nothing to try on {untested:,} of {wording.count(audited, 'document')}; "
                f"a pass allows {100 * limits.max_untested:g}%.",
                _WIDEN_THE_ATTACK,
            )
        )
    if figures.attack and figures.attack.chance_rbo >= limits.stability:
        chance = wording.number(figures.attack.chance_rbo)
        cause = f"These texts are so short that random rankings would agree at {chance}, which meets the threshold."
        found.append(Obstacle(cause, "Audit longer texts, or declare a higher verdict.stability."))
    return found


def _intrusions(records: list[Record]) -> list[Obstacle]:
    """An explainer that puts any unfamiliar word first gets every swap rejected, and so would look stable."""
    attacks = [record.attack for record in records if record.attack]
    explained, intruded = sum(each.explained for each in attacks), sum(each.intruded for each in attacks)
    if intruded <= _MOST_INTRUDED * explained:
        return []
    cause = (
        f"In {intruded:,} of {explained:,} changed texts a substitute became a top word, and the attack rejects those."
    )
    return [Obstacle(cause, "Run again with --set attack.keep_substitutes_out=false, which counts them.")]


def _finding(estimate: Estimate | None, threshold: float, axis: Axis, outcome: Outcome) -> str:
    if estimate is None:
        return "Not measured." if axis == "faithfulness" else "Not tested."
    figure, bar = wording.with_interval(estimate, axis), wording.threshold(threshold, axis)
    if axis == "faithfulness":
        measured = f"reaches {figure} of the best attainable score, and {bar} is required."
        leads = {"pass": "Its top words drive the model: it", "fail": "Its top words miss what drives the model: it"}
        return f"{leads.get(outcome, 'It')} {measured}"
    measured = f"agreement is {figure}, and {bar} is required."
    leads = {"pass": "Its ranking held under attack:", "fail": "Its ranking changes while the prediction does not:"}
    return f"{leads.get(outcome, 'Its rankings’')} {measured}"


def _caveats(scored: ScoredRun, figures: ExplainerFigures, axis: Axis, outcome: Outcome) -> list[str]:
    counts, judged = figures.counts, figures.corruptions.get(scored.info.model.verdict_corruption)
    caveats = []
    if axis == "faithfulness" and judged and judged.in_sample:
        caveats.append("This explainer optimised the very score that it is judged by (in-sample), which flatters it.")
    if axis == "stability" and outcome == "pass":
        if counts.tested < counts.ok:
            caveats.append(f"This covers the {counts.tested:,} of {counts.ok:,} documents that had a swap to try.")
        if not counts.swapped:
            caveats.append("No swap that was tried was accepted: no attack was found within this budget.")
    return caveats


def _remedy(figures: ExplainerFigures, axis: Axis, threshold: float) -> str:
    if axis == "faithfulness" or figures.attack is None:
        return "Do not offer these explanations as the model’s reasons. Try another explainer, or a larger budget."
    noise, model = figures.attack.floor_rbo.mean, figures.attack.occlusion_rbo.mean
    if noise < threshold:
        return (
            f"It disagrees with itself on the unchanged text ({wording.number(noise)}). "
            "Give it more samples, or use a deterministic explainer."
        )
    if model < threshold:
        return (
            f"The model’s own use of the words moves as well ({wording.number(model)}). "
            "Read the worst documents: the model may be what is brittle."
        )
    return "Read the swaps in the worst documents. If they are harmless, do not rely on the order of its top words."


def _more_documents(estimate: Estimate, threshold: float, chosen: int) -> str:
    """An interval narrows with the square root of the documents, and must shrink to its distance from the threshold."""
    end = estimate.low if estimate.mean >= threshold else estimate.high
    distance, reach = abs(estimate.mean - threshold), abs(estimate.mean - (end or 0.0))
    # Half as many again, since the mean will move too.
    needed = 1.5 * chosen * (reach / distance) ** 2 if distance > ROUNDING else math.inf
    if needed > max(_MOST_WORTH_SUGGESTING, 4 * chosen):
        return "The interval spans the threshold, and the figure is too close to it for more documents to settle soon."
    return f"The interval spans the threshold. About {10 * math.ceil(needed / 10):,} documents may settle it (--limit)."
