"""Substitutes by nearness: TextAttack's counter-fitted vectors, or a user's file of neighbours, vectors or senses."""

import hashlib
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from auditkit.attack.perturb.languages import detect
from auditkit.attack.perturb.mythes import MyThes, is_mythes
from auditkit.attack.perturb.vectors import Neighbours, counter_fitted
from auditkit.errors import InputError, describe, unknown

NAMED_SOURCES = ("contextual", "wordnet", "counter-fitted")
_MIN_COSINE = 0.5
_SAMPLED_WORDS = 200
# Files of vectors list the commonest words first, and end in names and debris.
_COMMON_VECTORS = 10_000
_TABLE = TypeAdapter(dict[str, list[str | tuple[str, float]]])


class NeighbourSource:
    """A word's neighbours at a cosine of at least 0.5, as in the paper."""

    def __init__(self, name: str, count: int) -> None:
        neighbours, words = (counter_fitted(), []) if name == "counter-fitted" else _read(_file(name))
        self._sample = words[:: 1 + len(words) // _SAMPLED_WORDS]
        # A thesaurus lists only the base form of a word, with all of its senses, however rare.
        self.is_thesaurus = name != "counter-fitted" and is_mythes(_file(name))
        self._neighbours = lru_cache(maxsize=16_384)(neighbours)
        self._count = count

    @cached_property
    def language(self) -> str:
        """A two-letter code, told from a sample of the source's words."""
        return detect(" ".join(self._sample).lower())

    def nearest(self, word: str) -> list[str]:
        return [other for other, cosine in self._neighbours(word, self._count) if cosine >= _MIN_COSINE]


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


def _read(path: Path) -> tuple[Neighbours, list[str]]:
    """The file's neighbours, and words that show its language."""
    try:
        if is_mythes(path):
            thesaurus = MyThes(path)
            return thesaurus.neighbours, thesaurus.words
        return _read_table(path) if path.suffix.lower() == ".json" else _read_vectors(path)
    except ValidationError as error:
        raise InputError(
            f'The synonym file {path} must be JSON like {{"film": ["movie"]}} or {{"film": [["movie", 0.9]]}}: '
            f"{error.errors()[0]['msg']}."
        ) from error
    except (OSError, LookupError, ValueError) as error:
        raise InputError(
            f"The synonym file {path} cannot be read ({describe(error)}). "
            "Give neighbours in a .json file, a MyThes .dat, or UTF-8 text with a word and its vector on each line."
        ) from error


def _read_table(path: Path) -> tuple[Neighbours, list[str]]:
    table = _TABLE.validate_json(path.read_text(encoding="utf-8-sig"))
    if not any(table.values()):
        raise ValueError("it has no neighbours")
    folded = {word.lower(): listed for word, listed in table.items()} | table

    def neighbours(word: str, count: int) -> list[tuple[str, float]]:
        return [(item, 1.0) if isinstance(item, str) else item for item in folded.get(word, [])[:count]]

    return neighbours, [each for word in table for each in (word, *(other for other, _ in neighbours(word, 2)))]


def _read_vectors(path: Path) -> tuple[Neighbours, list[str]]:
    """GloVe's text format, or word2vec's, which starts with a line of two counts."""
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

    def neighbours(word: str, count: int) -> list[tuple[str, float]]:
        if word not in index:
            return []
        cosines = vectors @ vectors[index[word]]
        nearest = np.argsort(-cosines, kind="stable")[: count + 1]
        return [(words[row], float(cosines[row])) for row in nearest if row != index[word]][:count]

    return neighbours, words[:_COMMON_VECTORS]
