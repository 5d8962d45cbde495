"""Stores behind a connection: their secrets, their failures, PostgreSQL, and the UI's server."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import quote

import psutil
import pytest

import svrbench
from commands import SMALL, SMALL_FLAGS, call, client, start, stored_runs, wait_for
from svrbench import TrackingError, sweep, tune
from svrbench.tracking.ui import mlflow_server
from svrbench_plugins.kernels.linear import Linear

PASSWORD = "Zq1/Zq2 Zq3@Zq4"


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
def no_retries(monkeypatch):
    """Fail at once if MLflow starts to wait for a database to come back."""

    class Clock:
        time = staticmethod(time.time)

        def sleep(seconds):
            pytest.fail("MLflow is retrying")

    monkeypatch.setattr("mlflow.store.db.utils.time", Clock)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")


@pytest.mark.parametrize(
    "form",
    [
        "postgresql+pg8000://bob@127.0.0.1:{port}/db?password={password}",
        "postgresql+pg8000://bob:Zq1/Zq2 Zq3@127.0.0.1:{port}/db",
        "mssql+pyodbc://127.0.0.1:{port}/db?PWD={encoded}",
        "mssql+pyodbc:///?odbc_connect=SERVER%3D127.0.0.1%2C{port}%3BPWD%3D{encoded}%3BUID%3Dbob",
        "http://127.0.0.1:{port}/?token={encoded}",
        "postgres://bob:{password}@127.0.0.1:{port}/db",
    ],
)
def test_no_error_shows_a_password(form, closed_port, no_retries, caplog):
    uri = form.format(port=closed_port, password=PASSWORD, encoded=quote(PASSWORD, safe=""))
    with pytest.raises(TrackingError) as raised:
        svrbench.report(tracking_uri=uri)
    assert "Zq" not in f"{raised.value} {caplog.text}"


def test_no_error_shows_the_password_of_a_dask_address(closed_port):
    result = call(
        f"sweep {SMALL_FLAGS} --scheduler", f"tcp://bob:{PASSWORD}@127.0.0.1:{closed_port}"
    )
    assert "Dask scheduler" in result.stderr
    assert "Zq" not in result.output


def test_a_token_that_the_server_repeats_is_hidden(no_retries, monkeypatch):
    class Refusal(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(401)
            self.end_headers()
            self.wfile.write(f"Expired: {self.headers['Authorization'].split()[1]}".encode())

    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", "Zq-token")
    with HTTPServer(("127.0.0.1", 0), Refusal) as server:
        Thread(target=server.handle_request, daemon=True).start()
        result = call(f"report --tracking-uri http://127.0.0.1:{server.server_port}")
    assert "Expired" in result.stderr
    assert "Zq" not in result.output


def test_the_ui_servers_last_words_hold_no_password(closed_port):
    uri = "sqlite://bob@127.0.0.1/db?password=Zq1"  # SQLAlchemy repeats a URI that it refuses
    with (
        pytest.raises(TrackingError, match="last words") as raised,
        mlflow_server(uri, closed_port),
    ):
        pass
    assert "Zq" not in str(raised.value)


@dataclass(frozen=True)
class Remote(Linear):
    """A kernel whose parameters are awkward to store."""

    name = "remote"
    source: str = ""
    api_token: str = ""
    weights: tuple = ()


def test_no_run_holds_a_password():
    kernel = Remote(source=f"postgresql://bob:{PASSWORD}@127.0.0.1/db", api_token="Zq5")
    sweep(**SMALL | {"kernels": [kernel]})
    (run,) = stored_runs()
    assert "127.0.0.1/db" in run.data.params["source"]
    assert "Zq" not in f"{run.data.params} {run.data.tags}"


def test_a_file_that_cannot_be_opened_is_not_retried(no_retries):
    Path("folder.db").mkdir()
    with pytest.raises(TrackingError, match=r"folder\.db"):
        sweep(**SMALL, tracking_uri="sqlite:///folder.db")


def test_a_database_that_is_down_or_silent_is_not_retried(closed_port, no_retries):
    pytest.importorskip("psycopg")
    with pytest.raises(TrackingError, match="refused"):
        svrbench.report(tracking_uri=f"postgresql://bob@127.0.0.1:{closed_port}/db")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        uri = f"postgresql://bob@127.0.0.1:{silent.getsockname()[1]}/db?connect_timeout=1"
        with pytest.raises(TrackingError, match="did not answer within 1 s"):
            svrbench.report(tracking_uri=uri)


def test_a_missing_driver_is_named(closed_port, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg2", None)
    with pytest.raises(TrackingError, match="pip install psycopg2-binary") as raised:
        svrbench.report(tracking_uri=f"postgresql+psycopg2://bob@127.0.0.1:{closed_port}/db")
    assert "reachable" not in str(raised.value)


@pytest.fixture(scope="module")
def postgresql():
    """The URI of a new server on loopback, with PASSWORD as its password."""
    pytest.importorskip("psycopg")
    debian = map(str, Path("/usr/lib/postgresql").glob("*/bin"))
    initdb = shutil.which("initdb", path=os.pathsep.join([*debian, os.environ["PATH"]]))
    if initdb is None:
        pytest.skip("needs PostgreSQL's initdb")
    user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None  # it refuses root
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            line = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(line, check=True, cwd=folder, user=user, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)
        run(
            "initdb", "-Ubob", "-Ascram-sha-256", "--pwfile=password", "-EUTF8", "--no-locale", "-N"
        )
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        try:
            yield f"postgresql://bob:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def test_postgresql_logs_from_a_long_working_folder(postgresql, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    (folder := tmp_path / ("long" * 38)).mkdir()
    monkeypatch.chdir(folder)
    tune(**SMALL, trials=2, tracking_uri=postgresql, experiment="long")
    (run,) = stored_runs(postgresql, "long")
    assert [a.path for a in client(postgresql).list_artifacts(run.info.run_id)] == [
        "predictions.parquet",
        "schema.toml",
        "trials.csv",
    ]
    assert "Zq" not in f"{run.data.tags} {run.info}"


@pytest.mark.parametrize("store", ["sqlite", "postgresql"])
def test_parameters_of_500_numbers_are_logged_and_told_apart(store, request):
    uri = request.getfixturevalue(store) if store == "postgresql" else None
    start = tuple(number / 7 for number in range(499))
    for last in 1.0, 2.0:
        kernels = [Remote(weights=(*start, last))]
        sweep(**SMALL | {"kernels": kernels}, tracking_uri=uri, experiment="tuples")
    table = svrbench.report(tracking_uri=uri, experiment="tuples").table
    assert (list(table.status), table.weights.nunique()) == (["optimal"] * 2, 2)


@pytest.mark.parametrize("password", [PASSWORD, "Zq1/wrong Zq2"])
def test_an_unencoded_or_wrong_password_is_explained(postgresql, password, no_retries):
    uri = postgresql.replace(quote(PASSWORD, safe=""), password)
    if password == PASSWORD:  # whatever follows the @ would be taken for the host
        uri = uri.replace("@Zq4", f"@{uri.rpartition('@')[2]}?Zq4")
    result = call("report --tracking-uri", uri)
    assert ("Percent-encode" if password == PASSWORD else "authentication") in result.stderr
    assert "Zq" not in result.output


@pytest.mark.parametrize("ending", ["SIGHUP", "SIGKILL"] if os.name == "posix" else ["SIGTERM"])
def test_the_ui_server_ends_with_the_command(ending):
    sweep(**SMALL)
    with start("ui") as process:
        assert process.stdout.readline().startswith("Table")
        server = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.Signals[ending])

    def living():
        return [p for p in psutil.wait_procs(server, 0)[1] if p.status() != psutil.STATUS_ZOMBIE]

    try:
        wait_for(lambda: not living(), seconds=30)
    finally:
        for survivor in living():
            survivor.kill()
