"""The ways in which work is refused or stopped, and the wording that they share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad usage or input. The message is the whole story: the command prints it and exits with 2."""


class RunStopped(RuntimeError):
    """The run cannot go on, through no fault of its input. The command prints the message and exits with 1."""


class Skip(Exception):
    """One document cannot be audited. The message is recorded as the reason, and the run goes on."""

    @property
    def reason(self) -> str:
        # The message as it was given, so that one from `auditkit.reasons` keeps its code.
        return self.args[0] if len(self.args) == 1 and isinstance(self.args[0], str) else str(self)


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`; it suggests the near miss."""
    known = list(choices)
    near = get_close_matches(name, known, n=1) or get_close_matches(name.casefold(), known, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(known)}.")


def describe(error: BaseException) -> str:
    """A library's exception as one line."""
    first = next((line.strip() for line in str(error).splitlines() if line.strip()), "")
    return f"{type(error).__name__}: {first}" if first else type(error).__name__
