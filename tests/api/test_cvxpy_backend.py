import os

import numpy as np
import pytest

import oracle
import svrbench
from commands import assert_ctrl_c_stops


class Highs(svrbench.CvxpyBackend):
    name = "highs"
    solver = "HIGHS"
    requires = ("cvxpy", "highspy")

    def settings(self, accuracy, low_rank):
        return {}


@pytest.mark.filterwarnings("error")
def test_another_solver_takes_a_few_lines():
    pytest.importorskip("highspy")
    x, y = oracle.wave()
    train = oracle.matrix("rbf", x, x, 0.3)
    _, expected = oracle.by_libsvm(train, train, y, 0.1, 0, 1)
    found = svrbench.SVR(backend=Highs, gamma=0.3).fit(x, y).predict(x)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize(("backend", "rows"), [("osqp", 800), ("scs", 600), ("ecos", 1000)])
def test_a_solver_that_catches_ctrl_c_passes_it_on(backend, rows):
    """The sizes put the signal among the solver's middle steps, where it reports one."""
    pytest.importorskip(backend)
    code = f"""
import numpy as np, svrbench
from cvxpy.reductions.solvers.solving_chain import SolvingChain
solve = SolvingChain.solve_via_data
SolvingChain.solve_via_data = lambda *a, **k: print(flush=True) or solve(*a, **k)
x = np.random.default_rng(0).normal(size=({rows}, 4))
svrbench.SVR(backend={backend!r}, C=1e4, tol=1e-12).fit(x[:, 1:], x[:, 0])
"""
    assert_ctrl_c_stops(code)
