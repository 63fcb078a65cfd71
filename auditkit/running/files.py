"""Writing that survives a kill or a full disk, for run folders and study folders alike."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from auditkit.errors import InputError, RunStopped

_BAD_PATH = {errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOENT, errno.ENOTDIR, errno.EEXIST, errno.ENAMETOOLONG}


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """A path that cannot be written is bad input. A full or failing disk is not, and stops the run."""
    try:
        yield
    except OSError as error:
        kind = InputError if error.errno in _BAD_PATH else RunStopped
        raise kind(f"Cannot write to {folder}: {error.strerror}.") from error


def append_to(path: Path, parts: Iterable[bytes]) -> None:
    """Returns once the bytes are on the disk."""
    with writing(path.parent), path.open("ab") as file:
        file.writelines(parts)
        file.flush()
        os.fsync(file.fileno())


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.draft")


def replace_file(path: Path, parts: Iterable[bytes]) -> None:
    """Whatever happens, the path holds all of the old content or all of the new."""
    draft = draft_of(path)
    with writing(path.parent):
        draft.unlink(missing_ok=True)
        try:
            append_to(draft, parts)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
