"""Derives the tables in auditkit/attack/perturb/data from WordNet 3.0's database files.

    python scripts/derive_synonyms.py /usr/share/wordnet

The folder is the one that Debian's wordnet-base installs. The output is the same on every run.
"""

import argparse
import gzip
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

PARTS = {"noun": "NOUN", "verb": "VERB", "adj": "ADJ", "adv": "ADV"}
POINTER_PARTS = {"n": "noun", "v": "verb", "a": "adj", "s": "adj", "r": "adv"}
SENSE_KEY_PARTS = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}

# The shared senses must be what the word nearly always means, and what a reader takes the substitute to mean.
MIN_WORD_SHARE = 0.7
MIN_SUBSTITUTE_SHARE = 0.6
# A word that is mostly another part of speech is likelier to be a tagging error than a use of this one.
MIN_PART_SHARE = 0.3
# Uses of the substitute in those senses in the sense-tagged corpus. This keeps out rare and archaic words.
MIN_SUBSTITUTE_USES = 2
# Lexicographer files (animals, body parts, plants, substances) whose synonyms are mostly jargon.
JARGON_FILES = {5, 8, 20, 27}

Key = tuple[str, str]  # A part of speech, and a lemma or a synset's offset.


class Pointer(NamedTuple):
    symbol: str
    target: Key
    # Words are numbered from 1; 0 stands for the whole synset.
    source_word: int
    target_word: int


@dataclass(frozen=True)
class Synset:
    file: int
    words: tuple[str, ...]
    pointers: tuple[Pointer, ...]
    frames: tuple[tuple[int, int], ...]
    # Adjectives that stand only before a noun, or only after a verb, by their marker.
    placement: dict[str, str]

    def frames_of(self, word: str) -> set[int]:
        return {frame for frame, owner in self.frames if owner in (0, self.words.index(word) + 1)}

    def is_marked(self, word: str) -> bool:
        """Slang, a slur, a trade name, a regional or an archaic word."""
        owners = (0, self.words.index(word) + 1)
        return any(pointer.symbol in (";u", ";r") and pointer.source_word in owners for pointer in self.pointers)

    def allows(self, word: str, substitute: str) -> bool:
        return (
            self.file not in JARGON_FILES
            and not (self.is_marked(word) or self.is_marked(substitute))
            and self.frames_of(word) <= self.frames_of(substitute)
            and self.placement[substitute] in ("", self.placement[word])
        )


def rows(path: Path) -> Iterator[list[str]]:
    for line in path.read_text(encoding="utf-8").splitlines():
        if not line.startswith(" "):
            yield line.partition("|")[0].split()


def parse_synset(row: list[str]) -> Synset:
    start = 5 + 2 * int(row[3], 16)
    end = start + 4 * int(row[start - 1])
    entries = [entry.partition("(") for entry in row[4 : start - 1 : 2]]
    pointers = (
        Pointer(row[i], (POINTER_PARTS[row[i + 2]], row[i + 1]), int(row[i + 3][:2], 16), int(row[i + 3][2:], 16))
        for i in range(start, end, 4)
    )
    frames = ((int(row[i + 1]), int(row[i + 2], 16)) for i in range(end + 1, len(row), 3))
    placement = {word: marker for word, _, marker in entries}
    return Synset(int(row[1]), tuple(word for word, _, _ in entries), tuple(pointers), tuple(frames), placement)


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.synsets = {(part, row[0]): parse_synset(row) for part in PARTS for row in rows(folder / f"data.{part}")}
        self.senses = {
            (part, row[0]): [(part, offset) for offset in row[-int(row[2]) :]]
            for part in PARTS
            for row in rows(folder / f"index.{part}")
        }
        self.uses: defaultdict[Key, Counter[Key]] = defaultdict(Counter)
        for sense_key, number, count in rows(folder / "cntlist.rev"):
            lemma, _, code = sense_key.partition("%")
            word = (SENSE_KEY_PARTS[code[0]], lemma)
            for sense in self.senses.get(word, [])[int(number) - 1 : int(number)]:
                self.uses[word][sense] += int(count)

    def share(self, word: Key, senses: Iterable[Key]) -> float:
        """How often the word has one of these senses. A prior that falls with rank covers the unseen ones."""
        weights = {sense: self.uses[word][sense] + 1 / rank for rank, sense in enumerate(self.senses[word], 1)}
        return sum(weights[sense] for sense in senses) / sum(weights.values())

    def part_share(self, word: Key) -> float:
        """How often the lemma is this part of speech."""
        uses = {part: self.uses[part, word[1]].total() + 1 for part in PARTS if (part, word[1]) in self.senses}
        return uses[word[0]] / sum(uses.values())

    def synonyms(self, word: Key) -> list[str]:
        """The lemma's safe synonyms, the most used first."""
        part, lemma = word
        shared = defaultdict(list)
        for sense in self.senses[word]:
            synset = self.synsets[sense]
            for other in synset.words:
                if lemma in synset.words and other != lemma and is_plain(other) and synset.allows(lemma, other):
                    shared[other].append(sense)
        uses = {other: sum(self.uses[part, other][sense] for sense in senses) for other, senses in shared.items()}
        safe = [
            other
            for other, senses in shared.items()
            if uses[other] >= MIN_SUBSTITUTE_USES
            and not is_derived(lemma, other)
            and self.share(word, senses) >= MIN_WORD_SHARE
            and self.share((part, other), senses) >= MIN_SUBSTITUTE_SHARE
            and self.part_share((part, other)) >= MIN_PART_SHARE
        ]
        return sorted(safe, key=lambda other: (-uses[other], other))


