"""The model's reasons across the data: the words that most often lead, and those that most often lose the lead."""

from collections import Counter, defaultdict
from typing import NamedTuple

from auditkit.records.schema import Record
from auditkit.report.rankings import TOP, compared_pair
from auditkit.verdict.scores import ScoredRun, class_name

_LISTED = 8


class Word(NamedTuple):
    text: str
    # The documents in which it happened, of those in which it could.
    documents: int
    among: int


class Reasons(NamedTuple):
    explainer: str
    documents: int
    leading: list[Word]
    # None where no ranking was compared with another.
    fragile: list[Word] | None


def leading_words(record: Record) -> list[str]:
    """A word without a positive weight is no reason for the class, wherever it stands."""
    words: dict[str, None] = {}
    for unit in record.explanation:
        if len(words) == TOP or unit.weight <= 0:
            break
        words[unit.text.casefold()] = None
    return list(words)


def fallen_words(record: Record) -> list[str]:
    pair = compared_pair(record)
    return [word for word in pair.before[:TOP] if word not in pair.after[:TOP]] if pair else []


def reasons_by_class(scored: ScoredRun) -> dict[str | None, list[Reasons]]:
    """The commonest class first; a regressor has the one class None. Redacted words are alike only by position."""
    if scored.info.redacted:
        return {}
    records: dict[int | None, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for name in scored.records:
        for record in scored.audited(name):
            records[record.target][name].append(record)
    return {
        class_name(scored.info.model, target): [_reasons(name, own) for name, own in records[target].items()]
        for target in sorted(records, key=lambda target: (-max(map(len, records[target].values())), target))
    }


def _reasons(explainer: str, records: list[Record]) -> Reasons:
    present = Counter(word for record in records for word in {unit.text.casefold() for unit in record.explanation})
    pairs = [pair for record in records if (pair := compared_pair(record))]
    on_top = Counter(word for pair in pairs for word in pair.before[:TOP])
    return Reasons(
        explainer,
        len(records),
        _commonest([leading_words(record) for record in records], present),
        _commonest([fallen_words(record) for record in records], on_top) if pairs else None,
    )


def _commonest(lists: list[list[str]], chances: Counter[str]) -> list[Word]:
    """Among equally common words, the one that missed fewer chances comes first, then the one that stood higher."""
    documents, places = Counter[str](), Counter[str]()
    for words in lists:
        documents.update(words)
        places.update({word: place for place, word in enumerate(words)})
    ranked = sorted(documents, key=lambda word: (-documents[word], chances[word], places[word], word))
    return [Word(word, documents[word], chances[word]) for word in ranked[:_LISTED]]
