"""Killing workers, or pausing the whole command, changes no figure."""

import os
import random
import signal
import sqlite3
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

import interruptions
import svrbench
from commands import SMALL, has_ended, journal_records, wait_for
from svrbench.execution.journal import Journal

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sends Linux's signals")

ROUNDS = int(os.environ.get("SVRBENCH_INTERRUPTIONS", "1"))
TIMEOUT = 3
PAUSE = TIMEOUT + 0.5
METRICS = ["split", "status", "C", "gamma", "epsilon", "r2", "n_support", "objective"]
WORK = {  # each takes at least 36 solves a round
    "sweep": {"params": {"C": f"log:0.1:10:{18 * ROUNDS}", "gamma": 1, "epsilon": 0.1}},
    "tune": {"trials": 9 * ROUNDS, "inner_folds": 2},
}


def workers_of(parent):
    workers = []
    for child in parent.children():
        with suppress(psutil.NoSuchProcess):
            workers += [child] if "popen_loky" in " ".join(child.cmdline()) else []
    return workers


def kill(worker):
    worker.kill()
    wait_for(lambda: has_ended(worker))


def interrupt(command, event, number):
    """Wait until solve `number` is at its gate, carry out `event`, and let the command go on."""
    gate, held = Path(f"gate-{number}"), Path(f"held-{number}")
    wait_for(lambda: command.poll() is not None or (held.exists() and held.read_text()))
    assert command.poll() is None, "it ended before all of its fits were done"
    if not psutil.pid_exists(pid := int(held.read_text())):  # an earlier event killed it here
        gate.unlink()
        return
    worker = psutil.Process(pid)
    if event == "kill busy":
        kill(worker)
    elif event == "kill idle":
        # While the journal is locked, a worker cannot record its fit, so its worker gets no other.
        with closing(sqlite3.connect("mlruns/journal.db", timeout=60)) as journal:
            journal.execute("BEGIN IMMEDIATE")
            gate.unlink()
            wait_for(lambda: not held.exists() and worker.status() == psutil.STATUS_SLEEPING)
            kill(worker)
    elif event == "kill all":
        for each in workers_of(command):
            kill(each)
        assert has_ended(worker)
    else:
        os.killpg(command.pid, signal.SIGSTOP)
        time.sleep(PAUSE)
        os.killpg(command.pid, signal.SIGCONT)
    gate.unlink(missing_ok=True)


def run_interrupted(function, options, events):
    """Run a sweep or a search in its own process group, with an event at some of its solves."""
    for number, event in events.items():
        Path(f"gate-{number}").write_text(event)
    code = (
        f"import svrbench, interruptions; options = {options} | dict(backends=interruptions.Gated);"
        f"svrbench.{function}(**options, timeout={TIMEOUT}).to_pickle('table.pickle')"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(interruptions.__file__).parent)}
    command = psutil.Popen([sys.executable, "-c", code], env=environment, start_new_session=True)
    try:
        for number in sorted(events):
            interrupt(command, events[number], number)
        assert command.wait(120) == 0
    finally:
        with suppress(psutil.NoSuchProcess):
            command.kill()
    return pd.read_pickle("table.pickle")


def assert_the_journal_has_no_failure_and_no_paused_time():
    records = journal_records()
    assert {record["status"] for record in records} == {"optimal"}
    assert max(record["seconds"] for record in records) < PAUSE
    assert max(record["figures"]["solve_time"] for record in records) < PAUSE


def test_a_pause_longer_than_the_time_limit_is_not_counted():
    assert list(run_interrupted("sweep", SMALL, {0: "stop"}).status) == ["optimal"]
    assert_the_journal_has_no_failure_and_no_paused_time()


@pytest.mark.parametrize(("function", "pause"), [("sweep", "freeze"), ("tune", "stop")])
def test_kills_and_pauses_at_random_change_no_figure(function, pause):
    options = SMALL | WORK[function] | {"jobs": 2, "folds": 2, "progress": False}
    expected = getattr(svrbench, function)(**options)

    rng, events = random.Random(function), ["kill busy", "kill idle", "kill all", pause] * ROUNDS
    numbers = rng.sample(range(36 * ROUNDS), len(events))
    table = run_interrupted(function, options, dict(zip(numbers, events, strict=True)))
    assert_the_journal_has_no_failure_and_no_paused_time()
    pd.testing.assert_frame_equal(table[METRICS], expected[METRICS], rtol=1e-6)


def test_a_worker_that_is_killed_while_idle_is_replaced(monkeypatch):
    append, killed = Journal.append, []
    others = workers_of(psutil.Process())  # joblib may have left some

    def kill_the_worker_after_its_first_fit(*arguments):
        if not killed:
            killed.extend(set(workers_of(psutil.Process())) - set(others))
            kill(*killed)
        append(*arguments)

    monkeypatch.setattr(Journal, "append", kill_the_worker_after_its_first_fit)
    table = svrbench.sweep(**SMALL, params={"C": [1, 2, 3]}, timeout=10)
    assert (len(killed), list(table.status)) == (1, ["optimal"] * 3)


def test_a_worker_that_is_killed_while_it_warms_up_is_replaced():
    table = svrbench.sweep(**SMALL | {"backends": interruptions.KilledInFirstSetUp})
    assert (interruptions.calls("set-up"), table.status[0]) == (2, "optimal")


def test_a_paused_fit_is_timed_once_more_and_not_from_its_own_answer():
    table = svrbench.sweep(**SMALL | {"backends": interruptions.AlwaysResumed}, warm_start=True)
    assert table.status[0] == "optimal"
    assert (interruptions.calls("cold"), interruptions.calls("warm")) == (2, 0)
