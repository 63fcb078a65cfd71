"""Substitutes by nearness: TextAttack's counter-fitted vectors, or a user's file of neighbours, vectors or senses."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
import regex
from pydantic import TypeAdapter

from auditkit.attack.perturb.languages import detect
from auditkit.errors import InputError, refusing, unknown
from auditkit.settings.language import NAMED_SOURCES

# As in the paper.
_MIN_COSINE = 0.5
_SAMPLED_WORDS = 200
# Files of vectors list the commonest words first, and end in names and debris.
_COMMON_VECTORS = 10_000
_TABLE = TypeAdapter(dict[str, list[str | tuple[str, float]]])
# In a thesaurus, brackets mark an antonym, a wider term, a register or a region. "Main form" is no warning.
_SYNONYM = regex.compile(r"([\p{L}\p{M}]+)(?:(?: \([^().]*\))? \(Hauptform\))?")
_MARKED_SENSE = regex.compile(r"\b(?:fig|vulg|fam|coloq|ant|desus|p\. us)\.")


class Neighbours:
    """`nearest` gives a word's neighbours, the nearest first. `language` is told from a sample of `words`."""

    def __init__(self, nearest: Callable[[str], list[str]], words: list[str], is_thesaurus: bool = False) -> None:
        self.nearest = lru_cache(maxsize=16_384)(nearest)
        self.language = detect(" ".join(words[:: 1 + len(words) // _SAMPLED_WORDS]).lower())
        # A thesaurus lists only the base form of a word, with all of its senses, however rare.
        self.is_thesaurus = is_thesaurus


def load_neighbours(name: str, count: int) -> Neighbours | None:
    """The source that `attack.synonyms` names, with up to `count` neighbours a word. None for a bundled source."""
    if name in NAMED_SOURCES:
        return _counter_fitted(count) if name == "counter-fitted" else None
    path = _file(name)
    advice = (
        'Give JSON like {"film": ["movie"]} or {"film": [["movie", 0.9]]} in a .json file, a MyThes .dat, or UTF-8 '
        "text with a word and its vector on each line."
    )
    with refusing(f"The synonym file {path} cannot be read", advice):
        if path.suffix.lower() == ".json":
            return _read_table(path, count)
        with path.open("rb") as file:
            # A thesaurus starts with the name of its encoding, where a file of vectors has several fields.
            is_thesaurus = path.suffix.lower() == ".dat" and len(file.readline().split()) == 1
        return _read_mythes(path, count) if is_thesaurus else _read_vectors(path, count)


def source_name(name: str) -> str:
    """How a run records the source. A file's hash tells its versions apart."""
    if name in NAMED_SOURCES:
        return name
    path = _file(name)
    with path.open("rb") as file:
        return f"{path.name} (sha256 {hashlib.file_digest(file, 'sha256').hexdigest()[:12]})"


def _file(name: str) -> Path:
    path = Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"{unknown('synonym source', name, NAMED_SOURCES)} Or give the path of a file that exists.")
    return path


def _counter_fitted(count: int) -> Neighbours:
    # The import takes seconds, and `auditkit edits` needs it for nothing else.
    from textattack.shared import WordEmbedding

    advice = "Give a local file of neighbours or vectors with --set attack.synonyms=FILE."
    with refusing("The counter-fitted vectors cannot be downloaded through TextAttack", advice):
        vectors = WordEmbedding.counterfitted_GLOVE_embedding()

    def nearest(word: str) -> list[str]:
        try:
            index = vectors.word2index(word)
        except KeyError:
            return []
        rows = map(int, vectors.nearest_neighbours(index, count))
        return [vectors.index2word(row) for row in rows if vectors.get_cos_sim(index, row) >= _MIN_COSINE]

    return Neighbours(nearest, [])


def _read_table(path: Path, count: int) -> Neighbours:
    table = _TABLE.validate_python(json.loads(path.read_bytes()))
    if not any(table.values()):
        raise ValueError("it has no neighbours")
    folded = {word.lower(): listed for word, listed in table.items()} | table

    def first(word: str, most: int) -> Iterable[tuple[str, float]]:
        return ((item, 1.0) if isinstance(item, str) else item for item in folded.get(word, [])[:most])

    words = [each for word in table for each in (word, *(other for other, _ in first(word, 2)))]
    return Neighbours(lambda word: [other for other, cosine in first(word, count) if cosine >= _MIN_COSINE], words)


def _read_vectors(path: Path, count: int) -> Neighbours:
    """Reads GloVe's text format, or word2vec's, which starts with a line of two counts."""
    words, rows = [], []
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file):
            fields = line.encode().split()
            if fields and not (number == 0 and len(fields) == 2 and fields[0].isdigit()):
                words.append(fields[0].decode())
                rows.append(np.array(fields[1:], dtype=np.float32))
    if len({len(row) for row in rows}) != 1 or len(rows[0]) == 0:
        raise ValueError("its lines do not hold vectors of one length")
    vectors = np.asarray_chkfinite(rows)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
    index = {word: row for row, word in enumerate(words)}

    def nearest(word: str) -> list[str]:
        if word not in index:
            return []
        cosines = vectors @ vectors[index[word]]
        best = np.argsort(-cosines, kind="stable")[: count + 1]
        return [words[row] for row in best if row != index[word] and cosines[row] >= _MIN_COSINE][:count]

    return Neighbours(nearest, words[:_COMMON_VECTORS])


def _read_mythes(path: Path, count: int) -> Neighbours:
    """Reads LibreOffice's format. Each entry is a line `word|number` and so many lines `label|synonym|synonym…`."""
    first, _, content = path.read_bytes().partition(b"\n")
    encoding = first.decode("utf-8-sig").strip().removeprefix("microsoft-")
    lines = (line.strip() for line in content.decode(encoding).split("\n") if line.strip())
    senses: dict[str, list[str]] = {}
    for line in lines:
        word, bar, number = line.rpartition("|")
        if not (bar and number.isdecimal()):
            raise ValueError(f"an entry starts with {line[:40]!r}, not with a word and its number of senses")
        own = list(islice(lines, int(number)))
        if len(own) < int(number):
            raise ValueError(f"it ends in the middle of the entry {word!r}")
        if " " not in word:
            senses.setdefault(word.lower(), []).extend(own)
    if not senses:
        raise ValueError("it has no entry for a single word")
    return Neighbours(lambda word: _synonyms(word, senses)[:count], list(senses), is_thesaurus=True)


def _synonyms(word: str, senses: dict[str, list[str]]) -> list[str]:
    """The word's unmarked synonyms of one word. Those that share the most senses come first."""
    shared: Counter[str] = Counter()
    for sense in dict.fromkeys(senses.get(word.lower(), ())):
        label, *listed = sense.split("|")
        if not _MARKED_SENSE.search(label):
            matches = (_SYNONYM.fullmatch(entry.strip()) for entry in listed)
            shared.update(match[1] for match in matches if match and match[1].lower() != word.lower())
    return [other for other, _ in shared.most_common()]
