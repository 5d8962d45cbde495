"""Fit a model with the given flags, serve it by the command that is printed, and send it requests.

MLflow installs packages for the server, so CI runs this, and pytest does not.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import requests

from commands import SVRBENCH, wait_for

ROWS = [{"size": 80, "sold": "03/04/2024", "note": "x"}, {"size": None, "sold": "25/12/2024"}]


def output_of(*arguments):
    return subprocess.check_output(arguments, text=True)


def printed(output, label):
    return output.partition(label)[2].splitlines()[0].strip()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


days = pd.date_range("2024-01-01", periods=40, freq="9D").strftime("%d/%m/%Y")
sizes = np.random.default_rng(0).uniform(30, 200, 40)
houses = pd.DataFrame({"size": sizes, "sold": days, "price": sizes + np.arange(40) ** 1.5})
houses.to_csv("houses.csv", index=False)
pd.DataFrame(ROWS).to_csv("NEW.csv", index=False)
fit = ["fit", "--data", "houses.csv", "--target", "price", "--save", "houses.svr", *sys.argv[1:]]
output = output_of(*SVRBENCH, *fit)
output_of("bash", "-c", printed(output, "Use it:"))

with socket.create_server(("127.0.0.1", 0)) as unused:
    port = unused.getsockname()[1]
with tempfile.TemporaryDirectory() as elsewhere:
    server = subprocess.Popen(
        ["bash", "-c", f"{printed(output, 'Serve it:')} --port {port}"],
        cwd=elsewhere,
        env={name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        | {
            "PATH": os.defpath,  # as in a terminal where no environment is active
            "MLFLOW_ENV_ROOT": str(Path(elsewhere, "environments")),
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "UV_PYTHON_DOWNLOADS": "never",
        },
        start_new_session=True,
    )
    try:
        wait_for(lambda: server.poll() is not None or is_listening(port), seconds=600)
        assert server.poll() is None, "the server did not start"
        address = f"http://127.0.0.1:{port}/invocations"
        answer = requests.post(address, json={"dataframe_records": ROWS}, timeout=120)
        refusal = requests.post(address, json={"dataframe_records": [{"size": 80}]}, timeout=120)
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
    (origin,) = Path(elsewhere).glob("environments/*/lib/*/*/svrbench-*/direct_url.json")
    assert "/wheels/" in json.loads(origin.read_text())["url"]

assert answer.ok, answer.text
np.testing.assert_allclose(answer.json()["predictions"], pd.read_csv("FILE.csv").prediction)
assert (refusal.status_code, "missing inputs ['sold']" in refusal.text) == (400, True), refusal.text
print("The served model answered", answer.text)
