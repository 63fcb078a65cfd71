"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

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
Out = Annotated[
    Path | None, Option(metavar="DIR", help="The run folder, to start or continue. Default: a new one in reports/.")
]
Title = Annotated[str | None, Option(metavar="TEXT", help="The report's title.")]
Workers = Annotated[int | None, Option(metavar="N", help="Work in N processes. A long audit uses all cores.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="Run the workers on a Ray cluster that you trust.")]
Duration = Annotated[str | None, Option("--time", metavar="10m", help="Do what fits into this time.")]
Redact = Annotated[bool, Option("--redact", help="Keep the documents' words out of the run folder.")]


def joined(names: list[str] | None) -> str | None:
    return None if names is None else ",".join(names)
