"""The clock of a solve and its trace, in a time that passes only as kernel entries are computed."""

from dataclasses import replace

import numpy as np
import pytest

import oracle
from svrbench import Gram, Penalty, Problem
from svrbench.dual import gap_watch
from svrbench.dual.gap_watch import SolveClock, watching_gap
from svrbench.gram import matrix

X, Y = oracle.wave(60)


@pytest.fixture
def ticks(monkeypatch):
    count = [0.0]
    for module in gap_watch, matrix:
        monkeypatch.setattr(module, "perf_counter", lambda: count[0])
    return count


@pytest.fixture
def problem(ticks):
    def kernel(a, b):
        ticks[0] += len(a) * len(b)
        return np.exp(-np.abs(a[:, :1] - b[:, :1].T))

    return Problem.of(Penalty(tube=0.1, box=1), Gram(kernel, X), Y)


def test_the_matrix_is_paid_for_once_in_each_fit_whoever_built_it(problem, ticks):
    times = []
    for solves in 1, 1, 3:
        problem.gram.begin_fit()
        clock = SolveClock(problem.gram)
        for _ in range(solves):
            with clock.solving(problem):
                problem.gram.dense()
        times.append(clock.seconds)
    assert times == 3 * ticks
    assert ticks[0] >= len(Y) ** 2 / 2


def test_a_factor_that_is_too_large_is_not_paid_for_in_full(problem):
    gram = problem.gram
    assert gram.factor().shape == (60, 60)
    whole = gram.charged_time
    gram.begin_fit()
    assert gram.factor(6) is None
    assert 0 < gram.charged_time < whole / 10
    gram.begin_fit()
    assert gram.factor(60) is not None
    assert gram.charged_time == whole


def test_the_trace_leaves_out_the_time_of_its_certificates(problem, ticks):
    betas = [share * np.resize([1.0, -1.0], len(Y)) for share in (0.1, 0.2, 0.3)]
    clock = SolveClock(problem.gram)
    with watching_gap(lambda gap: None) as watch, clock.solving(problem):
        for beta in betas:
            ticks[0] += 7
            problem.certify(beta)
    assert clock.seconds == ticks[0] > 1000
    gaps = [problem.certify(beta).gap for beta in betas]
    expected = [(7, gaps[0]), (14, gaps[1]), (21, gaps[2]), (21, 0.5)]
    np.testing.assert_allclose(watch.ended_trace(0.5), expected)


def test_a_backends_own_subproblem_is_not_traced(problem):
    with watching_gap(lambda gap: None) as watch, SolveClock(problem.gram).solving(problem):
        assert replace(problem, y=0 * Y).certify(0 * Y).gap == 0
    assert (watch.trace, watch.look()) == ([], None)


def test_a_long_trace_is_thinned_but_spans_the_solve(problem, ticks):
    with watching_gap(lambda gap: None) as watch, SolveClock(problem.gram).solving(problem):
        for _ in range(3000):
            ticks[0] += 1
            problem.certify(0 * Y)
    times = np.array(watch.ended_trace(0))[:, 0]
    assert (times[0], times[-1]) == (1, 3000)
    assert len(times) < 150
    assert (times[100:] / times[99:-1]).max() < 1.12
