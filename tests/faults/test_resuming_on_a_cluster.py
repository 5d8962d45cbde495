from clusters import dask_cluster
from commands import SMALL, journal_records, wait_for
from svrbench import sweep
from svrbench.execution.cached_executor import CachedExecutor


def test_a_sweep_resumed_before_any_worker_has_joined_reuses_the_journal(tmp_path, monkeypatch):
    with dask_cluster(tmp_path, workers=1) as cluster:
        first = sweep(**SMALL, params={"C": [1, 2]}, scheduler=cluster.address)
        cluster.client.retire_workers(list(cluster.client.nthreads()), close_workers=True)
        wait_for(lambda: not cluster.client.nthreads())
        submit = CachedExecutor.submit

        def add_a_worker_only_after(*arguments):
            submit(*arguments)
            cluster.add_worker()

        monkeypatch.setattr(CachedExecutor, "submit", add_a_worker_only_after)
        second = sweep(**SMALL, params={"C": [1, 2, 3]}, scheduler=cluster.address)
    assert list(second.solve_time[:2]) == list(first.solve_time)
    assert len(journal_records()) == 3
