from pathlib import Path

import numpy as np
import pytest

import oracle
from commands import stored_runs
from sample_plugins import Cauchy
from svrbench import sweep
from svrbench_plugins.backends.native import Native


@pytest.mark.parametrize("jobs", [1, 2])
def test_warm_starts_change_only_the_time_and_are_kept_apart(jobs):
    options = {
        "data": oracle.wave(300),
        "models": "l1,l2,glmm",
        "kernels": ["rbf", "linear", Cauchy],
        "backends": "native",
        "params": {"C": [10, 0.3, 3], "epsilon": [0.3, 0.1]},
        "jobs": jobs,
    }
    cold, warm = sweep(**options), sweep(**options, warm_start=True)
    assert set(warm.status) == {"optimal"}
    np.testing.assert_allclose(warm.r2, cold.r2, atol=1e-4)
    np.testing.assert_allclose(warm.objective, cold.objective, rtol=2e-6)
    marks = {run.info.run_id: run.data.tags["svrbench.warm_start"] for run in stored_runs()}
    assert marks == dict.fromkeys(cold.run_id, "false") | dict.fromkeys(warm.run_id, "true")


def test_the_walk_goes_up_in_c_from_a_feasible_start():
    class Watched(Native):
        name = "watched"

        def solve(self, problem, *, tol, start=None):
            if len(problem.y) > 20:  # not the warm-up
                with Path("starts.txt").open("a") as log:
                    print(problem.upper[0], start is not None and np.abs(start).max(), file=log)
            return super().solve(problem, tol=tol, start=start)

    options = {"models": "l1", "kernels": "rbf", "backends": Watched, "params": {"C": [3, 0.3, 1]}}
    sweep(**options, jobs=1, warm_start=True)
    assert Path("starts.txt").read_text().splitlines() == ["0.3 False", "1.0 1.0", "3.0 3.0"]
