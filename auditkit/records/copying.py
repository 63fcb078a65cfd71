"""A copy of a run in a new folder, redacted on request."""

import json
from pathlib import Path

from auditkit.errors import InputError
from auditkit.records.folder import INFO_FILE, RECORDS_FILE, SUMMARY_FILE, as_line, check_unused, read_run
from auditkit.records.redaction import Redactor


def copy_run(source: Path, target: Path, redactor: Redactor | None = None) -> None:
    """Copies the records, and the verdicts that another release stored, since nothing can compute those again."""
    run = read_run(source)
    check_unused(target)
    redacted = {}
    if redactor:
        run = redactor.run(run)
        redacted[INFO_FILE] = run.info.model_dump_json(indent=2).encode() + b"\n"
        redacted[RECORDS_FILE] = b"".join(map(as_line, run.records))
        redacted[SUMMARY_FILE] = json.dumps(run.stored, indent=2).encode()
    try:
        target.mkdir(parents=True, exist_ok=True)
        for name in (INFO_FILE, RECORDS_FILE, *([SUMMARY_FILE] if run.stored else [])):
            (target / name).write_bytes(redacted[name] if redactor else (source / name).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot write to {target}: {error.strerror}.") from error
