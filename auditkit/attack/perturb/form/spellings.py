"""American and British spellings of one word: "color" and "colour"."""

from collections.abc import Iterator
from functools import cache

from auditkit.attack.perturb.data import read_lines
from auditkit.attack.perturb.prose import Prose
from auditkit.attack.perturb.words import match_case


def regional_spellings(prose: Prose) -> Iterator[tuple[int, int, str]]:
    if prose.language != "en":
        return
    for word in prose.words:
        stem = word.folded.removesuffix("'s")
        if (other := _spellings().get(stem)) and not prose.is_name(word):
            yield word.start, word.end, match_case(other, word.text) + word.text[len(stem) :]


@cache
def _spellings() -> dict[str, str]:
    pairs = dict(line.split() for line in read_lines("scowl-spellings.txt.gz"))
    return pairs | {british: american for american, british in pairs.items()}
