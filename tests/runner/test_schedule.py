from threading import Event, Thread
from types import SimpleNamespace

from svrbench.runner.machines.machine import Machine
from svrbench.runner.schedule import Backlog


def backlog_of(names):
    made = Backlog()
    made.add([SimpleNamespace(gram_key=name[0], name=name) for name in names.split()])
    return made


def test_lanes_keep_their_matrix_and_then_share_the_rest_in_order():
    backlog = backlog_of("a1 b1 a2 a3 a4 a5 b2")
    taken = [backlog.take(lane).name for lane in (1, 2, 2, 2, 1, 2, 1)]
    assert taken == ["a1", "b1", "b2", "a4", "a2", "a5", "a3"]
    backlog.close()
    assert backlog.take(1) is None


def test_a_lost_lanes_work_goes_to_another():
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
            assert not started.wait(0.2)
    assert started.wait(30)
