"""From a preset, a TOML file and the command line to checked settings. The later source wins."""

import json
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from auditkit.errors import InputError, refusing, unknown
from auditkit.settings.audit import Settings
from auditkit.settings.base import cause_of
from auditkit.settings.presets import CAPS, PAPER_BY_DATASET, PRESETS, SAMPLES, SEQUENTIAL, Choices

# The setting that each option of a command stands for. The option's name serves in a TOML file and in `--set` too.
OPTIONS = {
    "dataset": "data.dataset",
    "split": "data.split",
    "data_dir": "data.dir",
    "text_column": "data.text_column",
    "label_column": "data.label_column",
    "model": "model.name",
    "explainer": "explainers",
    "attack": "attack.method",
    "preset": "preset",
    "limit": "select.limit",
    "seed": "seed",
    "workers": "run.workers",
    "ray": "run.ray",
    "time": "run.time",
    "title": "report.title",
}
_FLAGS = {key: "--" + name.replace("_", "-") for name, key in OPTIONS.items()}
# `auditkit audit` has no option that takes a value for these.
OPTIONS |= {"until_settled": "verdict.until_settled", "redact": "redact", "target": "explain.target"}


def resolve(choices: Choices, *, sampled: bool = False) -> Settings:
    """Lays the choices over their preset, and checks them.

    `sampled` says that the data set is one from which a preset draws its documents.
    """
    preset = _checked({"preset": choices.get("preset", "quick")}).preset
    layers = [PRESETS[preset]]
    if preset == "paper":
        layers.append(PAPER_BY_DATASET.get(str(flatten(choices).get("data.dataset")), {}))
    if sampled:
        layers.append({"select.limit": SAMPLES[preset]})
        if preset == "quick" and "select.limit" not in flatten(choices):
            layers.append({"verdict.until_settled": True})
    settings = _checked(*layers, choices)
    if settings.verdict.until_settled:
        settings = _checked(*layers, SEQUENTIAL, {"select.limit": CAPS[preset]} if sampled else {}, choices)
        if not settings.select.shuffle:
            raise InputError(
                "A run that stops early needs the documents in random order. "
                "Leave select.shuffle on, or set verdict.until_settled=false."
            )
    if settings.explain.unit == "token" and settings.attack.traits.measures_stability:
        raise InputError("Word pieces cannot be swapped for synonyms: explain.unit = token needs --attack none.")
    return settings


def _checked(*layers: Choices) -> Settings:
    try:
        return Settings.model_validate(merge(*layers))
    except ValidationError as error:
        raise InputError(_explain(error.errors()[0])) from None


def gather(config: str | PathLike[str] | None, arguments: Mapping[str, Any], assigned: Mapping[str, Any]) -> Choices:
    """Merges the file, the `OPTIONS` among a command's arguments, and the values of `--set` into a user's choices."""
    given = {name: arguments[name] for name in OPTIONS if arguments.get(name) is not None}
    configured = read_config(Path(config).expanduser()) if config else {}
    if "recipe" in configured:
        raise InputError(
            f"{config} is a recipe, which holds several audits. Run it with `auditkit reproduce {config}`."
        )
    return merge(configured, given, assigned)


def merge(*tables: Mapping[str, Any]) -> Choices:
    """Nested tables, from tables whose keys may be dotted."""
    merged: Choices = {}
    for key, value in (item for table in tables for item in flatten(table).items()):
        section, dot, name = key.partition(".")
        if dot and isinstance(merged.setdefault(section, {}), dict):
            merged[section][name] = value
        else:
            merged[key] = value
    return merged


def flatten(table: Mapping[str, Any]) -> Choices:
    """Keys as `--set` has them: `seed`, `lime.samples`."""
    flat = {}
    for key, value in table.items():
        if isinstance(value, Mapping) and "." not in key:
            flat.update({f"{key}.{name}": each for name, each in value.items()})
        else:
            flat[OPTIONS.get(key, key)] = value
    return flat


def read_config(path: Path) -> Choices:
    with refusing(f"Cannot read the configuration {path}"):
        raw = path.read_bytes()
    with refusing(f"{path} is not valid TOML in UTF-8"):
        # Notepad starts a file with a byte order mark, and PowerShell writes UTF-16.
        return tomllib.loads(raw.decode("utf-16" if raw[:2] in {b"\xff\xfe", b"\xfe\xff"} else "utf-8-sig"))


def parse_assignments(assignments: Iterable[str]) -> Choices:
    """A value stays a string, for the settings to convert, unless it is a TOML list, table or quoted string."""
    table = {}
    for assignment in assignments:
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals or not key:
            raise InputError(f"--set takes section.key=value, as in lime.samples=2000, not {assignment!r}.")
        try:
            table[key] = tomllib.loads(f"value = {value}")["value"] if value[:1] in set("[{\"'") else value or None
        except tomllib.TOMLDecodeError:
            table[key] = value
    return table


def as_arguments(choices: Mapping[str, Any]) -> list[str]:
    """The command line that makes these choices without a configuration file."""
    arguments = []
    for key, value in flatten(merge(choices)).items():
        if key == "verdict.until_settled" and value is True:
            arguments.append("--until-settled")
        elif key in _FLAGS and value is not None:
            arguments += [_FLAGS[key], ",".join(value) if isinstance(value, list | tuple) else str(value)]
        else:
            text = _as_toml(value) if isinstance(value, bool | list | tuple | dict) else value
            arguments += ["--set", f"{key}={'' if value is None else text}"]
    return arguments


def _as_toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(str(key))} = {_as_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def known_settings() -> Iterator[tuple[str, FieldInfo]]:
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from ((f"{name}.{key}", inner) for key, inner in type(field.default).model_fields.items())
        else:
            yield name, field


def _explain(error: Any) -> str:
    key = ".".join(part for part in error["loc"][:2] if isinstance(part, str))
    if error["type"] == "extra_forbidden":
        if isinstance(error["input"], dict) and error["input"]:
            key += f".{next(iter(error['input']))}"
        keys = [name for name, _ in known_settings()]
        near = [name for name in keys if name.endswith(f".{key.rpartition('.')[2]}")]
        near = get_close_matches(key, near, n=1, cutoff=0) or get_close_matches(key, keys, n=1)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        return f"Unknown setting {key!r}.{hint} `auditkit list settings` shows them all."
    if error["type"] == "literal_error":
        choices = [choice.strip("'") for choice in error["ctx"]["expected"].replace(" or ", ", ").split(", ")]
        return str(unknown(key, str(error["input"]), choices))
    if error["type"] == "model_type":
        return f"{key} is a section: set its keys, as in [{key}] or --set {key}.KEY=VALUE."
    if error["type"] == "value_error":
        cause = error["ctx"]["error"]
        return str(cause) if isinstance(cause, InputError) else f"Bad setting in {key}: {cause}."
    return f"Bad setting {key} = {error['input']!r}: {cause_of(error)}."
