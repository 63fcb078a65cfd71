"""A file's bytes and lines, unpacked and decoded."""

import gzip
import io
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, cast

from auditkit.data import limits
from auditkit.data.formats.encoding import find_encoding
from auditkit.errors import InputError

_SAMPLE_BYTES = 8 * 2**20
# A NUL, or a byte that could not be decoded.
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_FENCE = re.compile(r" {0,3}(?:`{3,}|~{3,}) *(?:(?P<data>[ct]sv|jsonl?|ndjson)|text|txt|plaintext)?\s*", re.IGNORECASE)
# The lines of talk that may stand around a code block of data.
_MOST_TALK = 20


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
                raise InputError(f"{self.name} is over the limit of {limits.FILE_BYTES / 1e9:g} GB. Audit a part.")

    def bytes(self) -> IO[bytes]:
        return cast(IO[bytes], gzip.open(self.path)) if self._packed else self.path.open("rb")

    def lines(self) -> Iterator[str]:
        """Yields the lines, each ending in "\\n". Those around a code block are blank, so all keep their numbers."""
        for number, line in enumerate(self._decoded()):
            yield line if self._block is None or number in self._block else "\n"

    def head(self, count: int) -> list[str]:
        """Gives the first lines that are not blank, stripped."""
        return list(islice(filter(None, map(str.strip, self.lines())), count))

    def _decoded(self) -> Iterator[str]:
        with self.bytes() as raw, io.TextIOWrapper(raw, self.encoding, "surrogateescape") as stream:
            for number, line in enumerate(stream, 1):
                bad = _NOT_TEXT.search(line)
                if bad:
                    raise InputError(
                        f"Line {number:,} of {self.name} has the byte {ord(bad[0]) % 256:#x}, which is no "
                        f"{self.encoding} text. Remove it and save the file as UTF-8, or set data.encoding."
                    )
                # Any line may start with a byte-order mark, since files get joined end to end.
                yield line.removeprefix("\ufeff")

    @cached_property
    def encoding(self) -> str:
        with self.bytes() as stream:
            return self._given_encoding or find_encoding(stream.read(_SAMPLE_BYTES), self.name)

    @cached_property
    def _block(self) -> range | None:
        """The lines inside a Markdown code block, if the file is one, as it is when it was saved from a chat."""
        top = list(islice(self._decoded(), 2 * _MOST_TALK))
        opening = next(filter(None, map(_FENCE.fullmatch, top)), None)
        # After an odd number of quotes, the block is a code sample inside a cell.
        if opening is None or "".join(top).partition(opening[0])[0].count('"') % 2:
            return None
        lines = list(self._decoded())
        first, *later = (number for number, line in enumerate(lines) if _FENCE.fullmatch(line))
        if opening["data"] and any(lines[number].strip("`~ \n") for number in later):
            raise InputError(f"{self.name} holds several Markdown code blocks of data. Save each as a file of its own.")
        block = range(first + 1, later[-1] if later else len(lines))
        talk = sum(not line.isspace() for line in lines[:first] + lines[block.stop + 1 :])
        return block if talk <= (_MOST_TALK if opening["data"] else min(2, len(block) - 1)) else None

    @property
    def notices(self) -> list[str]:
        notices = []
        if not self._given_encoding and not self.encoding.startswith("utf"):
            notices.append(f"{self.name} is read in the encoding {self.encoding}.")
        if self._block:
            lines = f"lines {self._block.start + 1:,} to {self._block.stop:,}"
            notices.append(f"Of {self.name}, the Markdown code block is read: {lines}.")
        return notices
