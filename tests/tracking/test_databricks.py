"""A stand-in for Databricks, which takes only paths as the names of experiments."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from mlflow.tracking._tracking_service import utils
from mlflow.utils.rest_utils import MlflowHostCreds

import svrbench
from commands import SMALL, call
from svrbench.tracking import ui


class CurrentUser(BaseHTTPRequestHandler):
    def do_GET(self):
        is_known = self.path == "/api/2.0/preview/scim/v2/Me"
        self.send_response(200 if is_known else 404)
        self.end_headers()
        self.wfile.write(json.dumps({"userName": "user@example.com"}).encode())


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """The address of the workspace that every tracking URI leads to."""
    server = HTTPServer(("127.0.0.1", 0), CurrentUser)
    host = f"http://127.0.0.1:{server.server_port}"

    class Workspace(SqlAlchemyStore):
        def get_host_creds(self):
            return MlflowHostCreds(host, token="token")

        def create_experiment(self, name, *arguments, **options):
            if not name.startswith("/"):
                raise MlflowException("The name must be an absolute path in the workspace.")
            return super().create_experiment(name, *arguments, **options)

    store = Workspace(f"sqlite:///{tmp_path / 'workspace.db'}", (tmp_path / "files").as_uri())
    monkeypatch.setattr(utils, "_get_store", lambda *_, **__: store)
    with server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield host
        server.shutdown()


@pytest.mark.parametrize(
    ("uri", "name", "path"),
    [
        ("databricks", None, "/Users/user@example.com/svrbench"),
        ("databricks://team", "houses", "/Users/user@example.com/houses"),
        ("databricks", "/Shared/houses", "/Shared/houses"),
    ],
)
def test_a_plain_name_is_in_the_users_own_folder(workspace, uri, name, path):
    store = {"tracking_uri": uri} | ({"experiment": name} if name else {})
    run_ids = list(svrbench.sweep(**SMALL, **store).run_id)
    client = MlflowClient(uri)
    stored = client.search_runs([client.get_experiment_by_name(path).experiment_id])
    assert [run.info.run_id for run in stored] == run_ids
    assert list(svrbench.report(**store).table.run_id) == run_ids


def test_ui_gives_the_workspaces_page_and_starts_no_server(workspace, monkeypatch):
    monkeypatch.setattr(ui, "mlflow_server", lambda *_: pytest.fail("a server was started"))
    svrbench.sweep(**SMALL, tracking_uri="databricks")
    result = call("ui --tracking-uri databricks")
    assert result.stdout.split() == ["Table:", f"{workspace}/ml/experiments/1"]
