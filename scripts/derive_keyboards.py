"""Writes auditkit/attack/perturb/data/keyboards.txt: the three rows of letters on each language's usual keyboard.

    python scripts/derive_keyboards.py

It asks the system's layouts, and needs Debian's libxkbcommon0 and xkb-data.
"""

import ctypes
from pathlib import Path

# Languages, and their layout as XKB names it. The first that has a letter serves the languages that are not listed.
LAYOUTS = {
    "en": "us", "de": "de", "es,ca,gl,eu": "es", "fr": "fr", "it": "it", "pt": "br", "sv,fi": "se", "da": "dk",
    "no": "no", "is": "is", "et": "ee", "cs": "cz", "sk": "sk", "hu": "hu", "hr,bs,sl": "hr", "ro": "ro:std",
    "tr": "tr", "az": "az", "ru": "ru", "uk": "ua", "be": "by", "bg": "bg", "sr": "rs", "mk": "mk", "kk": "kz",
    "el": "gr", "hy": "am", "ka": "ge", "he": "il", "ar": "ara", "fa": "ir", "ur": "pk", "hi,mr,ne": "in",
    "bn": "in:ben", "ta": "in:tam", "te": "in:tel", "kn": "in:kan", "ml": "in:mal", "gu": "in:guj", "pa": "in:guru",
}  # fmt: skip
KEY_CODES = [range(24, 36), range(38, 49), range(52, 62)]
OUTPUT = Path(__file__).parents[1] / "auditkit/attack/perturb/data/keyboards.txt"


def rows(layout: str, variant: str = "") -> list[str]:
    xkb = ctypes.CDLL("libxkbcommon.so.0")
    for function in (xkb.xkb_context_new, xkb.xkb_keymap_new_from_names, xkb.xkb_state_new):
        function.restype = ctypes.c_void_p
    names = (ctypes.c_char_p * 5)(b"evdev", b"pc105", layout.encode(), variant.encode(), b"")
    keymap = xkb.xkb_keymap_new_from_names(ctypes.c_void_p(xkb.xkb_context_new(0)), names, 0)
    if not keymap:
        raise SystemExit(f"XKB has no layout {layout} {variant}")
    state = ctypes.c_void_p(xkb.xkb_state_new(ctypes.c_void_p(keymap)))
    return ["".join(chr(xkb.xkb_state_key_get_utf32(state, code) or ord("_")) for code in row) for row in KEY_CODES]


if __name__ == "__main__":
    lines = [" ".join([languages, *rows(*layout.split(":"))]) for languages, layout in LAYOUTS.items()]
    header = "# Languages, then their keyboard's rows from the top. Written by scripts/derive_keyboards.py."
    OUTPUT.write_text("\n".join([header, *lines, ""]), encoding="utf-8")
