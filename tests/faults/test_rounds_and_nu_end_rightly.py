import numpy as np
import pytest
from sklearn import svm
from sklearn.exceptions import ConvergenceWarning

from svrbench import SVR, InputError, Model, Penalty, Solution
from svrbench_plugins.backends.clarabel import Clarabel

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 3))
Y = np.sin(X[:, 0]) + X[:, 1] + 0.2 * RNG.normal(size=120)


class Narrowing(Model):
    """Its first tubes all hold every row, so that several rounds have the same answer."""

    name = "narrowing"

    def penalty(self):
        return Penalty(tube=32.0, box=1.0)

    def next_penalty(self, data, last):
        return Penalty(tube=last.penalty.tube / 2, box=1.0) if last.number < 9 else None


class Late(Narrowing):
    name = "late"

    def next_penalty(self, data, last):
        return Penalty(tube=32.0 if last.number < 7 else 0.125, box=1.0)


@pytest.mark.parametrize("model", [Narrowing, Late])
def test_a_schedule_is_followed_past_rounds_that_change_nothing(model):
    expected = svm.SVR(epsilon=0.125, tol=1e-6).fit(X, Y).predict(X)
    assert SVR(model=model, tol=1e-8).fit(X, Y).predict(X) == pytest.approx(expected, abs=1e-3)


@pytest.mark.filterwarnings("ignore:.*constant")
def test_nu_ends_beside_a_huge_outlier():
    assert SVR(model="nu", nu=0.01).fit(X, np.append(1e8, Y[1:])).gap_ <= 1e-5


def test_a_subclass_is_judged_on_its_own_solve():
    class Idle(Clarabel):
        name = "idle"

        def solve(self, problem, *, tol, start=None):
            return Solution(np.zeros(len(problem.y)))

    with pytest.warns(ConvergenceWarning):
        SVR(model="nu", backend=Idle).fit(X, Y)


def test_a_nu_that_is_meant_for_the_kernel_is_refused():
    with pytest.raises(InputError, match="kernel_params"):
        SVR(kernel="matern", nu=2.5).fit(X, Y)
