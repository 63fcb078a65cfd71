"""The one number that stands for all of a run's records."""

import hashlib
from pathlib import Path

from auditkit.errors import InputError
from auditkit.records.folder import INFO_FILE, RECORDS_FILE


def run_digest(folder: Path) -> str:
    """What `cat run.json records.jsonl | sha256sum` gives. The line ends that Git writes on Windows change nothing."""
    digest = hashlib.sha256()
    for name in (INFO_FILE, RECORDS_FILE):
        try:
            with (folder / name).open("rb") as file:
                for line in file:
                    digest.update(line.replace(b"\r\n", b"\n"))
        except OSError as error:
            raise InputError(f"Cannot read {name} in {folder}: {error.strerror}.") from error
    return digest.hexdigest()
