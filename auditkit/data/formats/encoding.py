"""Which encoding a text file is in."""

import re

from auditkit.errors import InputError

SAMPLE_BYTES = 8 * 2**20
# Single-byte encodings cannot be told apart reliably, so any other is named by the user.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "iso2022_jp_2", "cp1252"]
_EAST_ASIAN = ("ja", "ko", "zh")


def find_encoding(sample: bytes, name: str) -> str:
    import chardet

    found = chardet.detect(sample, max_bytes=SAMPLE_BYTES, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if found != "cp1252":
        return "utf-8" if found in (None, "ascii") else str(found)
    # Nearly any bytes are valid Windows-1252, so it is also the answer for a file that is in none of these.
    if _is_damaged_utf8(sample):
        return "utf-8"
    other = chardet.detect(b"\n".join(line for line in sample.splitlines() if not line.isascii()), compat_names=False)
    if other["language"] in _EAST_ASIAN or _is_another_script(sample):
        raise InputError(
            f"{name} is neither Unicode nor Western European. Save it as UTF-8, or name its encoding, as in "
            "--set data.encoding=cp932 (Shift-JIS), gb18030 (Chinese), cp949 (Korean) or cp1251 (Cyrillic)."
        )
    return "cp1252"


def _is_damaged_utf8(sample: bytes) -> bool:
    """Reading it as UTF-8 then names the line that is not."""
    text = sample.decode(errors="replace")
    bad = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", "ignore")) - bad >= bad


def _is_another_script(sample: bytes) -> bool:
    """Western accents stand alone among ASCII letters, while Cyrillic or Chinese words are runs of high bytes."""
    # Not left to chardet: given more encodings, it still calls an English file with some Russian rows Windows-1252.
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    return 2 * sum(run for run in runs if run >= 4) > sum(runs)
