"""A file's bytes and text, unpacked and within the limits."""

import gzip
import io
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import IO, cast

from auditkit.data import limits
from auditkit.errors import InputError

# Single-byte encodings cannot be told apart reliably, so any other is named by the user.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_SAMPLE_BYTES = 8 * 2**20


class File:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self.name, self._given_encoding = path, repr(path.name), encoding
        with path.open("rb") as stream:
            self._packed = stream.read(2) == b"\x1f\x8b"
        with self.bytes() as stream:
            if not stream.read(1):
                raise InputError(f"{self.name} is empty. Check the path given to --dataset.")
            stream.seek(limits.FILE_BYTES)
            if stream.read(1):
                raise InputError(
                    f"{self.name} holds more than the limit of {limits.FILE_BYTES / 1e9:g} GB. Audit a part of it."
                )

    def bytes(self) -> IO[bytes]:
        return cast(IO[bytes], gzip.open(self.path)) if self._packed else self.path.open("rb")

    def pieces(self, size: int) -> Iterator[str]:
        """The lines, each ending in "\\n" however the file ends them; a longer one comes in pieces of `size`."""
        with self.bytes() as raw, io.TextIOWrapper(raw, self.encoding) as stream:
            while piece := stream.readline(size):
                # Any line may start with a byte-order mark, since files get joined end to end.
                yield piece.removeprefix("\ufeff")

    def lines(self) -> Iterator[str]:
        for number, line in enumerate(self.pieces(limits.CELL_CHARACTERS + 2), 1):
            if len(line) > limits.CELL_CHARACTERS + 1:
                raise InputError(
                    f"Line {number:,} of {self.name} is over the limit of {limits.CELL_CHARACTERS:,} characters. "
                    "Put each document on a line of its own."
                )
            if "\0" in line:
                raise InputError(
                    f"Line {number:,} of {self.name} has a NUL character, so it is not plain text. Save it as UTF-8, "
                    "or name its encoding with --set data.encoding=NAME."
                )
            yield line

    @cached_property
    def encoding(self) -> str:
        if self._given_encoding:
            try:
                return io.TextIOWrapper(io.BytesIO(), self._given_encoding).encoding
            except LookupError:
                raise InputError(
                    f"Unknown encoding {self._given_encoding!r}. Give data.encoding one such as utf-8 or cp1252."
                ) from None
        import chardet

        with self.bytes() as stream:
            sample = stream.read(_SAMPLE_BYTES)
        found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, compat_names=False)
        if found["encoding"] == "cp1252" and _is_another_script(sample):
            raise InputError(
                f"{self.name} is neither Unicode nor Western European. Save it as UTF-8, or name its encoding, "
                "as in --set data.encoding=cp1251 (Cyrillic) or gb18030 (Chinese)."
            )
        return "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])

    @property
    def notices(self) -> list[str]:
        if self._given_encoding or self.encoding != "cp1252":
            return []
        return [
            f"{self.name} is not Unicode, and is read as Windows-1252. If its texts look garbled, set data.encoding."
        ]


def _is_another_script(sample: bytes) -> bool:
    """Western accents stand alone among ASCII letters, while Cyrillic or Chinese words are runs of high bytes."""
    # Not left to chardet: given more encodings, it still calls an English file with some Russian rows Windows-1252.
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    return 2 * sum(run for run in runs if run >= 4) > sum(runs)
