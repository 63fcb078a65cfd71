"""A copy of a run in a new folder, redacted on request."""

import json
import shutil
from pathlib import Path

from auditkit.errors import InputError
from auditkit.records.folder import (
    INFO_FILE,
    RECORDS_FILE,
    SUMMARY_FILE,
    append_record,
    check_unused,
    read_run,
    start_run,
)
from auditkit.records.redaction import Redactor


def copy_run(source: Path, target: Path, redactor: Redactor | None = None) -> None:
    """Copies the records, and the verdicts that another release stored, since nothing can compute those again."""
    run = read_run(source)
    check_unused(target)
    try:
        if redactor is None:
            target.mkdir(parents=True, exist_ok=True)
            for name in (INFO_FILE, RECORDS_FILE, *([SUMMARY_FILE] if run.stored else [])):
                shutil.copyfile(source / name, target / name)
            return
        run = redactor.run(run)
        start_run(target, run.info)
        for record in run.records:
            append_record(target, record)
        if run.stored:
            (target / SUMMARY_FILE).write_text(json.dumps(run.stored, indent=2), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write to {target}: {error.strerror}.") from error