def is_plain(word: str) -> bool:
    return re.fullmatch(r"[a-z]{3,}", word) is not None


def is_derived(first: str, second: str) -> bool:
    """One word is the other with a suffix, which shifts its sense or its use: vote and voting, red and reddish."""
    short, long = sorted([first, second], key=len)
    return re.fullmatch(rf"{short[:-1]}.{{0,2}}(ing|ish|al|ity|ation|age|ic|s)", long) is not None


def synonym_lines(wordnet: WordNet) -> Iterator[str]:
    for word in wordnet.senses:
        if is_plain(word[1]) and wordnet.part_share(word) >= MIN_PART_SHARE and (found := wordnet.synonyms(word)):
            yield " ".join([PARTS[word[0]], word[1], *found])


def antonym_lines(wordnet: WordNet) -> Iterator[str]:
    for synset in wordnet.synsets.values():
        for pointer in synset.pointers:
            if pointer.symbol == "!":
                opposite = wordnet.synsets[pointer.target].words[pointer.target_word - 1]
                pair = sorted([synset.words[pointer.source_word - 1], opposite])
                if all(map(is_plain, pair)):
                    yield " ".join(pair)


def expression_lines(wordnet: WordNet) -> Iterator[str]:
    """Entries of two to four words, such as "take place" and "hot dog"."""
    for synset in wordnet.synsets.values():
        for word in synset.words:
            if re.fullmatch(r"[a-z']+(_[a-z']+){1,3}", word) and synset.file not in (5, 20):
                yield word.replace("_", " ")


def write(path: Path, lines: Iterable[str]) -> None:
    distinct = sorted(set(lines))
    path.write_bytes(gzip.compress("".join(f"{line}\n" for line in distinct).encode(), mtime=0))
    print(f"{path.name}: {len(distinct)} lines")


def notice(folder: Path) -> str:
    """The licence, which heads every data file in numbered lines."""
    lines = (folder / "data.adv").read_text(encoding="utf-8").splitlines()
    return "".join(re.sub(r"^ +\d+ ", "", line).rstrip() + "\n" for line in lines if line.startswith(" "))


def main() -> None:
    parser = argparse.ArgumentParser(description="Derives auditkit's tables from WordNet 3.0.")
    parser.add_argument("wordnet", type=Path, help="the folder with data.noun, index.noun and cntlist.rev")
    parser.add_argument(
        "--out", type=Path, default=Path(__file__).resolve().parents[1] / "auditkit/attack/perturb/data"
    )
    arguments = parser.parse_args()
    wordnet = WordNet(arguments.wordnet)
    write(arguments.out / "wordnet-synonyms.txt.gz", synonym_lines(wordnet))
    write(arguments.out / "wordnet-antonyms.txt.gz", antonym_lines(wordnet))
    write(arguments.out / "wordnet-expressions.txt.gz", expression_lines(wordnet))
    (arguments.out / "wordnet-notice.txt").write_text(notice(arguments.wordnet), encoding="utf-8")


if __name__ == "__main__":
    main()
