"""What a pass needs besides, where sentences are ranked: a document has far fewer of those than of words."""

from collections.abc import Iterator
from statistics import fmean

from auditkit import wording
from auditkit.metrics.intervals import chance_rbo
from auditkit.verdict.advice import run_again
from auditkit.verdict.axis import Advice, Case, Obstacle, Outcome


def several_sentences(case: Case) -> Obstacle | None:
    single = _single(case)
    if 2 * single <= case.counts.ok:
        return None
    return Obstacle(
        f"In {single:,} of {wording.count(case.counts.ok, 'document')} there is only one sentence to rank.",
        _by_words(),
    )


def single_caveat(case: Case, outcome: Outcome) -> Iterator[str]:
    if outcome != "inconclusive" and (single := _single(case)):
        yield f"This leaves out {wording.count(single, 'document')} of one sentence."


def clear_of_chance(case: Case) -> Obstacle | None:
    """Random rankings of five sentences agree at 0.6, so the threshold alone would pass mostly noise."""
    if case.run.unit != "sentence" or not case.attacks or case.estimate is None:
        return None
    chance = fmean(chance_rbo(len(attack.ranking_before), attack.p) for attack in case.attacks)
    half_way = (1 + chance) / 2
    if not case.threshold <= (case.estimate.low or 0.0) < half_way:
        return None
    return Obstacle(
        f"Random rankings of so few sentences agree at {wording.number(chance)}, so a pass needs "
        f"{wording.number(half_way)}: half-way from there to 1.",
        _by_words(),
    )


def _single(case: Case) -> int:
    return sum(len(record.explanation) == 1 for record in case.records) if case.run.unit == "sentence" else 0


def _by_words() -> Advice:
    return run_again("weak_attack", {"explain.unit": "word"}, "These texts are short enough to rank by word. Run again")
