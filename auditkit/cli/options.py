"""What several commands share: their options, and the way to print a line."""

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
Split = Annotated[str | None, Option(metavar="NAME", help="The split of a named or hub data set.")]
DataDir = Annotated[
    str | None,
    Option(metavar="DIR", help="Read named data sets from DIR/NAME/SPLIT.csv. Default: $AUDITKIT_DATA, else the hub."),
]
TextColumn = Annotated[str | None, Option(metavar="NAME", help="Default: found if obvious.")]
LabelColumn = Annotated[str | None, Option(metavar="NAME", help="Default: found if obvious. Labels are optional.")]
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


def choices(config: Path | None, assignments: list[str] | None, **options: Any) -> dict[str, Any]:
    """Merges `--config`, the options and `--set` into a user's choices. Each option is named as in `OPTIONS`."""
    from auditkit.settings.resolve import gather, parse_assignments

    if isinstance(options.get("explainer"), list):
        options["explainer"] = ",".join(options["explainer"])
    return gather(config, options, parse_assignments(assignments or []))


def say(line: str, err: bool = False) -> None:
    """Prints a line that may hold a user's words, to the standard error if `err`."""
    echo(printable(line), err=err)
