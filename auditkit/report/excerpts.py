"""Single documents in a few lines, for paper and for pages without a script."""

from itertools import pairwise
from typing import Literal, NamedTuple

from auditkit.records.schema import RankedUnit, Record, Swap
from auditkit.report.rankings import TOP, compared_pair, substitutes
from auditkit.verdict.rule import SCORES, STABILITY, TESTS, Score
from auditkit.verdict.scores import ScoredRun, predicted_name

_WORDS_LISTED = 5
# A longer text keeps only this many characters on each side of its first few marks.
_WHOLE, _CONTEXT, _MOST_PIECES = 320, 28, 40


class Stretch(NamedTuple):
    text: str
    kind: Literal["plain", "top", "removed", "added"]


class Excerpt(NamedTuple):
    row: int
    prediction: str | None
    score: float
    text: list[Stretch]
    # Short rankings, by what they are.
    rankings: dict[str, list[str]]


def worst_cases(scored: ScoredRun, explainer: str, score: Score) -> list[Excerpt]:
    """Fewer for each where there are many explainers, so that the printout stays short."""
    records = scored.scored(scored.audited(explainer), score)
    worst = sorted(records, key=lambda record: (getattr(record.scores, score.name), record.row))
    return [excerpt(scored, record, score) for record in worst[: 2 if len(scored.records) <= 3 else 1]]


def all_worst_cases(scored: ScoredRun) -> dict[str, dict[str, list[Excerpt]]]:
    return {name: {test: worst_cases(scored, name, SCORES[test]) for test in TESTS} for name in scored.records}


def excerpt(scored: ScoredRun, record: Record, score: Score) -> Excerpt:
    rankings = _compared(record) if score in STABILITY.scores else _against_the_model(record)
    listed = _WORDS_LISTED if scored.unit == "word" else TOP
    return Excerpt(
        record.row,
        predicted_name(scored.info.model, record),
        getattr(record.scores, score.name),
        _shortened(_stretches(record, with_edits=score in STABILITY.scores)),
        {name: list(dict.fromkeys(words))[:listed] for name, words in rankings.items()},
    )


def _against_the_model(record: Record) -> dict[str, list[str]]:
    if record.top_words is None:
        return {"Ranked first": [unit.text.casefold() for unit in record.explanation]}
    lists = {"Ranked first": record.top_words.shown, "Largest effect": record.top_words.strongest}
    return {name: [word.text.casefold() for word in words] for name, words in lists.items()}


def _compared(record: Record) -> dict[str, list[str]]:
    pair, renamed = compared_pair(record), substitutes(record)
    edited = bool(record.attack and record.attack.swaps)
    if pair is None or (pair.before == pair.after and not edited):
        return {"Ranked first": [unit.text.casefold() for unit in record.explanation]}
    after = [renamed.get(word, word) for word in pair.after]
    return {"Ranked first": pair.before, "After the edits" if edited else "With no edit, again": after}


def _stretches(record: Record, with_edits: bool) -> list[Stretch]:
    swaps = record.attack.swaps if record.attack and with_edits else []
    tops = [] if with_edits else record.explanation[:TOP]
    marked: list[Swap | RankedUnit] = [*swaps, *tops]
    cuts = sorted({0, len(record.text), *(at for each in marked for at in (each.start, each.end))})
    found = []
    for start, end in pairwise([*cuts, cuts[-1]]):
        found += [Stretch(swap.substitute, "added") for swap in swaps if swap.end == start]
        removed, top = (any(each.start <= start < each.end for each in spans) for spans in (swaps, tops))
        found.append(Stretch(record.text[start:end], "removed" if removed else "top" if top else "plain"))
    return [each for each in found if each.text]


def _shortened(stretches: list[Stretch]) -> list[Stretch]:
    if sum(len(each.text) for each in stretches) <= _WHOLE:
        return stretches
    kept = stretches[:_MOST_PIECES]
    side = max(_CONTEXT, _WHOLE // (len(kept) + 1))
    short = [
        Stretch(f"{text[:side].rsplit(' ', 1)[0]} […] {text[-side:].split(' ', 1)[-1]}", kind)
        if len(text) > 2 * side + 10
        else Stretch(text, kind)
        for text, kind in kept
    ]
    return short + [Stretch(" […]", "plain")] * (len(kept) < len(stretches))
