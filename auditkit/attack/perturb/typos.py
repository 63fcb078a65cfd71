"""One slip of the keyboard in a word of any alphabet."""

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice, zip_longest

import regex

from auditkit.attack.perturb.data import read_rows
from auditkit.attack.perturb.languages import has_frequencies, is_function_word, is_ordinary_word, zipf
from auditkit.attack.perturb.prose import Prose
from auditkit.seeds import derive_seed
from auditkit.settings.methods import ENOUGH_EDITS

# In keystrokes. A shorter word cannot be recognised after a slip, and a longer one is no word.
_MIN_LENGTH, _MAX_LENGTH = 4, 40
_MIN_LENGTH_UNCHECKED = 6
_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}\u200c\u200d]*")
_MARKS_IN_A_ROW = regex.compile(r"\p{M}(?=\p{M})")
_KEYBOARDS = read_rows("keyboards.txt")
_HANGUL = regex.compile(r"\p{Hangul}+")
_HANGUL_FINAL = regex.compile("[\u11a8-\u11c2]")


def typos(prose: Prose, per_word: int = ENOUGH_EDITS) -> Iterator[tuple[int, int, str]]:
    """Up to `per_word` slips for each word. Function words, numbers, names and very short words have none."""
    language = prose.language
    # In English without capitals, only the dictionary tells a name from a word.
    hides_names = language == "en" and prose.has_no_capitals
    for word in prose.open_words:
        if not is_function_word(word.text, language) and (not hides_names or is_ordinary_word(word.text, language)):
            yield from ((word.start, word.end, typo) for typo in _typos(word.text, language, per_word))


@lru_cache(maxsize=16_384)
def _typos(word: str, language: str, count: int) -> tuple[str, ...]:
    """The kinds of slip take turns. The word itself decides their order, and the place of each."""
    keystrokes = unicodedata.normalize("NFD", word) if _HANGUL.fullmatch(word) else word
    if not (_LETTERS.fullmatch(word) and _MIN_LENGTH <= len(keystrokes) <= _MAX_LENGTH):
        return ()
    kinds = [
        sorted((typo for typo in kind if _is_typo(typo, word, language)), key=derive_seed)
        for kind in _slips(keystrokes, language)
    ]
    first = derive_seed(word) % len(kinds)
    in_turns = (typo for turn in zip_longest(*kinds[first:], *kinds[:first]) for typo in turn if typo)
    return tuple(islice(dict.fromkeys(in_turns), count))


def _slips(word: str, language: str) -> list[list[str]]:
    """A list for each kind. The first letter stays, as a reader finds the word by it."""
    if _HANGUL.fullmatch(word):
        # Any other slip breaks up a syllable's block.
        finals = (match.start() for match in _HANGUL_FINAL.finditer(word))
        return [[unicodedata.normalize("NFC", word[:i] + word[i + 1 :]) for i in finals]]
    places = range(1, len(word))
    swapped = [word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in places[:-1]]
    if not has_frequencies(language):
        # Nothing tells whether the result is a word, so only the slips that seldom make one are left.
        doubled_first = word[0] + (word if word.isupper() else word[0].lower() + word[1:])
        return [swapped[:-2], [doubled_first]] if len(word) >= _MIN_LENGTH_UNCHECKED else [[]]
    return [
        [word[:i] + key + word[i + 1 :] for i in places for key in _near_keys(word[i], language)],
        swapped,
        [word[:i] + word[i + 1 :] for i in places],
        [word[:i] + word[i] + word[i:] for i in places],
    ]


def _is_typo(typo: str, word: str, language: str) -> bool:
    """A new string that can be displayed, and no word of the language, nor of English, which many texts mix in."""
    if typo == word or len(_MARKS_IN_A_ROW.findall(typo)) > len(_MARKS_IN_A_ROW.findall(word)):
        return False
    return not (zipf(typo, language) or zipf(typo, "en", "small") or is_function_word(typo, language))


@cache
def _near_keys(letter: str, language: str) -> list[str]:
    """On the language's keyboard, or else on the first that has the letter. A vowel sign gives way only to another."""
    layouts = sorted(_KEYBOARDS, key=lambda layout: language not in layout[0].split(","))
    rows = next((rows for _, *rows in layouts if letter.lower() in "".join(rows)), [])
    keys = {(r, c): key for r, row in enumerate(rows) for c, key in enumerate(row)}
    near = []
    for r, c in (place for place, key in keys.items() if key == letter.lower()):
        # Each row is set a little to the right of the one above it.
        places = [(r, c - 1), (r, c + 1), (r - 1, c), (r - 1, c + 1), (r + 1, c - 1), (r + 1, c)]
        near += [keys[place].upper() if letter.isupper() else keys[place] for place in places if place in keys]
    return [key for key in near if len(key) == 1 and unicodedata.category(key)[0] == unicodedata.category(letter)[0]]
