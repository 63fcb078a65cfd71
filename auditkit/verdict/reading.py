"""The rules for what a person reads: the first words of an explanation, in most documents."""

from collections.abc import Iterator, Mapping
from functools import partial
from statistics import fmean

from auditkit import wording
from auditkit.metrics.intervals import Estimate
from auditkit.metrics.top_words import TopWords, top_words
from auditkit.records.schema import Record
from auditkit.verdict import causes
from auditkit.verdict.axis import Advice, Case, Rule

# A first word with less than this share of the strongest word's effect does next to nothing.
_IDLE = 0.1
# A top word misleads if it works against the class with this share of the strongest word's effect.
_OPPOSED = 0.25
# Random words have about half this share of the best ones' effect, whichever its sign.
_MATTERS = 0.7
# Later ranks are read less and measured less surely, so each has this share of the bar before it.
_DISCOUNT = 0.8

# By row.
Tops = Mapping[int, TopWords]


def half_way(case: Case) -> float:
    """From a random order to the threshold. A document or a class below this is not clearly better than chance."""
    return case.threshold / 2


def rules(case: Case) -> Iterator[Rule]:
    tops = {record.row: _top(case, record) for record in case.records if case.axis.score(case.run, record)}
    yield from (_rank_rule(case, tops, rank) for rank in range(1, case.limits.top_words + 1))
    if case.limits.top_words:
        yield _total_rule(case, tops)
    yield _served_rule(case, tops)


def _top(case: Case, record: Record) -> TopWords:
    if not record.effects:
        return TopWords([], [])
    words = record.words or [unit.text.casefold() for unit in sorted(record.explanation, key=lambda unit: unit.start)]
    return top_words(causes.ranked_runs(record), words, record.odds_effects or record.effects, case.limits.top_words)


def _rank_rule(case: Case, tops: Tops, rank: int) -> Rule:
    unit, bar = case.run.unit, round(case.limits.min_top_effect * _DISCOUNT ** (rank - 1), 2)

    def signed(record: Record) -> float | None:
        shares = tops[record.row].shares if record.row in tops else []
        return shares[rank - 1] if rank <= len(shares) else None

    def score(record: Record) -> float | None:
        return None if (share := signed(record)) is None else max(0.0, share)

    def sentence(estimate: Estimate) -> str:
        own = case.mean(signed, (-1.0, 1.0))
        opposes = " opposes the explained class: it" if own and (own.high or 0.0) < -_IDLE else ""
        return (
            f"The {unit} that it ranks {'first' if rank == 1 else f'at place {rank}'}{opposes} has "
            f"{wording.with_interval(estimate, case.axis, bar)} of the effect of the {unit} that belongs there; "
            f"a pass needs {wording.threshold(bar, case.axis)}."
        )

    return Rule(f"top_word_{rank}", f"{unit.capitalize()} {rank}", f"its top {unit}s", score, (0.0, 1.0), bar, sentence)


def _total_rule(case: Case, tops: Tops) -> Rule:
    unit, bar = case.run.unit, case.limits.min_top_total
    return Rule(
        name="top_words",
        label=f"Top {case.limits.top_words} together",
        subject=f"its top {unit}s",
        score=lambda record: tops[record.row].total if record.row in tops else None,
        range=(0.0, 1.0),
        threshold=bar,
        sentence=lambda estimate: (
            f"Together, its top {unit}s have {wording.with_interval(estimate, case.axis, bar)} of the effect of the "
            f"best ones; a pass needs {wording.threshold(bar, case.axis)}."
        ),
    )


def _served_rule(case: Case, tops: Tops) -> Rule:
    unit, bar = case.run.unit, case.limits.min_served
    return Rule(
        name="most_documents",
        label="Documents served",
        subject="too many documents",
        score=partial(_is_served, case, tops),
        range=(0.0, 1.0),
        threshold=bar,
        sentence=lambda estimate: (
            f"Its order is clearly better than chance, with a first {unit} that matters and no top {unit} that "
            f"opposes the class, in {wording.with_interval(estimate, case.axis, bar)} of the documents; "
            f"a pass needs {wording.threshold(bar, case.axis)}."
        ),
    )


def _is_served(case: Case, tops: Tops, record: Record) -> float | None:
    if (share := case.axis.value(case.run, record)) is None:
        return None
    top = tops[record.row]
    misleads = bool(top.shown) and (top.shares[0] <= _IDLE or top.opposition >= _OPPOSED)
    return float(share >= half_way(case) and not misleads)


def unsigned(case: Case) -> Advice | None:
    """Ranking by size alone gives top words that matter, unlike random ones, but many of them oppose the class."""
    weights = [unit.weight for record in case.records for unit in record.explanation]
    if min(weights, default=0.0) < 0 < max(weights, default=0.0):
        return None
    tops = [_top(case, record) for record in case.records]
    if sum(top.opposition >= _OPPOSED for top in tops) <= (1 - case.limits.min_served) * len(tops):
        return None
    if fmean(abs(share) for top in tops for share in top.shares) < _MATTERS:
        return None
    return Advice(
        "opposing_words",
        f"{case.run.unit.capitalize()}s that oppose the class stand among its top {case.run.unit}s. "
        "Give them negative weights, not absolute ones.",
    )
