"""Reads a MyThes thesaurus, the format of LibreOffice's."""

from collections import Counter
from pathlib import Path

import regex

# A note in brackets marks an antonym, a wider term, a register or a region. Only "main form" is no warning.
_SYNONYM = regex.compile(r"([\p{L}\p{M}]+)(?:(?: \([^().]*\))? \(Hauptform\))?")
_MARKED_SENSE = regex.compile(r"\b(?:fig|vulg|fam|coloq|ant|desus|p\. us)\.")
_HEADING = regex.compile(r"(.*)\|(\d+)")


def is_mythes(path: Path) -> bool:
    """Its first line is the name of its encoding, where a file of vectors has several fields."""
    if path.suffix.lower() != ".dat":
        return False
    with path.open("rb") as file:
        return len(file.readline().split()) == 1


class MyThes:
    """After the encoding, each entry is a line `word|count` and so many lines `part of speech|synonym|synonym…`."""

    def __init__(self, path: Path) -> None:
        first, _, content = path.read_bytes().partition(b"\n")
        encoding = first.decode("utf-8-sig").strip().removeprefix("microsoft-")
        lines = (line.strip() for line in content.decode(encoding).split("\n") if line.strip())
        self._senses: dict[str, dict[str, None]] = {}
        for line in lines:
            if not (heading := _HEADING.fullmatch(line)):
                raise ValueError(f"an entry starts with {line[:40]!r}, not with a word and its number of senses")
            senses = [sense for _, sense in zip(range(int(heading[2])), lines, strict=False)]
            if len(senses) < int(heading[2]):
                raise ValueError(f"it ends in the middle of the entry {heading[1]!r}")
            if " " not in heading[1]:
                self._senses.setdefault(heading[1].lower(), {}).update(dict.fromkeys(senses))
        if not self._senses:
            raise ValueError("it has no entry for a single word")

    @property
    def words(self) -> list[str]:
        return list(self._senses)

    def neighbours(self, word: str, count: int) -> list[tuple[str, float]]:
        """Unmarked single words. Those that share the most senses with the word come first."""
        shared: Counter[str] = Counter()
        for sense in self._senses.get(word.lower(), ()):
            label, *listed = sense.split("|")
            if not _MARKED_SENSE.search(label):
                plain = (match[1] for entry in listed if (match := _SYNONYM.fullmatch(entry.strip())))
                shared.update(other for other in plain if other.lower() != word.lower())
        return [(other, 1.0) for other, _ in shared.most_common(count)]
