import os
import signal
from contextlib import suppress
from threading import Event, Thread

import numpy as np
import pytest

import oracle
import svrbench
from commands import wait_for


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


@pytest.fixture
def ctrl_c_held_down():
    """Send SIGINT over and over, which Python drops, so that only a solver's handler can see it."""
    before, released = signal.signal(signal.SIGINT, lambda *_: None), Event()

    def repeat():
        while not released.wait(0.001):
            signal.raise_signal(signal.SIGINT)

    (keyboard := Thread(target=repeat)).start()
    yield
    released.set()
    keyboard.join()
    signal.signal(signal.SIGINT, before)


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.filterwarnings("ignore:The gap")
@pytest.mark.parametrize("backend", oracle.available(["osqp", "scs", "ecos"]))
def test_a_solver_that_catches_ctrl_c_passes_it_on(backend, ctrl_c_held_down):
    """The fit is repeated until a signal counts: ECOS reports none in its first and last steps."""

    def fit():
        with suppress(svrbench.FitError):
            svrbench.SVR(backend=backend, C=1e4, tol=1e-12).fit(*oracle.wave(100))

    with pytest.raises(KeyboardInterrupt):
        wait_for(fit, seconds=30)
