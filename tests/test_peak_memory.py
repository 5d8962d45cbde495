import threading

import numpy as np
import psutil
import pytest

from svrbench.execution import peak_memory as module
from svrbench.execution.peak_memory import peak_memory


def test_only_pages_that_are_used_count():
    with peak_memory() as peak:
        reserved = np.empty(50_000_000)
        reserved[:5_000_000] = 1
        del reserved
    assert peak.bytes == pytest.approx(40e6, abs=6e6)


def test_where_the_mark_cannot_be_reset_a_lower_peak_is_sampled(monkeypatch):
    """As on Windows and macOS."""
    sampled, is_filled, read = threading.Event(), threading.Event(), psutil.Process.memory_info

    def memory_info(process):
        was_filled, found = is_filled.is_set(), read(process)
        if was_filled:
            sampled.set()
        return found

    monkeypatch.setattr(module, "_reset_high_water_mark", lambda: False)
    monkeypatch.setattr(psutil.Process, "memory_info", memory_info)
    np.ones(15_000_000)
    with peak_memory() as peak:
        held = np.ones(5_000_000)
        is_filled.set()
        assert sampled.wait(60)
        del held
    assert peak.bytes == pytest.approx(40e6, abs=6e6)
