"""The model's reasons across the data: the words that are most often among a document's top ones."""

from collections import Counter, defaultdict

from auditkit.records.schema import Record
from auditkit.report.rankings import UNDERLINED, sign_of, top_units
from auditkit.verdict.scores import ScoredRun, class_name

# A word, the signs that it had, the documents in which it led, and the documents that have it.
Word = tuple[str, str, int, int]


def reasons_by_class(scored: ScoredRun) -> dict[str | None, list[tuple[str, int, list[Word]]]]:
    """For each explained class, the commonest first: each explainer with its number of documents and its words."""
    records: dict[int | None, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for name in scored.records:
        for record in scored.audited(name):
            records[record.target][name].append(record)
    return {
        class_name(scored.info.model, target): [(name, len(own), _words(own)) for name, own in records[target].items()]
        for target in sorted(records, key=lambda target: (-max(map(len, records[target].values())), target))
    }


def _words(records: list[Record]) -> list[Word]:
    """The top words, the commonest first. Ties go to the one in fewer documents, then to the one that stood higher."""
    present = Counter[str]()
    places, signs = defaultdict(list), defaultdict(set)
    for record in records:
        present.update({unit.text.casefold() for unit in record.explanation})
        for place, unit in enumerate(top_units(record)[:UNDERLINED]):
            places[unit.text.casefold()].append(place)
            signs[unit.text.casefold()].add(sign_of(record, unit.weight))
    ranked = sorted(places, key=lambda word: (-len(places[word]), present[word], sum(places[word])))
    return [(word, "".join(sorted(signs[word])), len(places[word]), present[word]) for word in ranked]
