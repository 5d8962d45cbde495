"""A real Dask scheduler and workers, on loopback only."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
from distributed import Client

from commands import wait_for

DASK = [sys.executable, "-m", "dask"]


@contextmanager
def dask_cluster(folder, workers=2, worker_port=0):
    """Its workers run in `folder`, and can import the tests' sample plugins."""
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    local.append("--scheduler-file=scheduler.json")
    processes = []

    def start(*arguments):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        processes.append(
            psutil.Popen([*DASK, *arguments, *local], cwd=folder, env=environment, **quiet)
        )

    def add_worker():
        start("worker", "--nthreads=1", f"--worker-port={worker_port}")

    try:
        start("scheduler", "--port=0")
        card = folder / "scheduler.json"
        wait_for(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        address = json.loads(card.read_text())["address"]
        for _ in range(workers):
            add_worker()
        with Client(address, set_as_default=False) as client:
            wait_for(lambda: len(client.nthreads()) == workers)
            yield SimpleNamespace(address=address, client=client, add_worker=add_worker)
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                for member in [process, *process.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
            process.wait()
