import sys

import psutil
import pytest

from svrbench import memory


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's control groups")
def test_a_containers_limit_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    (tmp_path / "memory").mkdir()
    for limit, expected in ("max", psutil.virtual_memory().total), ("1000000", 10**6):
        for name in "memory.max", "memory/memory.limit_in_bytes":
            (tmp_path / name).write_text(f"{limit}\n")
        assert memory.total_memory() == expected
