"""The word lists that ship with auditkit. Those named wordnet-*, scowl-* and keyboards come from scripts/."""

import gzip
from importlib.resources import files


def read_lines(name: str) -> list[str]:
    """A list's lines, without comments and blank lines."""
    content = (files(__name__) / name).read_bytes()
    text = (gzip.decompress(content) if name.endswith(".gz") else content).decode()
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def read_rows(name: str) -> list[list[str]]:
    """The words on each of a list's lines."""
    return [line.split() for line in read_lines(name)]
