"""A copy of a run in a new folder, redacted on request."""

from pathlib import Path

from auditkit.errors import InputError
from auditkit.records.folder import append_record, read_run, start_run
from auditkit.records.redaction import redact_info, redact_record


def copy_run(source: Path, target: Path, *, redact: bool) -> None:
    run = read_run(source)
    redact = redact and not run.info.redacted
    start_run(target, redact_info(run.info) if redact else run.info)
    try:
        for record in run.records:
            append_record(target, redact_record(record) if redact else record)
    except OSError as error:
        raise InputError(f"Cannot write to {target}: {error.strerror}.") from error
