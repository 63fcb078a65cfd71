"""Stand-ins for names and texts. They are hashes under the owner's secret key, so a guess cannot be confirmed."""

import hmac
import os
import re
import secrets
import struct
import tempfile
from contextlib import suppress

from platformdirs import user_config_path

from auditkit.errors import InputError

KEY_VARIABLE = "AUDITKIT_REDACTION_KEY"
_SHORTEST_KEY = 16
_PSEUDONYM = re.compile(r"(withheld|group)-[0-9a-f]{8}")


def is_pseudonym(value: object) -> bool:
    return isinstance(value, str) and bool(_PSEUDONYM.fullmatch(value))


class Pseudonyms:
    """One owner gets the same stand-ins in every run, so that a run can be resumed and two can be compared."""

    def __init__(self) -> None:
        self._key = _owners_key().encode()
        # What each stand-in that was handed out stands for.
        self.meanings: dict[str, str] = {}

    def hash(self, text: str) -> str:
        return hmac.new(self._key, ascii(text).encode(), "sha256").hexdigest()[:16]

    def seal(self, number: float, text: str) -> str:
        """Encrypts a figure of that text. Only the owner can read it again, with `unseal`."""
        salt = self.hash(f"{number!r} {text}")
        bits = int.from_bytes(struct.pack("!d", number))
        return f"{salt}{bits ^ int(self.hash(salt), 16):016x}"

    def unseal(self, sealed: str) -> float:
        salt, hidden = sealed[:16], sealed[16:]
        bits = int(hidden, 16) ^ int(self.hash(salt), 16)
        return float(struct.unpack("!d", bits.to_bytes(8))[0])

    def of(self, name: str, kind: str = "withheld") -> str:
        if is_pseudonym(name):
            return name
        pseudonym = f"{kind}-{self.hash(name)[:8]}"
        self.meanings[pseudonym] = name
        return pseudonym


def _owners_key() -> str:
    """Gives the key in the environment, or else in a file that is made at first use, and only its owner can read."""
    key = os.environ.get(KEY_VARIABLE)
    if key:
        if len(key) < _SHORTEST_KEY:
            raise InputError(f"{KEY_VARIABLE} could be guessed. Give it at least {_SHORTEST_KEY} random characters.")
        return key
    path = user_config_path("auditkit") / "redaction-key"
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
                print(secrets.token_hex(32), file=draft, flush=True)
                # A link never replaces the key that another process has just made.
                path.hardlink_to(draft.name)
        return path.read_text(encoding="utf-8").strip()
    except OSError as error:
        raise InputError(f"Cannot keep a redaction key in {path}: {error.strerror}. Set {KEY_VARIABLE}.") from error
