"""Serve the MLflow UI for a store, on this machine only."""

import os
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from subprocess import PIPE
from tempfile import TemporaryFile

import psutil

from svrbench.errors import InputError, TrackingError
from svrbench.secrets import HIDDEN, shown_address
from svrbench.tracking.client import ENVIRONMENT_DEFAULTS, cleaned, connect, explained, search
from svrbench.tracking.databricks import experiment_page, is_databricks
from svrbench.tracking.experiment import Experiment
from svrbench.tracking.listing import listing_of
from svrbench.tracking.location import file_uri, is_server, local_folder
from svrbench.tracking.runs import KEY_TAG
from svrbench.tracking.server import family_of, stop
from svrbench.tracking.view import addresses, write_views

_HOST = "127.0.0.1"
_USUAL_PORT = 5000


def serve(
    tracking_uri: str | None,
    experiment: str | None,
    port: int | None,
    on_ready: Callable[[dict[str, str]], None],
) -> None:
    """Serve until interrupted, giving `on_ready` the addresses to open.

    Without `experiment`, they lead to the one with the latest run. A store that is itself a
    server needs no other, so then this returns at once.
    """
    port = _free_port(port)
    found = Experiment(tracking_uri, experiment)
    if is_databricks(found.opened_uri):
        with explained(found.uri):
            page = experiment_page(connect(found.uri, create=False), found.id)
        on_ready({"Table": page})
        return
    if is_server(found.opened_uri):
        server = shown_address(found.opened_uri).replace(f"{HIDDEN}@", "").partition("?")[0]
        on_ready(addresses(server, found.id, _renewed_views(found)))
        return
    tags: dict[str, str] = {}
    with mlflow_server(found.opened_uri, port, lambda: tags.update(_renewed_views(found))) as wait:
        on_ready(addresses(f"http://{_HOST}:{port}", found.id, tags))
        wait()


def _renewed_views(experiment: Experiment) -> dict[str, str]:
    """Bring the views up to date, and return the experiment's tags, which hold them.

    A sweep may have been killed, or be from an earlier version, and runs may have been deleted.
    """
    with explained(experiment.uri):
        client = connect(experiment.uri, create=False)
        runs = [
            listing_of(run) for run in search(client, experiment.id) if KEY_TAG in run.data.tags
        ]
        # A store that this user may only read keeps the views that it has.
        with suppress(TrackingError), explained(experiment.uri):
            write_views(client, experiment.id, runs)
        return dict(client.get_experiment(experiment.id).tags)


def _free_port(wanted: int | None) -> int:
    for port in [wanted] if wanted else [_USUAL_PORT, 0]:
        with suppress(OSError), socket.create_server((_HOST, port)) as probe:
            return int(probe.getsockname()[1])
    raise InputError(f"Port {wanted} is in use or not allowed. Give another --port, or none.")


@contextmanager
def mlflow_server(
    uri: str, port: int, meanwhile: Callable[[], None] = lambda: None
) -> Iterator[Callable[[], None]]:
    """Run a server for the length of the block, and give a function that waits on it.

    `meanwhile` is called during the seconds that the server takes to start.
    """
    # One worker and no job runner: MLflow's defaults start 16 processes.
    command = [sys.executable, "-P", "-m", "svrbench.tracking.server", "server", "--workers=1"]
    command += [f"--host={_HOST}", f"--port={port}"]
    command += [f"--artifacts-destination={file_uri(local_folder() / 'artifacts')}"]
    environment = {
        **ENVIRONMENT_DEFAULTS,
        **os.environ,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_BACKEND_STORE_URI": uri,  # not an argument, which every user could read
    }
    with (
        TemporaryFile() as log,
        psutil.Popen(command, env=environment, stdin=PIPE, stdout=log, stderr=log) as process,
    ):

        def watch(until: Callable[[], bool]) -> None:
            while not until():
                if process.poll() is not None:
                    log.seek(0)
                    words = cleaned(uri, log.read().decode(errors="replace"))[-1000:]
                    raise TrackingError(f"The MLflow server stopped. Its last words:\n{words}")
                time.sleep(0.1)

        family = []  # noted now, since a launcher that has died no longer has children
        try:
            meanwhile()
            watch(until=lambda: _answers(port))
            family = family_of(process)
            yield lambda: watch(until=lambda: False)
        finally:
            stop({*family, *family_of(process), process})


def _answers(port: int) -> bool:
    connection = HTTPConnection(_HOST, port, timeout=5)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
