"""Writing that survives a kill or a full disk."""

import errno
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from auditkit.errors import InputError, RunStopped

# The pattern of what a kill in `replace_file` leaves behind.
DRAFTS = ".*.*.draft"
_BAD_PATH = {"EACCES", "EPERM", "EROFS", "ENOENT", "ENOTDIR", "EISDIR", "EEXIST", "ENAMETOOLONG"}


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """A path that cannot be written is bad input. A full or failing disk is not, and stops the run."""
    try:
        yield
    except OSError as error:
        kind = InputError if errno.errorcode.get(error.errno or 0) in _BAD_PATH else RunStopped
        raise kind(f"Cannot write to {path}: {error.strerror}.") from error


def append_to(path: Path, parts: Iterable[bytes]) -> None:
    """Returns once the bytes are on the disk."""
    with writing(path.parent), path.open("ab") as file:
        file.writelines(parts)
        file.flush()
        os.fsync(file.fileno())


def replace_file(path: Path, content: str | bytes) -> None:
    """Whatever happens, the path holds all of the old content or all of the new."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    with writing(path):
        draft.unlink(missing_ok=True)
        try:
            append_to(draft, [content.encode() if isinstance(content, str) else content])
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Makes the folder if it is missing, and replaces the files of these names in it, one after the other."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        replace_file(folder / name, content)
