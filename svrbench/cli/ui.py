"""`svrbench ui`."""

import signal
import sys

import click

from svrbench.cli.options import STORED, options
from svrbench.messages import escaped


@click.command()
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    metavar="N",
    help="The port to serve on. [default: 5000, or any free port if that is taken]",
)
@options(STORED)
@click.option(
    "--no-browser", is_flag=True, help="Print the addresses of the pages, and open no browser."
)
def ui(
    port: int | None, tracking_uri: str | None, experiment: str | None, no_browser: bool
) -> None:
    """Browse the logged runs in MLflow's web interface.

    It is served on 127.0.0.1, so only this machine can reach it. Ctrl-C stops it.
    """
    from svrbench.tracking.ui import serve

    def on_ready(addresses: dict[str, str]) -> None:
        for name, address in addresses.items():
            click.echo(f"{escaped(name) + ':':7} {address}")
        if not no_browser and sys.stdout.isatty():
            click.launch(addresses["Table"])

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped too
    click.echo("Opening the store…", err=True)
    serve(tracking_uri, experiment, port, on_ready)
