"""How much the attack may spend on one document, and what it is likely to spend. Nothing here loads a network."""

from math import ceil, sqrt

from auditkit.settings.attack import AttackSettings
from auditkit.settings.methods import ENOUGH_EDITS

# An explanation that gives the model this many words, as LIME does for a long review, is made for one copy only.
_COSTLY = 1_000_000
_MOST_COPIES = 32
# The words for which it wants substitutes: so many for each copy, up to a limit.
_WORDS_PER_COPY, _MOST_WORDS = 12, 24

# Typical of reviews: the edits for each word, the share of an explanation's inputs that an edit changes, and the
# passes that blame asks for.
_EDITS_PER_WORD, _CHANGED, _BLAME = 0.25, 0.8, 200
# Processor seconds on one core: to find and check the contextual substitutes of a word, and to read a word with the
# encoder and the language model before and after the edits.
_SUBSTITUTE_SECONDS, _READING_SECONDS = 0.35, 0.015


def copies_to_explain(settings: AttackSettings, words: int, explanation: float) -> int:
    """Return how many edited copies the default search explains in full, given the passes of one explanation.

    Each further copy finds less. So an explanation at a quarter of the cost gets only twice the copies.
    """
    affordable = int(sqrt(_COSTLY / max(1, explanation * words)))
    needed = ceil(ENOUGH_EDITS / settings.budget(words))
    return settings.finalists or max(needed, min(affordable, _MOST_COPIES))


def words_to_replace(copies: int) -> int:
    """Return for how many words the default search wants substitutes of each kind."""
    return min(_WORDS_PER_COPY * copies, _MOST_WORDS)


def expected_passes(settings: AttackSettings, words: int, explanation: float) -> tuple[float, float]:
    """Return the passes of the search and of the fresh-seed check. `explanation` is the passes of one."""
    edits = max(ENOUGH_EDITS, _EDITS_PER_WORD * words)
    grouped = min(edits, copies_to_explain(settings, words, explanation))
    copies = {"grouped": grouped, "greedy": edits, "random": 1, None: 0}[settings.traits.search]
    search = copies * _CHANGED * explanation * settings.search_seeds + min(copies, 3) * _BLAME
    # With one fresh seed, only a copy that was chosen among several is explained again.
    checks = 1 + (copies > 1) if settings.fresh_seeds == 1 else settings.fresh_seeds * (1 + _CHANGED * (copies > 0))
    return search, checks * explanation + 2 * words


def expected_language_seconds(settings: AttackSettings, words: int, explanation: float) -> float:
    """Return the processor seconds to propose and check a text's edits, with the default networks on a CPU."""
    if not settings.traits.edits:
        return 0.0
    reading = _READING_SECONDS * words * (settings.language_model != "none")
    if settings.synonyms != "contextual" or "synonyms" not in settings.first_kinds:
        return reading
    asked = _EDITS_PER_WORD * words
    if settings.traits.search == "grouped":
        asked = min(asked, words_to_replace(copies_to_explain(settings, words, explanation)))
    return reading + _SUBSTITUTE_SECONDS * asked
