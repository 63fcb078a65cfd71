"""A copy of a run in a new folder, redacted on request."""

import json
from pathlib import Path

from auditkit.records.files import write_files
from auditkit.records.folder import INFO_FILE, RECORDS_FILE, SUMMARY_FILE, as_line, check_unused, read_run
from auditkit.records.redaction import Redactor


def copy_run(source: Path, target: Path, redactor: Redactor | None = None) -> None:
    """Copies the records, and the verdicts that another release stored, since nothing can compute those again."""
    run = read_run(source)
    check_unused(target)
    files: dict[str, str | bytes]
    if redactor:
        run = redactor.run(run)
        records = b"".join(map(as_line, run.records))
        files = {INFO_FILE: run.info.model_dump_json(indent=2) + "\n", RECORDS_FILE: records}
        files |= {SUMMARY_FILE: json.dumps(run.stored, indent=2)} if run.stored else {}
    else:
        names = [INFO_FILE, RECORDS_FILE, SUMMARY_FILE] if run.stored else [INFO_FILE, RECORDS_FILE]
        files = {name: (source / name).read_bytes() for name in names}
    write_files(target, files)
