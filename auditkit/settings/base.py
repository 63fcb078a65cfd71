"""What all sections of the settings share."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, field_validator

from auditkit.errors import InputError


class Section(BaseModel):
    """One table of the TOML file. A field's docstring is what `auditkit list settings` shows."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _path_as_text(cls, value: object) -> object:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    def changed(self, values: Mapping[str, Any]) -> Self:
        """Gives a copy with other values, which are not checked. Their keys may be dotted, as for `--set`."""
        copy = self
        for key, value in values.items():
            name, _, inner = key.partition(".")
            copy = copy.model_copy(update={name: getattr(copy, name).changed({inner: value}) if inner else value})
        return copy

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Checks those of a command's options that are named as fields are. One that is None was not given."""
        try:
            return cls(**{name: options[name] for name in cls.model_fields if options.get(name) is not None})
        except ValidationError as error:
            fault = error.errors()[0]
            option = str(fault["loc"][0]).replace("_", "-")
            raise InputError(f"Bad --{option} {fault['input']!r}: {cause_of(fault)}.") from None

    @classmethod
    def from_file(cls, table: Mapping[str, Any], what: str) -> Self:
        """Checks a table that was read from a file. An error calls it `what`."""
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            fault = error.errors()[0]
            place = f" at {'.'.join(map(str, fault['loc']))}" if fault["loc"] else ""
            raise InputError(f"{what} is wrong{place}: {cause_of(fault)}.") from None


def cause_of(fault: Any) -> str:
    """One of pydantic's errors as the end of a sentence."""
    cause = "there is no such key" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
    return cause[0].lower() + cause[1:]


def split_names(value: object) -> object:
    """On the command line, one value or "a,b" stands for a list."""
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return [value] if isinstance(value, int) else value


Names = Annotated[tuple[str, ...], BeforeValidator(split_names)]
