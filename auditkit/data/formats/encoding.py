"""Which encoding a text file is in."""

import re

from auditkit.errors import InputError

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


def find_encoding(sample: bytes, name: str) -> str:
    """Gives the encoding of a file that starts with `sample`, or refuses the file if its bytes leave that open."""
    import chardet

    # Plain lines read alike in every encoding. Many English ones would outvote a few Polish ones.
    evidence = b"".join(filter(_NOT_PLAIN.search, sample.splitlines(keepends=True)))
    evidence = evidence[: chardet.DEFAULT_MAX_BYTES]
    guesses = chardet.detect_all(evidence, ignore_threshold=True, include_encodings=_ENCODINGS, compat_names=False)
    best = guesses[0]
    if not evidence or best["encoding"] in (None, "ascii") or _is_mostly_utf8(evidence):
        return "utf-8"
    is_sure = best["confidence"] >= chardet.MINIMUM_THRESHOLD
    # Mac Roman is for the same languages as Windows-1252, so chardet is as sure of the one as of the other.
    if is_sure and best["encoding"] != "mac-roman":
        return str(best["encoding"])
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
        f"encoding with --set data.encoding=NAME: perhaps {best['encoding']}, or cp1252 for Western European text."
    )


def _is_mostly_utf8(evidence: bytes) -> bool:
    """Tells a UTF-8 file with a few bad bytes, which any other encoding would garble throughout."""
    special = re.sub(r"[\0-\x7f]+", "", evidence.decode(errors="replace"))
    return bool(special) and special.count("\ufffd") <= len(special) / 2
