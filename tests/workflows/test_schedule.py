from threading import Event, Thread
from types import SimpleNamespace

import pytest

import oracle
from commands import wait_for
from svrbench import InputError
from svrbench.evaluation.results import Result, Status
from svrbench.execution import schedule as schedule_module
from svrbench.execution import time_limit
from svrbench.execution.machine import Machine, WorkerLostError
from svrbench.execution.schedule import Backlog, Schedule, Task
from svrbench.execution.time_limit import TimeLimit
from tables import combination_of


def backlog_of(names):
    made = Backlog()
    made.add([SimpleNamespace(rows_key=0, gram_key=name[0], name=name) for name in names.split()])
    return made


def test_workers_keep_their_matrix_and_then_share_the_rest_in_order():
    backlog = backlog_of("a1 b1 a2 a3 a4 a5 b2")
    taken = [backlog.take(worker).name for worker in (1, 2, 2, 2, 1, 2, 1)]
    assert taken == ["a1", "b1", "b2", "a4", "a2", "a5", "a3"]
    backlog.close()
    assert backlog.take(1) is None


def test_a_lost_workers_work_goes_to_another():
    backlog = backlog_of("a1 a2")
    backlog.give_back(1, backlog.take(1))
    assert [backlog.take(2).name for _ in range(2)] == ["a1", "a2"]


def test_a_fit_waits_for_the_memory_that_its_neighbour_holds():
    machine, started = Machine(None, [], total=100), Event()

    def second():
        with machine.reserved(60):
            started.set()

    with machine.reserved(60):
        Thread(target=second, daemon=True).start()
        with machine.reserved(20):
            wait_for(lambda: machine._freed._waiters or started.is_set())
            assert not started.is_set()
    assert started.wait(30)


@pytest.fixture
def clock(monkeypatch):
    """The time as time limits see it. It moves only when a test, or a schedule's sleep, says so."""
    clock = SimpleNamespace(now=0.0)

    def sleep(seconds):
        clock.now += seconds

    fake = SimpleNamespace(monotonic=lambda: clock.now, sleep=sleep)
    monkeypatch.setattr(time_limit, "time", fake)
    monkeypatch.setattr(schedule_module, "time", fake)
    return clock


@pytest.mark.parametrize("seconds", [0.1, 300])
def test_a_time_limit_runs_out_on_time_but_for_a_pause(seconds, clock):
    pauses = [0, 0, 3_600]

    def never_ready(step):
        clock.now += step + (pauses.pop() if pauses else 0)
        return False

    assert not TimeLimit(seconds).wait(never_ready)
    assert clock.now - 3_600 == pytest.approx(seconds, rel=0.11)


def test_a_pause_does_not_use_up_the_wait_for_a_cluster(clock):
    pauses = [3_600, 0]

    def no_machines():
        clock.now += pauses.pop() if pauses else 0
        return []

    schedule = Schedule(no_machines, lambda *_: None, lambda *_: None, patience=60)
    with schedule.running(), pytest.raises(InputError, match="no Dask worker for 60 s"):
        schedule.next_result()
    assert clock.now - 3_600 == pytest.approx(60, abs=1)


class LostWorker:
    def __init__(self, during_fit):
        self.during_fit = during_fit

    def fit(self, *_):
        raise WorkerLostError(during_fit=self.during_fit)

    def stop(self): ...
    def join(self): ...


class SoundWorker(LostWorker):
    def fit(self, *_):
        return Result(Status.OPTIMAL)


@pytest.mark.parametrize(
    ("losses", "during_fit", "status"),
    [(3, True, "optimal"), (4, True, "failed"), (9, False, "optimal")],
)
def test_only_a_fit_under_which_machine_after_machine_dies_is_given_up(
    losses, during_fit, status, monkeypatch
):
    monkeypatch.setattr(schedule_module, "_SUPPLY_SECONDS", 0.01)
    workers = [SoundWorker(None), *(LostWorker(during_fit) for _ in range(losses))]
    environment = SimpleNamespace(description=lambda plugins: {})

    def one_machine_at_a_time():
        is_needed = not schedule._has_workers()
        return [Machine(environment, [workers.pop()], 1e12)] if is_needed else []

    schedule = Schedule(one_machine_at_a_time, lambda *_: None, lambda *_: None, patience=60)
    with schedule.running():
        schedule.add([Task(combination_of(oracle.wave()), 0)])
        assert schedule.next_result()[1].status == status
