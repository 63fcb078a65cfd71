"""A file's bytes and text, unpacked and within the limits."""

import gzip
import io
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, cast

from auditkit.data import limits
from auditkit.data.formats.encoding import SAMPLE_BYTES, find_encoding
from auditkit.data.formats.fence import fenced_lines
from auditkit.errors import InputError

_GLIMPSE = 2**16
# Where a byte could not be decoded.
_ESCAPED = re.compile("[\udc80-\udcff]")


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
        fenced = self._fenced
        for number, piece, _ in self._numbered(size):
            # What stands around a code block is left blank, so that the lines keep their numbers.
            yield piece if fenced is None or number in fenced else "\n" * piece.endswith("\n")

    def head(self, count: int) -> list[str]:
        """The first lines that are not blank, stripped, and each cut to a length that is quick to search."""
        fenced, numbered = self._fenced, self._numbered(_GLIMPSE)
        lines = (piece.strip() for number, piece, starts in numbered if starts and (not fenced or number in fenced))
        return list(islice(filter(None, lines), count))

    def _numbered(self, size: int) -> Iterator[tuple[int, str, bool]]:
        """Each piece with the number of its line, and whether it starts that line."""
        number, starts = 1, True
        with self.bytes() as raw, io.TextIOWrapper(raw, self.encoding, "surrogateescape") as stream:
            while piece := stream.readline(size):
                if not piece.isascii() and (bad := _ESCAPED.search(piece)):
                    raise InputError(
                        f"Line {number:,} of {self.name} has the byte {ord(bad[0]) - 0xDC00:#x}, which is not "
                        f"{self.encoding}. Correct it and save the file as UTF-8, or name the file's encoding, as in "
                        "--set data.encoding=cp1252."
                    )
                # Any line may start with a byte-order mark, since files get joined end to end.
                yield number, piece.removeprefix("\ufeff"), starts
                starts = piece.endswith("\n")
                number += starts

    def lines(self) -> Iterator[str]:
        for number, line in enumerate(self.pieces(limits.CELL_CHARACTERS + 2), 1):
            if len(line) > limits.CELL_CHARACTERS + 1:
                raise InputError(
                    f"Line {number:,} of {self.name} is over the limit of {limits.CELL_CHARACTERS:,} characters. "
                    "Put each document on a line of its own."
                )
            if "\0" in line:
                raise InputError(
                    f"Line {number:,} of {self.name} has a NUL character, so it is not plain text. Remove it, save the "
                    "file as UTF-8, or name its encoding with --set data.encoding=NAME."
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
        with self.bytes() as stream:
            return find_encoding(stream.read(SAMPLE_BYTES), self.name)

    @cached_property
    def _fenced(self) -> range | None:
        return fenced_lines((piece for _, piece, starts in self._numbered(_GLIMPSE) if starts), self.name)

    @property
    def notices(self) -> list[str]:
        notices = []
        if not self._given_encoding and self.encoding == "cp1252":
            notices.append(
                f"{self.name} is not Unicode, and is read as Windows-1252. "
                "If its texts look garbled, set data.encoding."
            )
        if lines := self._fenced:
            notices.append(f"Of {self.name}, the Markdown code block is read: lines {lines[0]:,} to {lines[-1]:,}.")
        return notices
