from svrbench.workflows.ranking import rank

from svrbench.evaluation.results import Result, Status
from svrbench.planning.cases import plan
from svrbench.planning.options import Spec
from svrbench.planning.spec import build_spec


def fit(seconds, status=Status.OPTIMAL, cpu="usual"):
    metrics = {"r2": 0.5, "solve_time": seconds, "gap": 1e-7}
    return Result(status, metrics=metrics, machine={"cpu": cpu, "threads": 1})


def test_only_a_whole_certified_answer_on_like_hardware_wins_on_speed():
    results = {
        "osqp": [fit(3), fit(3)],
        "scs": [fit(2), fit(2)],
        "clarabel": [fit(1, Status.INACCURATE), fit(1)],
        "libsvm": [fit(1), Result(Status.TIMEOUT)],
        "native": [fit(1, cpu="faster"), fit(1, cpu="faster")],
    }
    cases = plan(build_spec(Spec, models="l1", kernels="rbf", backends=list(results)))
    (board,) = rank(dict(zip(cases, results.values(), strict=True)))
    assert [entry.case.backend.name for entry in board.entries] == ["scs"]
