"""Backends that let a test kill or pause a sweep at a chosen fit, with no guess at the timing."""

import os
import signal
from pathlib import Path
from time import sleep

from svrbench_plugins.backends.native import Native


def count_call(what):
    """Return how many calls, from any process in this folder, came before with the same `what`."""
    number = 0
    while True:
        try:
            Path(f"{what}-{number}").touch(exist_ok=False)
            return number
        except FileExistsError:
            number += 1


def calls(what):
    return len(list(Path().glob(f"{what}-*")))


class _Disturbed(Native):
    def warm_up(self):
        Native().warm_up()  # or the trial solve would be disturbed too


class Gated(_Disturbed):
    """Solve number n waits for as long as the file gate-n exists, and names itself in held-n."""

    name = "gated"

    def solve(self, problem, *, tol, start=None):
        number = count_call("solve")
        if (gate := Path(f"gate-{number}")).exists():
            event, held = gate.read_text(), Path(f"held-{number}")
            held.write_text(str(os.getpid()))
            while gate.exists():
                sleep(0.01)
            if event == "freeze":  # a container is frozen with no signal, so hide the test's
                signal.sigtimedwait([signal.SIGCONT], 0)
            held.unlink()
        return super().solve(problem, tol=tol, start=start)


class KilledInFirstSetUp(Native):
    name = "killed-in-first-set-up"

    def warm_up(self):
        if count_call("set-up") == 0:
            os.kill(os.getpid(), signal.SIGTERM)
        super().warm_up()


class AlwaysKilled(_Disturbed):
    """Ends as the kernel ends a process that is out of memory."""

    name = "always-killed"

    def solve(self, problem, *, tol, start=None):
        count_call("killed")
        os.kill(os.getpid(), signal.SIGKILL)


class AlwaysCrashes(_Disturbed):
    name = "always-crashes"

    def solve(self, problem, *, tol, start=None):
        count_call("crashed")
        os._exit(3)


class AlwaysResumed(_Disturbed):
    """Gets the signal that ends a pause in each solve, and notes whether it started warm."""

    name = "always-resumed"

    def solve(self, problem, *, tol, start=None):
        count_call("cold" if start is None else "warm")
        os.kill(os.getpid(), signal.SIGCONT)
        return super().solve(problem, tol=tol, start=start)
