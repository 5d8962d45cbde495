import os
import shutil
import socket
from pathlib import Path

import pytest

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """No test can reach a developer's own store."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """If a library stops heeding a test's stand-in address, it must not reach the real one."""
    resolve = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        assert host in (None, "", "127.0.0.1", "localhost", socket.gethostname()), host
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


_DATA = os.environ.get("SVRBENCH_DATA") and Path(os.environ["SVRBENCH_DATA"]).resolve()


@pytest.fixture
def public_file():
    def find(name):
        if not _DATA or not (_DATA / name).exists():
            pytest.skip(f"needs {name} in the folder that SVRBENCH_DATA names")
        return _DATA / name

    return find


@pytest.fixture
def page():
    from playwright.sync_api import expect, sync_playwright

    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        chromium = playwright.chromium.launch(executable_path=browser, args=[only_loopback])
        expect.set_options(timeout=40_000)
        yield chromium.new_page(viewport={"width": 1600, "height": 1200})
