"""The run folder: written as the run goes, and read back without a model."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from auditkit.errors import InputError, refusing
from auditkit.records.migration import upgrade_info, upgrade_record, upgrade_summary
from auditkit.records.schema import FORMAT_VERSION, Record, RunInfo

INFO_FILE = "run.json"
RECORDS_FILE = "records.jsonl"
SUMMARY_FILE = "summary.json"
_STORED = ("format_version", "passed", "headline", "judgements", "recommendation", "spent")


@dataclass(frozen=True)
class RunData:
    """All that a run recorded."""

    info: RunInfo
    records: list[Record]
    # The verdicts of a run that another release made and finished: the parts of `summary.json` that hold them.
    stored: dict[str, Any] | None = None


def is_from_another_release(info: RunInfo) -> bool:
    """Such a run is only read. Its verdicts are those that it stored, and its files are never replaced."""
    return info.format_version != FORMAT_VERSION or info.versions.get("auditkit") != version("auditkit")


def check_unused(folder: Path) -> None:
    """Refuse a folder in which a new run could overwrite something."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists and is not an empty folder. Choose another --out.")


def as_line(record: Record) -> bytes:
    # ASCII, so that no reader takes a U+2028 in someone's text for the end of a line.
    return json.dumps(record.model_dump(mode="json")).encode("ascii") + b"\n"


def read_run(folder: Path, damaged: list[bytes] | None = None) -> RunData:
    """Reads a run. A record that was redone replaces the earlier one, which an unfinished run may still hold."""
    info = read_info(folder)
    latest: dict[tuple[int, str], Record] = {}
    finished_rows: set[int] = set()
    for number, record in _read_lines(folder, info, damaged):
        replaced = latest.pop((record.row, record.explainer), None)
        latest[record.row, record.explainer] = record
        if record.status != "error":
            finished_rows.add(record.row)
        fault = _foreign(record, replaced, info, len(finished_rows))
        if fault:
            raise InputError(
                f"Line {number} of {RECORDS_FILE} in {folder} {fault}, so the file holds more than one run's records. "
                "Remove the lines that were added. To grow a run, repeat its audit with a larger --limit or more "
                "explainers."
            )
    records = list(latest.values())
    return RunData(info, records, _stored_verdicts(folder, records) if is_from_another_release(info) else None)


def _stored_verdicts(folder: Path, records: list[Record]) -> dict[str, Any] | None:
    """Gives the verdicts in `summary.json`, or None if there are none, or they are for other records than these."""
    if not (folder / SUMMARY_FILE).is_file():
        return None
    with refusing(f"Cannot read {SUMMARY_FILE} in {folder}"):
        summary = upgrade_summary(json.loads((folder / SUMMARY_FILE).read_bytes()))
        if not summary["judgements"] or summary["spent"] != passes_spent(records):
            return None
        return {key: summary.get(key) for key in _STORED}


def passes_spent(records: list[Record]) -> int:
    return sum(passes for record in records for _, passes in record.passes)


def read_info(folder: Path) -> RunInfo:
    if not (folder / INFO_FILE).is_file():
        raise InputError(f"{folder} is not a run folder: it has no {INFO_FILE}.")
    with refusing(f"Cannot read {INFO_FILE} in {folder}"):
        raw = json.loads((folder / INFO_FILE).read_bytes())
        if raw["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {raw['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade auditkit."
            )
        return RunInfo.model_validate(upgrade_info(raw))


def _read_lines(folder: Path, info: RunInfo, damaged: list[bytes] | None) -> Iterator[tuple[int, Record]]:
    """Yields each line's number and its record. A damaged line is added to `damaged`, or refused if that is None."""
    with refusing(f"Cannot read {RECORDS_FILE} in {folder}"), (folder / RECORDS_FILE).open("rb") as file:
        for number, line in enumerate(file, start=1):
            try:
                yield number, Record.model_validate(upgrade_record(json.loads(line), info))
            except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
                # A run that was killed can leave its last line unfinished; the summary counts it as missing.
                if not line.endswith(b"\n") or not line.strip():
                    continue
                if damaged is None:
                    raise InputError(
                        f"Cannot read line {number} of {RECORDS_FILE} in {folder}: it is damaged. To redo it, "
                        f"repeat the audit with --out {folder}"
                    ) from None
                damaged.append(line)


def _foreign(record: Record, replaced: Record | None, info: RunInfo, finished_rows: int) -> str | None:
    """Says why this run cannot have written the record, or gives None if it can."""
    # A result is redone only to measure a test that it lacks.
    if replaced and replaced.status != "error" and replaced.settled == record.settled:
        return f"is a second result for row {record.row} and {record.explainer}"
    if record.status != "error" and record.explainer not in info.explainers:
        return f"is for {record.explainer}, which is not among the run's explainers"
    if finished_rows > info.data.chosen:
        return f"is for a document beyond the {info.data.chosen:,} that the run chose"
    return None


def run_digest(folder: Path) -> str:
    """Gives what `cat run.json records.jsonl | sha256sum` does, even with Windows' line ends."""
    digest = hashlib.sha256()
    for name in (INFO_FILE, RECORDS_FILE):
        with refusing(f"Cannot read {name} in {folder}"):
            digest.update((folder / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
