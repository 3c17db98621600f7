"""The ``raingate`` program. Each module named here holds a function ``command`` and imports lazily."""

import atexit
import gc
import sys
from importlib import import_module

import typer

from raingate.errors import InputError
from raingate_dashboard.cli.flags import with_plugins
from raingate_dashboard.flags import with_flags

COMMANDS = ("serve", "inspect", "fit", "predict", "compare", "study", "glue", "score", "loss", "report", "batch")
_WITHOUT_EXPERTS = ("inspect", "study", "score")

app = typer.Typer(
    help="Predictive uncertainty for catchments and weather stations.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for name in COMMANDS:
    command = import_module(f"raingate_dashboard.cli.{name}").command
    app.command(name)(command if name in _WITHOUT_EXPERTS else with_plugins(command))


def main() -> None:
    # Looking for garbage among the libraries' objects, as they load and again on exit, takes a quarter of a command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):  # on Windows a pipe or file would get a code page that lacks − and ₂
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="raingate")
    except InputError as error:
        print(f"Error: {with_flags(error)}", file=sys.stderr)
        sys.exit(2)
