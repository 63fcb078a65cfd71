"""`auditkit list`."""

import json
from typing import Annotated, Any, Literal

from typer import Argument

Kind = Literal["explainers", "attacks", "datasets", "presets", "settings"]


def list_names(kind: Annotated[Kind | None, Argument(help="Default: all but the settings.")] = None) -> None:
    """Show the explainers, attacks, data sets, presets or settings."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    console = Console()
    for each in [kind] if kind else ["explainers", "attacks", "datasets", "presets"]:
        table = Table.grid(Column(overflow="fold", ratio=2), Column(overflow="fold", ratio=5), padding=(0, 2))
        for name, description in _entries(each).items():
            table.add_row(Text(f"  {name}", "cyan"), Text(description))
        console.print(Text(each.capitalize(), "bold"), table, "")


def _entries(kind: str) -> dict[str, str]:
    from auditkit.data.named import DATASETS
    from auditkit.explainers.registry import BUILT_IN, installed
    from auditkit.settings.methods import METHODS
    from auditkit.settings.presets import PRESETS, SAMPLES
    from auditkit.settings.resolve import flatten, known_settings

    if kind == "explainers":
        return {name: description for name, (_, description) in BUILT_IN.items()} | installed()
    if kind == "attacks":
        return {name: method.description for name, method in METHODS.items()}
    if kind == "datasets":
        return {name: entry.description for name, entry in DATASETS.items()}
    if kind == "presets":
        changes = {name: flatten({"select.limit": SAMPLES[name], **table}) for name, table in PRESETS.items()}
        return {name: ", ".join(f"{key}={value}" for key, value in own.items()) for name, own in changes.items()}
    return {key: (field.description or "") + _default(field.default) for key, field in known_settings()}


def _default(value: Any) -> str:
    """A setting's default in brackets, as `--set` would take it. Nothing for one that is unset or empty."""
    if value in (None, (), {}):
        return ""
    shown = ",".join(value) if isinstance(value, tuple) else json.dumps(value).strip('"')
    return f" [{shown}]"
