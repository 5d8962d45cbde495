import os
import socket
from pathlib import Path

import numpy as np
import psutil
import pytest

from clusters import dask_cluster
from commands import SMALL, stored_runs
from sample_plugins import Hangs, Lazy, Segfaults
from svrbench import InputError, sweep, tune
from svrbench.execution import cluster as cluster_module
from svrbench_plugins.backends.native import Native

GRID = SMALL | {"params": {"C": "log:0.1:10:8"}, "folds": 2, "jobs": None}


@pytest.fixture
def cluster(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


def test_a_cluster_isolates_faults_and_gives_the_local_figures(cluster):
    options = SMALL | {"backends": [Hangs, Segfaults, Lazy, "native"], "timeout": 2}
    table = sweep(**options, scheduler=cluster.address)
    assert list(table.status) == ["timeout", "failed", "inaccurate", "optimal"]
    assert table.hardware.str.endswith("threads=1").all()

    remote = sweep(**GRID, scheduler=cluster.address, experiment="remote")
    assert list(sweep(**GRID, scheduler=cluster.address, experiment="remote").solve_time) == list(
        remote.solve_time
    )
    np.testing.assert_allclose(remote.r2, sweep(**GRID, force=True).r2, atol=1e-8)

    def traces(dask_worker):
        busy = [c for c in psutil.Process().children() if "popen_loky" in " ".join(c.cmdline())]
        sent = [entry for entry in dask_worker.state.log if entry[1] == "receive-from-scatter"]
        return len(busy), Path("mlruns").exists(), len(sent)

    for workers_left, has_store, tables_sent in cluster.client.run(traces).values():
        assert (workers_left, has_store) == (0, False)
        assert 1 <= tables_sent <= 2  # once for each sweep that had work for it


def test_a_search_on_a_cluster_finds_what_a_local_one_does(cluster):
    options = SMALL | {"trials": 10, "inner_folds": 2, "jobs": None, "warm_start": False}
    remote, local = tune(**options, scheduler=cluster.address), tune(**options, force=True)
    assert (remote.C[0], remote.r2[0]) == pytest.approx((local.C[0], local.r2[0]))


@pytest.mark.parametrize("workers", [2, 1], ids=["another goes on", "back at its old address"])
def test_a_sweep_that_loses_a_worker_ends_like_an_unbroken_one(workers, tmp_path):
    marker = tmp_path / "killed"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1] if workers == 1 else 0

    class Treacherous(Native):
        name = "treacherous"

        def solve(self, problem, *, tol, start=None):
            if problem.upper[0] > 5 and not marker.exists():
                marker.touch()
                psutil.Process(os.getppid()).kill()  # the Dask worker that this test started
            return super().solve(problem, tol=tol, start=start)

    with dask_cluster(tmp_path, workers, port) as cluster:
        table = sweep(**GRID | {"backends": Treacherous}, scheduler=cluster.address, timeout=60)
    assert marker.exists()
    assert [run.info.status for run in stored_runs()] == ["FINISHED"] * 8
    np.testing.assert_allclose(table.r2, sweep(**GRID).r2, atol=1e-8)


def test_a_worker_without_the_plugin_is_named(cluster, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text(
        "from sample_plugins import Huber\nclass Mine(Huber): pass"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=r"worker at tcp://127\.0\.0\.1.*'only_here'.*Install"):
        sweep(**SMALL | {"models": __import__("only_here").Mine}, scheduler=cluster.address)


def test_a_cluster_without_workers_or_a_scheduler_is_explained(tmp_path, monkeypatch):
    with dask_cluster(tmp_path, workers=0) as empty, pytest.raises(InputError, match="no Dask"):
        sweep(**SMALL, scheduler=empty.address, timeout=1)
    monkeypatch.setattr(cluster_module, "_CONNECT_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
            sweep(**SMALL, scheduler=f"127.0.0.1:{closed.getsockname()[1]}")
