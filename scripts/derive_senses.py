"""Derives auditkit/attack/perturb/data/wordnet-senses.txt.gz from WordNet 3.0's database files.

    python scripts/derive_senses.py /usr/share/wordnet

The folder is the one that Debian's wordnet-base installs. The output is the same on every run.
`auditkit.attack.perturb.contextual.senses` describes the format.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import lemminflect
from derive_synonyms import PARTS, Key, Synset, WordNet, write

# WordNet's pointer symbols: hypernym; similar to, see also and verb group; antonym.
WIDER, SIMILAR, OPPOSITE = ("@",), ("&", "^", "$"), ("!",)


def members(wordnet: WordNet, key: Key) -> list[str]:
    """The sense's words that can be inflected. Names have capitals, and so are left out."""
    synset = wordnet.synsets[key]
    return [
        f"{word}:{wordnet.uses[key[0], word][key] + 1 / (wordnet.senses[key[0], word].index(key) + 1):.2g}"
        + ("*" if synset.is_marked(word) else "")
        for word in synset.words
        if word.isalpha() and word.islower() and lemminflect.getAllLemmas(word)
    ]


def targets(synset: Synset, symbols: tuple[str, ...]) -> set[Key]:
    return {pointer.target for pointer in synset.pointers if pointer.symbol in symbols}


def sense_lines(wordnet: WordNet) -> Iterator[str]:
    words = {key: found for key in wordnet.synsets if (found := members(wordnet, key))}
    kept, reached = set(), set(words)
    while reached:
        kept |= reached
        reached = {target for key in reached for target in targets(wordnet.synsets[key], WIDER + SIMILAR)} - kept
    numbers = {key: number for number, key in enumerate(sorted(kept))}
    for key, number in numbers.items():
        synset = wordnet.synsets[key]
        # "See also" leads from a verb to its phrasal verbs, which mean something else.
        similar = ("$",) if key[0] == "verb" else SIMILAR
        links = (sorted(targets(synset, symbols) & kept) for symbols in (WIDER, similar, OPPOSITE))
        fields = [" ".join(words.get(key, [])), *(" ".join(str(numbers[other]) for other in found) for found in links)]
        yield "|".join([f"{number:05}", PARTS[key[0]], str(synset.file), *fields])


def main() -> None:
    parser = argparse.ArgumentParser(description="Derives auditkit's table of word senses from WordNet 3.0.")
    parser.add_argument("wordnet", type=Path, help="the folder with data.noun, index.noun and cntlist.rev")
    parser.add_argument(
        "--out", type=Path, default=Path(__file__).resolve().parents[1] / "auditkit/attack/perturb/data"
    )
    arguments = parser.parse_args()
    write(arguments.out / "wordnet-senses.txt.gz", sense_lines(WordNet(arguments.wordnet)))


if __name__ == "__main__":
    main()
