"""``raingate serve``"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 takes any free one.")] = 5006,
    address: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 serves the network.")] = "127.0.0.1",
    password: Annotated[
        str | None,
        typer.Option(envvar="RAINGATE_PASSWORD", help="Ask visitors for this. Made up for you when serving a network."),
    ] = None,
    origin: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST[:PORT]", help="A further name by which browsers reach the server, as via a proxy."),
    ] = None,
    home: Annotated[Path | None, typer.Option(help="The folder that keeps runs. Default: RAINGATE_HOME.")] = None,
    show: Annotated[bool, typer.Option(help="Open the dashboard in a browser.")] = False,
) -> None:
    """Start the dashboard."""
    from raingate_dashboard.server import serve

    serve(port, address, password, origin or [], home, show)
