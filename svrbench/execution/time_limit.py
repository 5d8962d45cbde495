"""A time limit that stands still while this process is paused."""

import time
from collections.abc import Callable

_LONGEST_STEP_SECONDS = 0.1
_FEWEST_STEPS = 20


class TimeLimit:
    """Allows `seconds` of waiting, not counting the time for which this process was paused.

    No system clock leaves out every kind of pause (SIGSTOP, a frozen container, a suspended
    machine). So the waiting is done in short steps, and a step counts for at most twice its planned
    length, however late it ends.

    Attributes
    ----------
    used
        The seconds that have been counted so far.
    longest_step
        The longest that one step really took, in seconds. A pause shows here.
    """

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.used = self.longest_step = 0.0
        self._step = min(_LONGEST_STEP_SECONDS, seconds / _FEWEST_STEPS)

    def wait(self, is_ready: Callable[[float], bool]) -> bool:
        """Call `is_ready` until it returns True, or return False once the limit is used up.

        `is_ready` is given the seconds for which it may block, as `threading.Event.wait` is.
        """
        while self.used < self.seconds:
            began = time.monotonic()
            ready = is_ready(self._step)
            elapsed = time.monotonic() - began
            self.used += min(elapsed, 2 * self._step)
            self.longest_step = max(self.longest_step, elapsed)
            if ready:
                return True
        return False
