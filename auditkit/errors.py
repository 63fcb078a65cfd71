"""The ways in which work is refused or stopped, and the wording that they share."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

KEY_VARIABLE = "AUDITKIT_API_KEY"
# Anything shorter is a placeholder for a server that checks none, and would match inside ordinary words.
_SHORTEST_KEY = 5


class InputError(ValueError):
    """Bad usage or input. The message is the whole story: the command prints it and exits with 2."""


class RunStopped(RuntimeError):
    """The run cannot go on, through no fault of its input. The command prints the message and exits with 1."""


class LimitReached(RunStopped):
    """The next call of the model would pass `model.max_inputs`, which is the one argument."""

    def __str__(self) -> str:
        return f"The model may be sent no more than {self.args[0]:,} inputs (model.max_inputs)."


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


def check_known(kind: str, names: Iterable[str], choices: Collection[str]) -> None:
    for name in names:
        if name not in choices:
            raise unknown(kind, name, choices)


@contextmanager
def refusing(fault: str, advice: str = "", kind: type[Exception] = Exception) -> Iterator[None]:
    """Turns an exception of this `kind` into an InputError: the fault, its cause in brackets, and the advice."""
    try:
        yield
    except (InputError, RunStopped):
        raise
    except kind as error:
        raise InputError(f"{fault} ({describe(error)}). {advice}".rstrip()) from error


def describe(error: BaseException) -> str:
    """A library's exception as one line."""
    first = next((line.strip() for line in without_key(str(error)).splitlines() if line.strip()), "")
    return f"{type(error).__name__}: {first}" if first else type(error).__name__


def without_key(text: str) -> str:
    """Servers and client libraries quote the key in their errors."""
    key = os.environ.get(KEY_VARIABLE, "").strip()
    return text.replace(key, f"${KEY_VARIABLE}") if len(key) >= _SHORTEST_KEY else text
