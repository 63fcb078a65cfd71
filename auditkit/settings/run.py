"""How a run is carried out. None of this shapes a result, so none of it is recorded or blocks a resume."""

import re
from typing import Annotated

from pydantic import BeforeValidator, Field, PositiveInt

from auditkit.settings.base import Section, split_names

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = r"(\d+(?:\.\d+)?) *([dhms]) *"


def _seconds(value: object) -> object:
    if not isinstance(value, str) or re.fullmatch(r"\d+(\.\d+)?", value):
        return value
    if not re.fullmatch(f"(?:{_PART})+", value):
        raise ValueError(f"{value!r} is no duration. Write it as 90s, 10m or 1h30m")
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_PART, value))


_Duration = Annotated[float, BeforeValidator(_seconds), Field(gt=0, le=10**8)]


class RunSettings(Section):
    workers: PositiveInt | None = None
    """Processes that audit documents, each with its own copy of the model. Unset: as many as help and fit."""
    ray: str | None = Field(default=None, min_length=1)
    """The Ray cluster for the workers: HOST:PORT, ray://HOST:PORT or auto. It gets your texts and your model."""
    threads: PositiveInt | None = None
    """CPU threads for each worker. Unset: an equal share of the cores."""
    files: Annotated[tuple[str, ...], BeforeValidator(split_names)] = ()
    """Files and folders that your own code reads, to be sent to a Ray cluster with it."""
    time: _Duration | None = None
    """Start no document that is expected to end later than this after the start: 90s, 10m, 1h30m."""
    timeout: _Duration | None = 600
    """The longest that one call of the model, on one batch, may take. Empty: no limit."""
    max_failures: PositiveInt = 10
    """Stop when this many documents in a row have failed with every explainer."""

    @property
    def has_workers(self) -> bool:
        return self.workers is not None or self.ray is not None
