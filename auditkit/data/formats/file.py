"""A file's bytes and lines, unpacked and decoded."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from auditkit.data import limits
from auditkit.errors import InputError, describe
from auditkit.settings.data import DataSettings

# Unicode, and the code pages in which spreadsheets save. chardet's other ones win short Western texts by chance.
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (866, 874, 932, 949, *range(1250, 1259))),
    *("big5", "euc-jp", "gb18030", "iso2022_jp_2", "koi8-r", "koi8-u", "mac-roman"),
    *("iso8859-2", "iso8859-5", "iso8859-7", "iso8859-13"),
]
# Where chardet is unsure, Windows-1252 must clearly beat its Latin siblings. It may trail the others a little.
_SIBLINGS = ("cp1250", "cp1254", "cp1257")
_LEAD, _TRAIL = 1.05, 0.8
_NOT_PLAIN = re.compile(rb"[^\t\r\n -~]")
_SAMPLE_BYTES = 8 * 2**20
# A NUL, or a byte that could not be decoded.
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_FENCE = re.compile(r" {0,3}(?:`{3,}|~{3,}) *(?:(?P<data>[ct]sv|jsonl?|ndjson)|text|txt|plaintext)?\s*", re.IGNORECASE)
# The lines of talk that may stand around a code block of data.
_MOST_TALK = 20


class File:
    """A file and the settings by which it is read. Readers add each guess to `notices`."""

    def __init__(self, path: Path, settings: DataSettings) -> None:
        self.path, self.name, self.settings = path, repr(path.name), settings
        self.notices: list[str] = []
        with self.open() as stream:
            if not stream.read(1):
                raise InputError(f"{self.name} is empty. Check the path given to --dataset.")
            stream.seek(limits.FILE_BYTES)
            if stream.read(1):
                raise InputError(f"{self.name} is over the limit of {limits.FILE_BYTES / 1e9:g} GB. Audit a part.")

    @contextmanager
    def open(self) -> Iterator[Any]:
        """Gives a stream of the unpacked bytes. Any fault in reading is an InputError."""
        name = repr(str(self.path))
        try:
            if self.path.is_dir():
                raise InputError(f"{name} is a folder. Give --dataset a file in it, or a name with it as --data-dir.")
            if not self.path.is_file():
                raise InputError(f"There is no file {name}. Check the path given to --dataset.")
            with self.path.open("rb") as stream:
                is_packed = stream.peek(2).startswith(b"\x1f\x8b")
                yield gzip.GzipFile(fileobj=stream) if is_packed else stream
        except (UnicodeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{name} is damaged or cut short, or needs data.encoding ({describe(error)}).") from error
        except OSError as error:
            raise InputError(f"{name} cannot be read ({describe(error)}). Check it and its permissions.") from error

    def lines(self) -> Iterator[str]:
        """Yields the lines, each ending in "\\n". Those around a code block are blank, so all keep their numbers."""
        for number, line in enumerate(self._decoded()):
            yield line if self._block is None or number in self._block else "\n"

    def head(self, count: int) -> list[str]:
        """Gives the first lines that are not blank, stripped."""
        return list(islice(filter(None, map(str.strip, self.lines())), count))

    def _decoded(self) -> Iterator[str]:
        with self.open() as stream, io.TextIOWrapper(stream, self._encoding, "surrogateescape") as text:
            for number, line in enumerate(text, 1):
                bad = _NOT_TEXT.search(line)
                if bad:
                    raise InputError(
                        f"Line {number:,} of {self.name} has the byte {ord(bad[0]) % 256:#x}, which is no "
                        f"{self._encoding} text. Remove it and save the file as UTF-8, or set data.encoding."
                    )
                # Any line may start with a byte-order mark, since files get joined end to end.
                yield line.removeprefix("\ufeff")

    @cached_property
    def _encoding(self) -> str:
        with self.open() as stream:
            encoding = self.settings.encoding or _find_encoding(stream.read(_SAMPLE_BYTES), self.name)
        if not self.settings.encoding and not encoding.startswith("utf"):
            self.notices.append(f"{self.name} is read in the encoding {encoding}.")
        return encoding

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
        if talk > (_MOST_TALK if opening["data"] else min(2, len(block) - 1)):
            return None
        self.notices.append(f"Of {self.name}, the Markdown code block is read: lines {first + 2:,} to {block.stop:,}.")
        return block


def _find_encoding(sample: bytes, name: str) -> str:
    """Gives the encoding of a file that starts with `sample`, or refuses the file if its bytes leave that open."""
    import chardet

    # Plain lines read alike in every encoding. Many English ones would outvote a few Polish ones.
    evidence = b"".join(filter(_NOT_PLAIN.search, sample.splitlines(keepends=True)))
    evidence = evidence[: chardet.DEFAULT_MAX_BYTES]
    guesses = chardet.detect_all(evidence, ignore_threshold=True, include_encodings=_ENCODINGS, compat_names=False)
    best, is_sure = guesses[0]["encoding"], guesses[0]["confidence"] >= chardet.MINIMUM_THRESHOLD
    # A UTF-8 file may have a few bad bytes, and any other encoding would garble it throughout.
    special = re.sub(r"[\0-\x7f]+", "", evidence.decode(errors="replace"))
    is_mostly_utf8 = special and special.count("\ufffd") <= len(special) / 2
    if not evidence or best is None or best == "ascii" or is_mostly_utf8:
        return "utf-8"
    # Mac Roman is for the same languages as Windows-1252, so chardet is as sure of the one as of the other.
    if is_sure and best != "mac-roman":
        return best
    western = needed = 0.0
    for guess in guesses:
        if evidence.decode(str(guess["encoding"]), "replace") == evidence.decode("cp1252", "replace"):
            western = max(western, guess["confidence"])
        else:
            needed = max(needed, guess["confidence"] * (_LEAD if guess["encoding"] in _SIBLINGS else _TRAIL))
    if western > needed and not is_sure:
        return "cp1252"
    raise InputError(
        f"{name} is not Unicode, and its bytes do not show which encoding it has. Save it as UTF-8, or name the "
        f"encoding with --set data.encoding=NAME: perhaps {best}, or cp1252 for Western European text."
    )
