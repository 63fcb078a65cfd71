"""The one writer of a run folder. After any single step of it, the folder can be read and resumed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from auditkit.errors import InputError
from auditkit.models.gate import Spending
from auditkit.records.folder import INFO_FILE, RECORDS_FILE, as_line, read_info, read_lines
from auditkit.records.schema import Passes, Record, RunInfo
from auditkit.running.files import append_to, draft_of, replace_file, writing

# A row, and an explainer's name as the folder spells it.
Key = tuple[int, str]

DAMAGED_FILE = "damaged-lines.txt"
_LOCK_FILE = ".lock"
_DERIVED_FILES = ("summary.json", "summary.csv", "report.html", "evidence.html")


def check_folder(folder: Path) -> RunInfo | None:
    """The run in the folder; None if a new one can start there. Anything else is refused."""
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
    return path.name in {_LOCK_FILE, draft_of(Path(INFO_FILE)).name}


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
            # Removing a held lock file is safe: filelock notices that it locked a removed file, and tries again.
            (folder / _LOCK_FILE).unlink()
            if is_new:
                folder.rmdir()
        lock.release()


def _spending(record: Record) -> Spending:
    return Spending(Counter(dict(record.passes)), Counter(dict(record.tokens)))


class RunWriter:
    """Needs the folder's lock. Nothing is written before `begin`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / RECORDS_FILE
        self.earlier = check_folder(folder)
        # The passes of each record that the folder has. One that replaces it counts them too.
        self._spent: dict[Key, Spending] = {}
        # Those of an earlier run.
        self.records: dict[Key, Record] = {}
        # Passes outside any document's audit, such as the checks of a model. The next record counts them.
        self.uncounted: list[Spending] = []
        self.damaged: list[bytes] = []
        self.appended = self._end = 0
        lines = read_lines(folder, self.earlier, self.damaged.append) if self.earlier and self._path.exists() else ()
        for start, size, record in lines:
            self.records[record.row, record.explainer] = record
            self._spent[record.row, record.explainer] = _spending(record)
            self._end = start + size

    @property
    def done(self) -> set[Key]:
        """What an earlier run has finished."""
        return {key for key, record in self.records.items() if record.status != "error"}

    def begin(self, info: RunInfo) -> None:
        with writing(self.folder):
            for name in _DERIVED_FILES:
                # If this run were killed, the old report would look like a verdict on the new records too.
                for path in (self.folder / name, *self.folder.glob(f".{name}.[0-9]*")):
                    path.unlink(missing_ok=True)
            draft_of(self._path).unlink(missing_ok=True)
            if self.damaged:
                append_to(self.folder / DAMAGED_FILE, self.damaged)
            with self._path.open("a+b") as file:
                # Cut off a half-written last line. One that lacks only its newline is a record, and gets it.
                file.truncate(self._end)
                file.seek(max(self._end - 1, 0))
                if file.read(1) not in {b"", b"\n"}:
                    file.write(b"\n")
        replace_file(self.folder / INFO_FILE, [info.model_dump_json(indent=2).encode(), b"\n"])

    def append(self, record: Record) -> None:
        """A record that this one replaces, such as a failed try, stays in the file until `sort`."""
        passes, tokens = Counter(dict(record.passes)), Counter(dict(record.tokens))
        for extra in (*self.uncounted, self._spent.get((record.row, record.explainer), Spending())):
            passes.update(extra.passes)
            tokens.update(extra.tokens)
        self.uncounted = []
        record = record.model_copy(update={"passes": Passes(**passes), "tokens": Passes(**tokens)})
        append_to(self._path, [as_line(record)])
        self._spent[record.row, record.explainer] = _spending(record)
        self.appended += 1

    def sort(self, order: Sequence[Key]) -> None:
        """Leave the latest line of each key, in this order."""
        found = read_lines(self.folder, read_info(self.folder), on_damage=lambda _: None)
        latest = {(record.row, record.explainer): (start, size) for start, size, record in found}
        kept = [latest[key] for key in order if key in latest]

        def lines() -> Iterator[bytes]:
            # Opened in here, so that it is closed before it is replaced, as Windows demands.
            with self._path.open("rb") as file:
                for start, size in kept:
                    file.seek(start)
                    yield file.read(size).rstrip(b"\n") + b"\n"

        with writing(self.folder):
            if kept != sorted(kept) or sum(size for _, size in kept) != self._path.stat().st_size:
                replace_file(self._path, lines())
