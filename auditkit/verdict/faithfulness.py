"""The faithfulness axis: SRG as a share of the best SRG known, for the top words and for most documents."""

from collections.abc import Iterator
from functools import partial
from statistics import fmean

from auditkit import wording
from auditkit.metrics.intervals import ROUNDING, Estimate, Score
from auditkit.metrics.top_words import rank_scores
from auditkit.records.schema import Record
from auditkit.verdict import causes, held_out, sentences
from auditkit.verdict.axis import Advice, Axis, Case, Obstacle, Outcome, Rule
from auditkit.verdict.conditions import enough_documents, few_lost, model_responds, unresponsive_caveat
from auditkit.verdict.scores import ScoredRun, class_name

_REACHES = "reaches {figure} of the best attainable score, and {threshold} is required."
# A first word with less than this share of the strongest word's effect does next to nothing.
_IDLE = 0.1
# A top word at or below this works against the class about as much as the right word would work for it.
_OPPOSED = -0.5
# Random words have about half this share of the best ones' effect, whichever its sign.
_MATTERS = 0.7


def _score(run: ScoredRun, record: Record) -> Score | None:
    """None where every order of the document's units scores about the same."""
    if record.status != "ok" or (srg := run.srg(record)) is None or record.row not in run.ceilings:
        return None
    if (ceiling := max(run.ceilings[record.row], abs(srg))) <= max(ROUNDING, run.least_response):
        return None
    # A sequential test needs bounded scores, and a regressor's output has no bound. So its documents count equally.
    return (srg / ceiling, 1.0) if run.thresholds.until_settled and run.info.model.regression else (srg, ceiling)


def _rules(case: Case) -> Iterator[Rule]:
    unit = case.run.unit
    ranks = {record.row: _rank_scores(record) for record in case.records if _score(case.run, record)}

    def at_rank(rank: int, record: Record) -> float | None:
        scores = ranks.get(record.row, [])
        return scores[rank - 1] if rank <= len(scores) else None

    def is_served(record: Record) -> float | None:
        share, top = case.axis.value(case.run, record), ranks.get(record.row, [])[: case.limits.top_words]
        misleads = bool(top) and (top[0] <= _IDLE or min(top) <= _OPPOSED)
        return None if share is None else float(share >= _half_way(case) and not misleads)

    for rank in range(1, case.limits.top_words + 1):
        yield Rule(
            name=f"top_word_{rank}",
            label=f"{unit.capitalize()} {rank}",
            subject=f"its top {unit}s",
            score=partial(at_rank, rank),
            range=(-1.0, 1.0),
            threshold=case.limits.min_top_effect,
            sentence=partial(_top_word_sentence, case, rank),
        )
    yield Rule(
        name="most_documents",
        label="Documents served",
        subject="too many documents",
        score=is_served,
        range=(0.0, 1.0),
        threshold=case.limits.min_served,
        sentence=lambda estimate: (
            f"Its order is clearly better than chance, with a first {unit} that matters and no top {unit} that "
            "opposes the class, in "
            f"{wording.with_interval(estimate, case.axis, case.limits.min_served)} of the documents; "
            f"a pass needs {wording.threshold(case.limits.min_served, case.axis)}."
        ),
    )
    yield from held_out.rules(case)


def _rank_scores(record: Record) -> list[float]:
    if not record.effects:
        return []
    words = record.words or [unit.text.casefold() for unit in sorted(record.explanation, key=lambda unit: unit.start)]
    return rank_scores(causes.ranked_runs(record), words, record.odds_effects or record.effects)


def _half_way(case: Case) -> float:
    """From a random order to the threshold. A document or a class below this is not clearly better than chance."""
    return case.threshold / 2


def _top_word_sentence(case: Case, rank: int, estimate: Estimate) -> str:
    opposes = " opposes the explained class: it" if (estimate.high or 0.0) < -_IDLE else ""
    return (
        f"The {case.run.unit} that it ranks {'first' if rank == 1 else f'at place {rank}'}{opposes} has "
        f"{wording.with_interval(estimate, case.axis, case.limits.min_top_effect)} of the effect of the "
        f"{case.run.unit} that belongs there; a pass needs {wording.threshold(case.limits.min_top_effect, case.axis)}."
    )


def every_class(case: Case) -> Obstacle | None:
    """An explainer of one fixed class can pass on average where that class is the commonest."""
    shares = {
        str(class_name(case.run.info.model, target)): case.mean(partial(_share_if, case, target), case.axis.range)
        for target in sorted({record.target for record in case.records if record.target is not None})
    }
    known = {name: share for name, share in shares.items() if share and share.n >= case.limits.min_class_documents}
    good = [f"“{name}”" for name, share in known.items() if share.mean >= case.threshold]
    bad = [
        f"“{name}” ({wording.percent(share.mean)})"
        for name, share in known.items()
        if (share.high or 0.0) < _half_way(case)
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


def _share_if(case: Case, target: int, record: Record) -> float | None:
    return case.axis.value(case.run, record) if record.target == target else None


def _wrong_class(case: Case) -> Advice | None:
    if obstacle := every_class(case):
        return obstacle.advice
    if case.estimate is None or case.estimate.mean > -_half_way(case):
        return None
    return Advice(
        "wrong_class",
        "It is worse than a random order, so it explains the wrong class or has its signs reversed. "
        "A positive weight must support task.target.",
    )


def _unsigned(case: Case) -> Advice | None:
    """Ranking by size alone gives top words that matter, unlike random ones, but many of them oppose the class."""
    weights = [unit.weight for record in case.records for unit in record.explanation]
    if min(weights, default=0.0) < 0 < max(weights, default=0.0):
        return None
    ranks = [_rank_scores(record)[: case.limits.top_words] for record in case.records]
    scores = [score for own in ranks for score in own]
    opposed = sum(min(own, default=0.0) <= _OPPOSED for own in ranks)
    if opposed <= (1 - case.limits.min_served) * len(ranks) or fmean(map(abs, scores)) < _MATTERS:
        return None
    return Advice(
        "opposing_words",
        f"{case.run.unit.capitalize()}s that oppose the class stand among its top {case.run.unit}s. "
        "Give them negative weights, not absolute ones.",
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
    caveats=_caveats,
    causes=(_wrong_class, causes.ties, _unsigned, causes.noise),
    remedy="Do not offer these explanations as the model’s reasons. Try another explainer, or a larger budget.",
    mismatch=_mismatch,
)
