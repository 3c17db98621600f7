"""``raingate serve``"""

import os
from pathlib import Path
from typing import Annotated

import typer


def command(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 takes any free one.")] = 5006,
    address: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 serves the network.")] = "127.0.0.1",
    password: Annotated[
        str | None,
        typer.Option(envvar="RAINGATE_PASSWORD", help="Ask visitors for this. Made up for a network or an origin."),
    ] = None,
    origin: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST[:PORT]", help="A further name by which browsers reach the server, as via a proxy."),
    ] = None,
    home: Annotated[Path | None, typer.Option(help="The folder that keeps runs. Default: RAINGATE_HOME.")] = None,
    study: Annotated[
        list[Path] | None,
        typer.Option(metavar="FOLDER", help="Show the results of raingate batch on the Study page, to every visitor."),
    ] = None,
    show: Annotated[bool, typer.Option(help="Open the dashboard in a browser.")] = False,
) -> None:
    """Start the dashboard."""
    from raingate_dashboard.server import serve

    if home:
        os.environ["RAINGATE_HOME"] = str(home)
    if study:
        os.environ["RAINGATE_STUDIES"] = os.pathsep.join(map(str, study))
    serve(port, address, password, origin or [], show)
