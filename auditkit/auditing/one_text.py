"""The checks that `auditkit explain` and `auditkit.explain` make before they load a model."""

from auditkit.auditing.request import Objects, check_names
from auditkit.data.named import SENTIMENT_MODEL
from auditkit.document import cut_units
from auditkit.errors import InputError
from auditkit.explainers.registry import COLUMN_PREFIX
from auditkit.settings.audit import Settings
from auditkit.settings.resolve import Choices, merge, resolve


def settings_for_one(choices: Choices, objects: Objects) -> Settings:
    default = {"model.name": SENTIMENT_MODEL} if objects.model is None else {}
    settings = resolve(merge(default, choices, {"attack.method": "none"}))
    check_names(settings, objects)
    if columns := [name for name in settings.explainers if name.startswith(COLUMN_PREFIX)]:
        raise InputError(f"{columns[0]} is a column of a data set, so it cannot explain this text.")
    return settings


def check_text(text: str) -> None:
    if not cut_units(text):
        raise InputError("The text is empty, so there is nothing to explain.")
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise InputError("The text is not in this terminal's encoding.")
