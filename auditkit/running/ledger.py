"""The one writer of a run folder. After any single step of it, the folder can be read and resumed."""

import errno
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from auditkit.errors import InputError
from auditkit.models.gate import Spending
from auditkit.records.folder import INFO_FILE, RECORDS_FILE, as_line, read_info, read_lines
from auditkit.records.schema import Record, RunInfo
from auditkit.running.costs import charged, spending_of
from auditkit.running.faults import RunStopped

# A row, and an explainer's name as the folder spells it.
Key = tuple[int, str]

_LOCK_FILE = ".lock"
_DERIVED_FILES = ("summary.json", "summary.csv", "report.html")
_BAD_PLACE = {errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOENT, errno.ENOTDIR, errno.EEXIST, errno.ENAMETOOLONG}


@dataclass(frozen=True)
class _Line:
    key: Key
    start: int
    size: int


def check_folder(folder: Path) -> RunInfo | None:
    """The run in the folder; None if a new one can start there. Anything else is refused."""
    with writing(folder):
        if (folder / INFO_FILE).is_file():
            return read_info(folder)
        if folder.exists() and not (folder.is_dir() and all(map(_precedes_run, folder.iterdir()))):
            raise InputError(
                f"{folder} already exists, and is neither a run nor an empty folder. Choose another --out."
            )
    return None


def _precedes_run(path: Path) -> bool:
    """Whether a run that was killed before its run.json was in place can have left this."""
    if path.name == RECORDS_FILE:
        return path.stat().st_size == 0
    return path.name in {_LOCK_FILE, _draft(Path(INFO_FILE)).name}


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """A place that cannot be written is bad input. A full or failing disk is not."""
    try:
        yield
    except OSError as error:
        kind = InputError if error.errno in _BAD_PLACE else RunStopped
        raise kind(f"Cannot write to {folder}: {error.strerror}.") from error


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The operating system's lock, which ends with the process. A folder made for a run that never began is removed."""
    lock = FileLock(folder / _LOCK_FILE, blocking=False)
    with writing(folder):
        is_new = not folder.exists()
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
            # Safe while it is held: whoever locks the removed file notices, and opens the name again.
            (folder / _LOCK_FILE).unlink()
            if is_new:
                folder.rmdir()
        lock.release()


class Ledger:
    """Needs the folder's lock. Nothing is written before `begin`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / RECORDS_FILE
        self.earlier = check_folder(folder)
        self.begun = False
        # As found: the records that need no retry, what the failed ones cost, and each row's group as recorded.
        self.done: set[Key] = set()
        self.failed: dict[Key, Spending] = {}
        self.groups: dict[int, str] = {}
        self._end = 0
        for line, record in self._scan():
            self.failed.pop(line.key, None)
            if record.status == "error":
                self.failed[line.key] = spending_of(record)
            else:
                self.done.add(line.key)
            if record.group:
                self.groups[record.row] = record.group
            self._end = line.start + line.size

    def begin(self, info: RunInfo) -> None:
        with writing(self.folder):
            for name in _DERIVED_FILES:
                # After a kill, a verdict on fewer records would pass for that of the whole run.
                (self.folder / name).unlink(missing_ok=True)
                for draft in self.folder.glob(f".{name}.[0-9]*"):
                    draft.unlink()
            _draft(self._path).unlink(missing_ok=True)
            self._mend()
            if info != self.earlier:
                _replace(self.folder / INFO_FILE, [info.model_dump_json(indent=2).encode(), b"\n"])
        self.begun = True

    def append(self, record: Record) -> None:
        """A failed try stays in the file until `tidy`, and its passes move to the record that replaces it."""
        if earlier := self.failed.get((record.row, record.explainer)):
            record = charged(record, earlier)
        with writing(self.folder), self._path.open("ab") as file:
            file.write(as_line(record))
            file.flush()
            os.fsync(file.fileno())

    def tidy(self, order: Sequence[Key]) -> None:
        """Leave the latest line of each key, in this order."""
        lines = [line for line, _ in self._scan()]
        latest = {line.key: line for line in lines}
        kept = [latest[key] for key in order if key in latest]
        with writing(self.folder), self._path.open("rb") as file:
            if kept != lines or sum(line.size for line in kept) != self._path.stat().st_size:

                def read(line: _Line) -> bytes:
                    file.seek(line.start)
                    return file.read(line.size).rstrip(b"\n") + b"\n"

                _replace(self._path, map(read, kept))

    def _scan(self) -> Iterator[tuple[_Line, Record]]:
        if self._path.exists():
            for start, size, record in read_lines(self.folder):
                yield _Line((record.row, record.explainer), start, size), record

    def _mend(self) -> None:
        """Cut off a torn last line. One that lacks only its newline is a finished record, and gets it."""
        with self._path.open("a+b") as file:
            file.truncate(self._end)
            file.seek(max(self._end - 1, 0))
            if file.read(1) not in {b"", b"\n"}:
                file.write(b"\n")


def _draft(path: Path) -> Path:
    return path.with_name(f".{path.name}.draft")


def _replace(path: Path, parts: Iterable[bytes]) -> None:
    """Whatever happens, the path holds all of the old content or all of the new."""
    draft = _draft(path)
    try:
        with draft.open("wb") as file:
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
