"""joblib has a copy of loky, and whichever is imported last takes the start method's name."""

import multiprocessing
import re

import psutil
from joblib.externals.loky.backend.context import LokyContext

from svrbench.execution.process import WorkerProcess


def test_a_worker_is_started_by_loky_itself_even_if_joblib_was_imported_last(monkeypatch):
    monkeypatch.setitem(multiprocessing.context._concrete_contexts, "loky", LokyContext())
    assert type(multiprocessing.get_context("loky")) is LokyContext
    before = psutil.Process().children()
    worker = WorkerProcess(threads=1)
    try:
        lines = [" ".join(p.cmdline()) for p in psutil.Process().children() if p not in before]
    finally:
        worker.close()
    assert re.findall(r"([\w.]+)\.popen_loky", " ".join(lines)) == ["loky.backend"]
