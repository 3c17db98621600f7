"""The ``raingate`` program. Each module named here holds a function ``command`` and imports lazily."""

import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from raingate.errors import InputError

COMMANDS = ("serve", "inspect", "fit", "predict", "compare", "study", "glue", "score", "loss", "report", "batch")

app = typer.Typer(
    help="Predictive uncertainty for catchments and weather stations.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for name in COMMANDS:
    if find_spec(f"raingate_dashboard.cli.{name}"):
        app.command(name)(import_module(f"raingate_dashboard.cli.{name}").command)


def main() -> None:
    try:
        app(prog_name="raingate")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
