"""Results go to stdout, and progress to stderr."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from raingate.workflows import Trust

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(value: Any) -> None:
    """Strict JSON: a number that is not finite becomes null."""
    print(json.dumps(_plain(value), indent=2))


def trust_json(trust: "Trust") -> dict[str, Any]:
    return {"level": trust.level, "headline": trust.headline, "reasons": trust.reasons}


def print_trust(trust: "Trust", label: str = "") -> None:
    print(label + trust.headline, *trust.reasons, sep="\n- ")


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    def cell(value: Any) -> str:
        value = _plain(value)
        if isinstance(value, float):
            return f"{value:,.1f}" if abs(value) >= 1000 else f"{value:.4g}"
        return "" if value is None else str(value)

    table = Table(*(Column(header, overflow="fold") for header in headers), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(cell, row))
    Console(markup=False, emoji=False, highlight=False).print(table)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[..., None]]:
    """Yields ``update(share_done, label=None)``. Off a terminal, each new label is printed as a line."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True, markup=False)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)

        def update(share: float, label: str | None = None) -> None:
            if label and label != bar.tasks[0].description and not console.is_terminal:
                console.print(label)
            bar.update(task, total=1.0, completed=min(share, 0.999), description=label)

        yield update
