"""Turn the core's option sets into a command's flags."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer

import raingate
from raingate.options import Options, required_type
from raingate_dashboard.flags import flag_name


def _flag(entry: Field[Any], panel: str) -> inspect.Parameter:
    kind = required_type(entry.type)
    name = flag_name(entry)
    if kind is bool:
        name = f"{name}/--no-{name[2:]}"
    text = str if entry.metadata["parse"] else {tuple: str, dict: list[str]}.get(get_origin(kind), kind)
    shown = isinstance(entry.default, int | float | str) and bool(entry.default)
    option = typer.Option(
        name,
        help=entry.metadata["help"],
        metavar=entry.metadata["metavar"],
        rich_help_panel=panel,
        show_default=shown and str(entry.default),
    )
    annotation = Annotated[text | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(entry.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def with_options(argument: str, panels: dict[str, type[Options]]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Replace a command's ``argument`` with a flag per field, and pass it a dict of the flags that were given."""
    flags: dict[str, inspect.Parameter] = {}
    for panel, options in panels.items():
        for entry in fields(options):
            flags.setdefault(entry.name, _flag(entry, panel))

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def wrapper(**values: Any) -> Any:
            given = {name: value for name in flags if (value := values.pop(name)) not in (None, [])}
            return command(**values, **{argument: given})

        own = inspect.signature(command).parameters.values()
        kept = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in own if p.name != argument]
        wrapper.__signature__ = inspect.Signature([*kept, *flags.values()])  # type: ignore[attr-defined]
        wrapper.__annotations__ = {p.name: p.annotation for p in (*kept, *flags.values())}
        return wrapper

    return decorate


def with_plugins(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command the flag --plugin, whose files are run before the command is."""

    @functools.wraps(command)
    def wrapper(plugin: list[Path] | None, **values: Any) -> Any:
        for path in plugin or []:
            raingate.load_plugin(path)
        return command(**values)

    option = typer.Option(metavar="FILE.py", help="Run this Python file first, to use the experts that it defines.")
    annotation = Annotated[list[Path] | None, option]
    flag = inspect.Parameter("plugin", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
    parameters = [*inspect.signature(command).parameters.values(), flag]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {p.name: p.annotation for p in parameters}
    return wrapper
