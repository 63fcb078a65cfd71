"""The faithfulness axis: SRG as a share of the best SRG known, for the top words and for most documents."""

from collections.abc import Iterator
from functools import partial

from auditkit import wording
from auditkit.metrics.intervals import ROUNDING, Estimate, Score
from auditkit.records.schema import Record
from auditkit.verdict import causes, held_out, reading, sentences
from auditkit.verdict.axis import Advice, Axis, Case, Obstacle, Outcome, Rule
from auditkit.verdict.conditions import (
    GO_ON,
    enough_documents,
    few_lost,
    model_responds,
    surely_few_lost,
    unresponsive_caveat,
)
from auditkit.verdict.scores import ScoredRun, class_name

_REACHES = "reaches {figure} of the best attainable score, and {threshold} is required."


def _score(run: ScoredRun, record: Record) -> Score | None:
    """None where every order of the document's units scores about the same."""
    if record.status != "ok" or (srg := run.srg(record)) is None or record.row not in run.ceilings:
        return None
    if (ceiling := max(run.ceilings[record.row], abs(srg))) <= max(ROUNDING, run.least_response):
        return None
    # A sequential test needs bounded scores, and a regressor's output has no bound. So its documents count equally.
    return (srg / ceiling, 1.0) if run.thresholds.until_settled and run.info.model.regression else (srg, ceiling)


def _rules(case: Case) -> Iterator[Rule]:
    yield from reading.rules(case)
    yield from held_out.rules(case)


def every_class(case: Case) -> Obstacle | None:
    """An explainer of one fixed class can pass on average where that class is the commonest."""
    known = {name: share for name, share in _class_shares(case).items() if share.n >= case.limits.min_class_documents}
    good = [f"“{name}”" for name, share in known.items() if share.mean >= case.threshold]
    bad = [
        f"“{name}” ({wording.percent(share.mean)})"
        for name, share in known.items()
        if (share.high or 0.0) < reading.half_way(case)
    ]
    if case.limits.rules < 2 or not good or not bad:
        return None
    return Obstacle(
        f"It works where the class is {wording.listed(good)}, and not for {wording.listed(bad)}.",
        Advice(
            "wrong_class",
            f"It seems to explain the wrong class: {wording.listed(good)}, whatever the prediction. "
            "Make it explain task.target.",
        ),
    )


def _surely_every_class(case: Case) -> Obstacle | None:
    poor = [f"“{name}”" for name, share in _class_shares(case).items() if share.mean < reading.half_way(case)]
    if case.limits.rules < 2 or not poor:
        return None
    return Obstacle(f"So far it does not work where the class is {wording.listed(poor)}.", GO_ON)


def _class_shares(case: Case) -> dict[str, Estimate]:
    return {
        str(class_name(case.run.info.model, target)): share
        for target in sorted({record.target for record in case.records if record.target is not None})
        if (share := case.mean(partial(_share_if, case, target), case.axis.range))
    }


def _share_if(case: Case, target: int, record: Record) -> float | None:
    return case.axis.value(case.run, record) if record.target == target else None


def _wrong_class(case: Case) -> Advice | None:
    if obstacle := every_class(case):
        return obstacle.advice
    if case.estimate is None or case.estimate.mean > -reading.half_way(case):
        return None
    return Advice(
        "wrong_class",
        "It is worse than a random order, so it explains the wrong class or has its signs reversed. "
        "A positive weight must support task.target.",
    )


def _caveats(case: Case, outcome: Outcome) -> Iterator[str]:
    if case.estimate and case.estimate.mean < 0:
        yield "Below 0% is worse than random: a shuffled order of the words scores 0%."
    if held_out.in_sample(case):
        yield "This explainer optimised the very score that it is judged by (in-sample), which flatters it."
    yield from sentences.single_caveat(case, outcome)
    yield from unresponsive_caveat(case, outcome)


def _mismatch(old: ScoredRun, new: ScoredRun) -> Obstacle | None:
    first, second = old.info.model.verdict_corruption, new.info.model.verdict_corruption
    if first == second:
        return None
    return Obstacle(
        f"Faithfulness cannot be compared: it was judged under {first}, and now under {second}.",
        Advice("incomparable", "Give both models as functions, so that words are deleted from both."),
    )


FAITHFULNESS = Axis(
    name="faithfulness",
    adjective="faithful",
    measure="share of best SRG",
    range=(-1.0, 1.0),
    as_percent=True,
    findings={
        "pass": f"Its top {{unit}}s drive the model: it {_REACHES}",
        "fail": f"Its top {{unit}}s miss what drives the model: it {_REACHES}",
        "inconclusive": f"It {_REACHES}",
    },
    unmeasured="Not measured.",
    score=_score,
    is_evidence=lambda _: True,
    applies=lambda _: True,
    rules=_rules,
    conditions=(
        model_responds,
        sentences.several_sentences,
        few_lost,
        every_class,
        held_out.was_checked,
        enough_documents,
    ),
    doubts=(surely_few_lost, _surely_every_class),
    caveats=_caveats,
    causes=(_wrong_class, causes.ties, reading.unsigned, causes.noise),
    remedy="Do not offer these explanations as the model’s reasons. Try another explainer, or a larger budget.",
    mismatch=_mismatch,
)
