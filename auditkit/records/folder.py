"""The run folder: written as the run goes, and read back without a model."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from auditkit.errors import InputError, describe
from auditkit.records.migration import upgrade
from auditkit.records.schema import FORMAT_VERSION, Record, RunInfo

INFO_FILE = "run.json"
RECORDS_FILE = "records.jsonl"


@dataclass(frozen=True)
class RunData:
    """All that a run recorded."""

    info: RunInfo
    records: list[Record]


def check_unused(folder: Path) -> None:
    """Refuse a folder in which a new run could overwrite something."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists and is not an empty folder. Choose another --out.")


def start_run(folder: Path, info: RunInfo) -> None:
    check_unused(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / INFO_FILE).open("x", encoding="utf-8") as file:
            file.write(info.model_dump_json(indent=2) + "\n")
        (folder / RECORDS_FILE).touch()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error


def append_record(folder: Path, record: Record) -> None:
    with (folder / RECORDS_FILE).open("ab") as file:
        file.write(as_line(record))


def as_line(record: Record) -> bytes:
    # ASCII, so that no reader takes a U+2028 in someone's text for the end of a line.
    return json.dumps(record.model_dump(mode="json")).encode("ascii") + b"\n"


def read_run(folder: Path) -> RunData:
    """A retry replaces the failed record, which an unfinished run's file may still hold."""
    info = read_info(folder)
    records = [upgrade(record, info) for _, _, record in read_lines(folder)]
    latest = {(record.row, record.explainer): record for record in records}
    return RunData(
        info, [each for each in records if each.status != "error" or latest[each.row, each.explainer] is each]
    )


def read_info(folder: Path) -> RunInfo:
    if not (folder / INFO_FILE).is_file():
        raise InputError(f"{folder} is not a run folder: it has no {INFO_FILE}.")
    with _reading(INFO_FILE, folder):
        raw = json.loads((folder / INFO_FILE).read_bytes())
        if raw["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {raw['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade auditkit."
            )
        return RunInfo.model_validate(raw)


def read_lines(folder: Path) -> Iterator[tuple[int, int, Record]]:
    """Each record, after the start and the size of its line in bytes."""
    start = 0
    with _reading(RECORDS_FILE, folder), (folder / RECORDS_FILE).open("rb") as file:
        for number, line in enumerate(file, start=1):
            try:
                yield start, len(line), Record.model_validate_json(line)
            except ValidationError:
                # A run that was killed can leave its last line unfinished; the summary counts it as missing.
                if line.endswith(b"\n") and line.strip():
                    with _reading(f"line {number} of {RECORDS_FILE}", folder):
                        raise
            start += len(line)


@contextmanager
def _reading(place: str, folder: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"Cannot read {place} in {folder}: {describe(error)}") from error
