"""Derives the American and British spellings in auditkit/attack/perturb/data from SCOWL's word lists.

    python scripts/derive_spellings.py /usr/share/dict/scowl

The folder is the one that Debian's scowl installs. The output is the same on every run.
"""

import argparse
import gzip
import re
from collections.abc import Iterator
from pathlib import Path

# SCOWL's larger sizes hold rare words, which the rules below would pair by chance.
MAX_SIZE = 60
# The regular differences, American first. Others ("mom" and "mum") are changes of word.
DIFFERENCES = [
    ("or", "our"), ("(?<=[iy])z", "s"), ("(?<=[bghtv])er", "re"), ("er(?=ed|ing)", "r"),
    ("(?<=[aeiou])l", "ll"), ("ll", "l"), ("e(?![sd]?$)", "ae"), ("e(?![sd]?$)", "oe"),
    ("ense", "ence"), ("og", "ogue"), ("gray", "grey"), ("(?<=m)ol", "oul"), ("sulf", "sulph"), ("skep", "scep"),
]  # fmt: skip
OUTPUT = Path(__file__).parents[1] / "auditkit/attack/perturb/data/scowl-spellings.txt.gz"


def read(folder: Path, region: str, max_size: int) -> set[str]:
    paths = [path for path in folder.glob(f"{region}-words.*") if int(path.suffix[1:]) <= max_size]
    return {word for path in paths for word in path.read_text(encoding="utf-8").split() if re.fullmatch("[a-z]+", word)}


def respellings(word: str) -> Iterator[str]:
    for american, british in DIFFERENCES:
        for match in re.finditer(american, word):
            yield word[: match.start()] + british + word[match.end() :]


def derive(folder: Path) -> list[str]:
    """Pairs of which each spelling belongs to one region alone, so that neither has a second sense in the other."""
    american, british = read(folder, "american", MAX_SIZE), read(folder, "british", MAX_SIZE)
    shared = read(folder, "english", MAX_SIZE) | (american & british)
    american, british = american - shared, british - shared
    lines = []
    for word in sorted(american):
        once = set(respellings(word))
        found = once & british or {twice for other in once for twice in respellings(other)} & british
        if len(found) == 1:
            lines.append(f"{word} {found.pop()}")
    return lines


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    pairs = derive(parser.parse_args().folder)
    header = "# An American spelling and its British one. From SCOWL: see scowl-notice.txt."
    OUTPUT.write_bytes(gzip.compress("\n".join([header, *pairs, ""]).encode(), mtime=0))
    print(f"{len(pairs)} pairs")
