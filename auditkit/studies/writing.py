"""A study's findings as Markdown. Names come from users, so none of them is read as markup."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from auditkit.metrics.intervals import Estimate
from auditkit.report.tables import Table, export
from auditkit.running.files import writing
from auditkit.wording import number, printable


@dataclass(frozen=True)
class PageSection:
    title: str
    # Paragraphs, tables, and images beside the page.
    parts: Sequence[str | Table | Path]


def markdown(title: str, sections: Sequence[PageSection]) -> str:
    blocks = [f"# {_escaped(title)}\n"]
    for section in sections:
        blocks += [f"## {_escaped(section.title)}\n", *map(_part, section.parts)]
    return "\n".join(blocks)


def readable(estimate: Estimate | None) -> str:
    """With as many decimals as a figure of its size needs."""
    if estimate is None:
        return ""
    digits = 0 if abs(estimate.mean) >= 100 else 1 if abs(estimate.mean) >= 10 else 2
    ends = (
        "" if estimate.low == estimate.high else f" ({number(estimate.low, digits)} to {number(estimate.high, digits)})"
    )
    return number(estimate.mean, digits) + ends


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")


def _part(part: str | Table | Path) -> str:
    if isinstance(part, Table):
        return export(part, "markdown")
    return f"![{part.stem}]({part.name})\n" if isinstance(part, Path) else f"{_escaped(part)}\n"


def _escaped(text: str) -> str:
    # An underscore within a word is no markup.
    return re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
