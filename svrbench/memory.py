"""How much memory this process may use."""

from contextlib import suppress
from pathlib import Path

import psutil

from svrbench.errors import NotApplicableError

_GROUPS = Path("/sys/fs/cgroup")
_SURELY_THERE = 1e8  # bytes; looking takes longer than a small fit


def total_memory() -> int:
    """The machine's, or less if a container or a batch job has a limit."""
    limits = [int(psutil.virtual_memory().total)]
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controller, group = line.split(":", 2)
            if controller in ("", "memory"):  # version 2 of control groups, and version 1
                name = "memory.limit_in_bytes" if controller else "memory.max"
                own = Path(group.lstrip("/"))
                files = (_GROUPS / controller / each / name for each in (own, *own.parents))
                texts = [file.read_text().strip() for file in files if file.exists()]
                limits += [int(text) for text in texts if text.isdecimal()]
    return min(limits)


def require_memory(needed: float, rows: int, what: str, available: float | None = None) -> None:
    """Refuse `what`, if it needs more bytes than the machine has `available`."""
    if available is None and needed < _SURELY_THERE:
        return
    if needed > (available := available or total_memory()):
        raise NotApplicableError(
            f"{what} needs about {needed / 1e9:,.1f} GB on {rows:,} training rows, and the machine "
            f"has {available / 1e9:,.1f} GB for fits. Use the native backend, or fewer rows."
        )
