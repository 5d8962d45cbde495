import numpy as np
import pytest

import oracle
import svrbench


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
