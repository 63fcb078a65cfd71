"""What several commands share: their options, and the way to print a line."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option, echo

from auditkit.wording import printable

Model = Annotated[
    str | None,
    Option(
        metavar="HUB_ID|FOLDER|URL|FILE.joblib|FILE.py:NAME",
        help="The classifier. Default: a small BERT trained on the named data set, or DistilBERT for sentiment.",
    ),
]
Explainer = Annotated[
    list[str] | None,
    Option(metavar="A,B", help="Names from `auditkit list`, or FILE.py:NAME. Default: lime."),
]
Dataset = Annotated[str | None, Option(metavar="NAME|FILE", help="A name from `auditkit list`, a file, or a hub id.")]
DataDir = Annotated[
    str | None,
    Option(metavar="DIR", help="Read named data sets from DIR/NAME/SPLIT.csv. Default: $AUDITKIT_DATA, else the hub."),
]
TextColumn = Annotated[str | None, Option(metavar="NAME", help="Default: found if obvious.")]
Preset = Annotated[
    str | None,
    Option(metavar="quick|standard|paper", help="quick, the default, stops early. standard is more precise."),
]
Limit = Annotated[int | None, Option(metavar="N", help="The most documents.")]
Seed = Annotated[int | None, Option(metavar="N", help="Default: 0.")]
Config = Annotated[Path | None, Option(metavar="FILE", help="A TOML file of settings. Options win over it.")]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="SECTION.KEY=VALUE", help="Any of `auditkit list settings`. May be repeated."),
]
Gate = Annotated[bool, Option("--gate", help="Exit with 3 unless every explainer passes both tests.")]


@dataclass
class DocumentsCommand:
    """The options of every command that explains a data set's documents.

    Typer makes an option of each field, and runs the command by making an instance, which calls `__post_init__`.
    """

    dataset: Dataset = None
    split: Annotated[str | None, Option(metavar="NAME", help="The split of a named or hub data set.")] = None
    data_dir: DataDir = None
    text_column: TextColumn = None
    label_column: Annotated[str | None, Option(metavar="NAME", help="Optional. Default: found if obvious.")] = None
    model: Model = None
    explainer: Explainer = None
    preset: Preset = None
    limit: Limit = None
    seed: Seed = None
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The folder, to start or continue. Default: a new one in reports/.")
    ] = None
    config: Config = None
    assignments: Set = None


def choices(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Gives the user's choices, from a command's arguments by name: `--config`, then the options, then `--set`."""
    from auditkit.settings.resolve import gather, parse_assignments

    joined = {"explainer": ",".join(arguments["explainer"])} if arguments.get("explainer") else {}
    return gather(arguments.get("config"), {**arguments, **joined}, parse_assignments(arguments["assignments"] or []))


def say(line: str, err: bool = False) -> None:
    """Prints a line that may hold a user's words, to the standard error if `err`."""
    echo(printable(line), err=err)
