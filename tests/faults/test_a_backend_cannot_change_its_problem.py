import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from svrbench import SVR, Backend
from svrbench_plugins.backends.native import Native

X = np.random.default_rng(0).normal(size=(200, 3))
Y = 5 * np.sin(X[:, 0])


def scaling(array_of):
    class Careless(Backend):
        name = "careless"

        def solve(self, problem, *, tol, start=None):
            array = array_of(problem)
            array /= 10
            return Native().solve(problem, tol=tol)

    return Careless


@pytest.mark.parametrize("name", ["y", "upper", "tube"])
def test_an_answer_to_a_changed_problem_is_not_certified(name):
    with pytest.warns(ConvergenceWarning):
        SVR(backend=scaling(lambda problem: getattr(problem, name))).fit(X, Y)


def test_the_rows_cannot_be_changed():
    x = X.copy()
    with pytest.raises(ValueError, match="read-only"):
        SVR(backend=scaling(lambda problem: problem.gram.x)).fit(x, Y)
    assert (x == X).all()
