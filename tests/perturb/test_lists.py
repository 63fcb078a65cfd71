"""The bundled lists are well formed, and WordNet's tables are what the script derives."""

import gzip
import re
import subprocess
import sys
from pathlib import Path

import pytest

from auditkit.attack.perturb import data
from auditkit.attack.perturb.context import Context
from auditkit.attack.perturb.words import is_plain

TAGS = {
    "CC",
    "CD",
    "DT",
    "EX",
    "IN",
    "JJ",
    "MD",
    "NN",
    "NNP",
    "NNS",
    "PRP",
    "RB",
    "VB",
    "VBD",
    "VBG",
    "VBN",
    "VBP",
    "VBZ",
}
WORDNET = Path("/usr/share/wordnet")


def test_reviewed_lines_hold_swappable_words_and_whole_patterns():
    for line in data.read_lines("reviewed.txt"):
        if re.fullmatch(r"\[(ANY|NOUN|VERB|ADJ|ADV)\]", line):
            continue
        words, *conditions = line.split(" | ")
        listed = words.replace(">", "", 1).split()
        assert len(set(listed)) == len(listed) > 1, line
        assert all(is_plain(word) and word.islower() for word in listed), line
        assert [condition.split()[0] for condition in conditions] in ([], ["only"], ["never"], ["only", "never"]), line
        for condition in conditions:
            for pattern in condition.split(" ", 1)[1].split(","):
                assert pattern.split().count("_") == 1 < len(pattern.split()), line
                assert set(re.findall(r"[A-Z]+", pattern)) <= TAGS, line


@pytest.mark.parametrize(
    ("patterns", "fits"),
    [("be _", True), ("_ NN", True), ("_ * .", True), (". PRP * _", True), ("_ to/for", False), (". _, _ films", True)],
)
def test_patterns(patterns, fits):
    assert Context(("they", "were", "good", "films"), ("PRP", "VBD", "JJ", "NNS"), 2).matches(patterns) is fits


@pytest.mark.skipif(not (WORDNET / "cntlist.rev").exists(), reason="Debian's wordnet-base is not installed")
def test_the_shipped_tables_are_the_script_s_output(tmp_path):
    script = Path(__file__).parents[2] / "scripts/derive_synonyms.py"
    subprocess.run([sys.executable, script, WORDNET, "--out", tmp_path], check=True, capture_output=True)
    derived = list(tmp_path.glob("*.gz"))
    assert len(derived) == 3
    for path in derived:
        assert gzip.decompress(path.read_bytes()).decode().splitlines() == data.read_lines(path.name)
    assert "WordNet 3.0 Copyright 2006 by Princeton University.  All rights reserved." in data.read_lines(
        "wordnet-notice.txt"
    )
