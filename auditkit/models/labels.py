"""Answers that are only a label, or a label with quotes, as a function returns them or a language model writes them."""

import json
import string
from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np

from auditkit.arrays import Floats
from auditkit.errors import InputError
from auditkit.settings.model import ModelSettings

_AROUND = string.whitespace + "\"'`*.!“”‘’"


def fields_of(reply: Any) -> Mapping[str, Any]:
    """Gives the JSON object in a reply, which may stand in a code block or after a thought. It is empty without one."""
    if isinstance(reply, str) and "{" in reply:
        written = reply.rpartition("</think>")[2]
        with suppress(ValueError, RecursionError):
            return dict(json.JSONDecoder(strict=False).raw_decode(written, written.index("{"))[0])
    return reply if isinstance(reply, Mapping) else {}


def class_of(reply: Any, classes: Sequence[str]) -> int | None:
    """Gives the class that the reply names, in any case. A sentence names none, since it may say "not positive"."""
    fields = fields_of(reply)
    if "label" in fields:
        reply = fields["label"]
    elif fields:
        named = {class_of(value, classes) for value in fields.values() if isinstance(value, str)} - {None}
        return named.pop() if len(named) == 1 else None
    names = [name.strip(_AROUND).casefold() for name in classes]
    word = str(reply).rpartition("</think>")[2].strip(_AROUND).casefold()
    if word in names:
        return names.index(word)
    is_number = isinstance(reply, Integral | np.bool_) and 0 <= int(reply) < len(names)
    # Where the classes are called 1 to 5, a 0 is none of them.
    return int(reply) if is_number and not any(name.isdecimal() for name in names) else None


def label_names(replies: Sequence[Any], settings: ModelSettings, known: Sequence[str]) -> list[str]:
    """Gives the classes if the replies to the probe are bare labels, and an empty list if they are scores."""
    names = list(settings.classes or known)
    are_words = any(map(_is_worded, replies))
    are_numbers = bool(names) and all(isinstance(each, Integral) for each in replies)
    if settings.output != "labels" and not (settings.output == "auto" and (are_words or are_numbers)):
        return []
    seen = ", ".join(dict.fromkeys(repr(each)[:80] for each in replies))
    if len(names) < 2:
        raise InputError(f"The model returns labels, such as {seen}. List them all with --set model.classes=A,B.")
    if 2 * sum(class_of(each, names) is not None for each in replies) <= len(replies):
        raise InputError(f"The model must reply with one of model.classes, {names}, and it replied: {seen}.")
    return names


def _is_worded(reply: Any) -> bool:
    return isinstance(reply, str) or (isinstance(reply, Mapping) and "label" in reply and "score" not in reply)


def as_rows(replies: Sequence[Any], classes: Sequence[str]) -> Floats:
    """Gives a row for each reply, with 1 for its class. A reply that is no label has equal shares for all."""
    rows = np.full((len(replies), len(classes)), 1 / len(classes))
    for place, reply in enumerate(replies):
        index = class_of(reply, classes)
        if index is not None:
            rows[place] = np.arange(len(classes)) == index
    return rows
