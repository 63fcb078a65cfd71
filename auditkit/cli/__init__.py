"""The command line. Each command imports what it needs when it runs, so `--help` and a typo cost nothing."""

import logging
import os
import signal
import sys
import warnings

import typer

from auditkit.cli.audit import Audit, Recommend
from auditkit.cli.explain import edits, explain
from auditkit.cli.listing import list_names
from auditkit.cli.options import say
from auditkit.cli.report import compare, report
from auditkit.cli.setup import setup
from auditkit.cli.studies import Samples, analyse, reproduce
from auditkit.cli.train import train
from auditkit.errors import InputError, RunStopped

app = typer.Typer(
    help="Tells whether a text classifier's explanations are faithful and stable.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (Audit, Recommend, explain, edits, report, compare, train, Samples, reproduce, analyse, setup):
    app.command()(command)
app.command("list")(list_names)


def main() -> None:
    _quieten_libraries()
    # A scheduler's SIGTERM is a Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        # A terminal that cannot show someone's text must not end the run.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="auditkit")
    except (InputError, RunStopped) as error:
        say(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)


def _quieten_libraries() -> None:
    """Python's own switch, PYTHONWARNINGS or -W, brings their messages back."""
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
        logging.disable(logging.WARNING)
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
