"""Whether a folder's report is still the one that its records give."""

import re
from pathlib import Path
from typing import NamedTuple

from auditkit.errors import InputError
from auditkit.records.digest import run_digest
from auditkit.records.folder import SUMMARY_FILE, is_from_another_release, read_info
from auditkit.report import REPORT_FILE, report_files

_FLOAT = re.compile(r"-?\d+(?:\.\d+(?:e[-+]?\d+)?|e[-+]\d+)")


class Verification(NamedTuple):
    # Of the records as they are now.
    digest: str
    problems: list[str]
    # Whether the files were built again and compared, and not only their digest.
    is_rebuilt: bool = True


def verify_report(folder: Path) -> Verification:
    """A digest that agrees proves nothing about the page around it, so the page is also built again."""
    digest = run_digest(folder)
    if not (folder / REPORT_FILE).is_file():
        raise InputError(f"{folder} has no {REPORT_FILE} to verify. Write one with: auditkit report {folder}")
    if f'<meta name="auditkit-digest" content="{digest}">' not in _read(folder / REPORT_FILE):
        return Verification(digest, [f"{REPORT_FILE} lacks this digest: it was made from other records, or edited."])
    summary, files = report_files(folder)
    problems = [f"{name} is missing." for name in files if not (folder / name).is_file()]
    # Only the release that wrote a page can build the same one again.
    if is_from_another_release(read_info(folder)):
        problems += [] if summary.judgements else [f"{SUMMARY_FILE} holds no verdicts for these records."]
        return Verification(digest, problems, is_rebuilt=False)
    for name, text in files.items():
        if (folder / name).is_file() and _content(name, _read(folder / name)) != _content(name, text):
            problems.append(f"{name} is not what these records give: it was edited.")
    return Verification(digest, problems)


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode(errors="replace")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _content(name: str, text: str) -> str:
    """A summary's figures are written in full, and their last places differ from one machine to another."""
    text = text.replace("\r\n", "\n")
    return text if name.endswith(".html") else _FLOAT.sub(lambda figure: f"{float(figure[0]):z.8f}", text)
