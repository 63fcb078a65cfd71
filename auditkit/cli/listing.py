"""`auditkit list`."""

from enum import StrEnum
from typing import Annotated

from typer import Argument


class Kind(StrEnum):
    explainers = "explainers"
    attacks = "attacks"
    datasets = "datasets"
    presets = "presets"
    settings = "settings"


def list_names(kind: Annotated[Kind | None, Argument(help="Default: all but the settings.")] = None) -> None:
    """Show the explainers, attacks, data sets, presets or settings."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    console = Console()
    for each in [kind] if kind else [each for each in Kind if each is not Kind.settings]:
        table = Table.grid(Column(overflow="fold", ratio=2), Column(overflow="fold", ratio=5), padding=(0, 2))
        for name, description in _entries(each).items():
            table.add_row(Text(f"  {name}", "cyan"), Text(description))
        console.print(Text(each.value.capitalize(), "bold"), table, "")


def _entries(kind: Kind) -> dict[str, str]:
    from auditkit.data.named import DATASETS
    from auditkit.explainers.registry import BUILT_IN, installed
    from auditkit.settings.methods import METHODS
    from auditkit.settings.presets import PRESETS, SAMPLES
    from auditkit.settings.resolve import flatten, known_settings

    if kind is Kind.explainers:
        return {name: entry.description for name, entry in BUILT_IN.items()} | installed()
    if kind is Kind.attacks:
        return {name: method.description for name, method in METHODS.items()}
    if kind is Kind.datasets:
        return {name: entry.description for name, entry in DATASETS.items()}
    if kind is Kind.presets:
        changes = {name: flatten({"select": SAMPLES[name], **table}) for name, table in PRESETS.items()}
        return {name: ", ".join(f"{key}={value}" for key, value in own.items()) for name, own in changes.items()}
    return {
        key: (field.description or "") + ("" if field.default in (None, (), {}) else f" [{_shown(field.default)}]")
        for key, field in known_settings()
    }


def _shown(default: object) -> str:
    return (
        ",".join(default)
        if isinstance(default, tuple)
        else str(default).lower()
        if isinstance(default, bool)
        else str(default)
    )
