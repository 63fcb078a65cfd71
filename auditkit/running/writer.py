"""The one writer of a run folder. After any single step of it, the folder can be read and resumed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path

from filelock import FileLock, Timeout

from auditkit.errors import InputError
from auditkit.models.gate import Spending
from auditkit.records.files import DRAFTS, append_to, replace_file, writing
from auditkit.records.folder import INFO_FILE, RECORDS_FILE, as_line, read_info, read_run
from auditkit.records.schema import Passes, Record, RunInfo

# A row, and an explainer's name as the folder spells it.
Key = tuple[int, str]

DAMAGED_FILE = "damaged-lines.txt"
_LOCK_FILE = ".lock"
_DERIVED_FILES = ("summary.json", "summary.csv", "report.html", "evidence.html")


def check_folder(folder: Path) -> RunInfo | None:
    """Gives the run in the folder, or None if a new one can start there. Anything else is refused."""
    with writing(folder):
        if (folder / INFO_FILE).is_file():
            return read_info(folder)
        if folder.exists() and not (folder.is_dir() and all(map(_is_leftover, folder.iterdir()))):
            raise InputError(
                f"{folder} already exists, and is neither a run nor an empty folder. Choose another --out."
            )
    return None


def _is_leftover(path: Path) -> bool:
    """Whether a run that was killed before its run.json was in place can have left this."""
    if path.name == RECORDS_FILE:
        return path.stat().st_size == 0
    return path.name == _LOCK_FILE or path.match(DRAFTS)


@contextmanager
def locked(folder: Path, *, is_new: bool) -> Iterator[None]:
    """Holds the operating system's lock, which ends with the process. A new folder that stays empty is removed."""
    lock = FileLock(folder / _LOCK_FILE, blocking=False)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"Another audit is writing to {folder}. Wait for it to end, or choose another --out."
            ) from None
    try:
        yield
    finally:
        with suppress(OSError):
            # Removing a held lock file is safe: filelock notices that it locked a removed file, and tries again.
            (folder / _LOCK_FILE).unlink()
            if is_new:
                folder.rmdir()
        lock.release()


class RunWriter:
    """Reads what a locked folder holds, and adds to it. Nothing is written before `begin`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / RECORDS_FILE
        self.earlier = check_folder(folder)
        self.damaged: list[bytes] = []
        # The latest record of each key, and the keys that an earlier run has finished.
        self.records = self._read(self.damaged) if self.earlier and self._path.exists() else {}
        self.done = {key for key, record in self.records.items() if record.status != "error"}
        # Passes outside any document's audit, such as the checks of a model. The next record counts them.
        self.uncounted = Spending()
        self.appended = 0

    def begin(self, info: RunInfo) -> None:
        """Writes run.json, and takes torn and damaged lines out of the records."""
        self._info = info
        with writing(self.folder):
            # If this run were killed, the old report would look like a verdict on the new records too.
            for path in (*map(self.folder.joinpath, _DERIVED_FILES), *self.folder.glob(DRAFTS)):
                path.unlink(missing_ok=True)
        if self.damaged:
            append_to(self.folder / DAMAGED_FILE, self.damaged)
        append_to(self._path, [])
        replace_file(self.folder / INFO_FILE, info.model_dump_json(indent=2) + "\n")
        self.sort()

    def append(self, record: Record) -> None:
        """Writes the record, which then also counts the passes of one that it replaces."""
        key = (record.row, record.explainer)
        passes, tokens = self.uncounted.passes, self.uncounted.tokens
        for each in filter(None, (record, self.records.get(key))):
            passes.update(dict(each.passes))
            tokens.update(dict(each.tokens))
        record = record.model_copy(update={"passes": Passes(**passes), "tokens": Passes(**tokens)})
        append_to(self._path, [as_line(record)])
        self.records[key], self.uncounted = record, Spending()
        self.appended += 1

    def sort(self) -> None:
        """Leaves the latest line of each key, in the order of the run's rows and explainers."""
        records, keys = self._read([]), product(self._info.rows, self._info.explainers)
        content = b"".join(as_line(records[key]) for key in keys if key in records)
        with writing(self.folder):
            if content != self._path.read_bytes():
                replace_file(self._path, content)

    def _read(self, damaged: list[bytes]) -> dict[Key, Record]:
        return {(record.row, record.explainer): record for record in read_run(self.folder, damaged).records}
