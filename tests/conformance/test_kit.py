from dataclasses import dataclass, replace
from pathlib import Path
from unittest import SkipTest

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.ensemble import ExtraTreesRegressor

import oracle
import svrbench
from commands import call, start
from sample_models import LeastAbsolute
from sample_plugins import Cauchy, Huber, Lazy
from svrbench.conformance.backends import CHECKS
from svrbench.registry import installed
from svrbench_plugins.backends.clarabel import Clarabel
from svrbench_plugins.kernels.rbf import Rbf
from svrbench_plugins.models.scikit_learn import ScikitLearn

BUILT_IN = [p for p in installed().called("svrbench") if not getattr(p, "is_remote", False)]


@pytest.mark.parametrize("check", svrbench.checks(*BUILT_IN, Cauchy, Huber, LeastAbsolute), ids=str)
def test_every_built_in_plugin_passes(check):
    check()


@pytest.mark.parametrize("name", CHECKS)
def test_a_known_answer_is_optimal(name):
    problem, beta = CHECKS[name].build()
    assert problem.certify(beta).meets(1e-10)
    is_uniform = not np.ptp(problem.penalties, axis=1).any() if problem.upper[0] < np.inf else True
    if is_uniform and problem.lower[0] == -problem.upper[0] and type(problem) is svrbench.Problem:
        penalty = problem.tube[0], problem.ridge[0], problem.upper[0]
        intercept = problem.certify(beta).intercept
        assert oracle.gap(problem.gram.dense(), problem.y, beta, intercept, *penalty) < 1e-9


def kernel(function, definite=None):
    members = {"name": "broken", "definite": definite, "__call__": lambda _, a, b: function(a, b)}
    return type("Broken", (svrbench.Kernel,), members)


def backend(change):
    class Broken(Clarabel):
        name = "broken"

        def solve(self, problem, *, tol, start=None):
            return super().solve(replace(problem, **change(problem)), tol=tol)

    return Broken


class Cosine(Rbf):
    metric = "cosine"


class NoDecorator(Cauchy):
    power: float = 1.0


@dataclass(frozen=True)
class BadRange(Cauchy):
    width: float = svrbench.param(1.0, above=0, search=(0, 1))


class Backwards(Huber):
    def score(self):
        return svrbench.Score("error", lambda y, p: np.abs(y - p).mean(), higher_is_better=True)


class BadOtherScore(Huber):
    def other_scores(self):
        return (svrbench.Score("broken", lambda y, p: 1 / 0),)


class Unseeded(svrbench.Baseline):
    name, uses_kernel = "unseeded", False

    def regressor(self, kernel):
        return ExtraTreesRegressor(3)


class NoIntercept(ScikitLearn):
    def expansion(self, fitted):
        return fitted.support_, fitted.dual_coef_[0], 0.0


class ForgetsWeights(Huber):
    def penalty_for(self, data):
        return svrbench.Penalty(ridge=0.5 + 100 * abs(data.y.mean() - 1))


class Flickers(Huber):
    max_rounds = 5

    def next_penalty(self, data, last):
        return svrbench.Penalty(ridge=1 + last.number % 2)


class Unweighted(LeastAbsolute):
    def fit(self, data, gram, solve):
        return super().fit(replace(data, weights=np.ones(len(data.y))), gram, solve)


class Overspends(Clarabel):
    def solve_nu(self, problem, *, tol, start=None):
        return self.solve(problem.widened(0), tol=tol)


class Restless(svrbench.Dataset):
    name = "restless"

    def load(self):
        return np.random.default_rng().normal(size=(9, 2)), np.arange(9)


@pytest.mark.parametrize(
    ("plugin", "advice"),
    [
        (kernel(lambda a, b: np.exp(-cdist(a, b + 0.1))), "is not symmetric"),
        (kernel(lambda a, b: np.tanh(a @ b.T), definite=True), "Set definite = False"),
        (kernel(lambda a, b: b @ a.T), "gave shape (5, 7)"),
        (kernel(lambda a, b: np.sin(cdist(a, b)) / cdist(a, b)), "distance of zero"),
        (kernel(lambda a, b: np.exp(-cdist(a, b) / (cdist(a, b).mean() + 1))), "block by block"),
        (kernel(lambda a, b: a.__imul__(2) @ b.T), "Work on copies"),
        (backend(lambda p: {"lower": 99 * p.lower, "upper": 99 * p.upper}), "leaves the box"),
        (backend(lambda p: {"ridge": 0 * p.ridge}), "without its ridge"),
        (backend(lambda p: {"tube": 0 * p.tube}), "without its tube"),
        (backend(lambda p: {"ridge": 0 * p.ridge + p.ridge[0]}), "not only the first's"),
        (backend(lambda p: {"upper": -p.lower}), "leaves the box"),
        (backend(lambda p: {"lower": -p.upper}), "leaves the box"),
        (backend(lambda p: {"tube": 0 * p.tube + p.tube[0]}), "problem.tube of each row"),
        (Overspends, "above problem.budget"),
        (ForgetsWeights, "use them only in averages"),
        (Unweighted, "Multiply each row's loss"),
        (Flickers, "had not settled after 5 rounds"),
        (BadOtherScore, "ZeroDivisionError: division by zero (test_kit.py, line "),
        (Lazy, "where the optimum is"),
        (Cosine, "Unknown metric of rbf 'cosine'"),
        (NoDecorator, "Put @dataclass(frozen=True) above NoDecorator"),
        (BadRange, "search range of width"),
        (Backwards, "higher_is_better=True"),
        (Unseeded, "not repeatable"),
        (NoIntercept, "does not give its predictions"),
        (Restless, "fixed seed"),
    ],
)
def test_a_broken_plugin_is_caught_with_advice(plugin, advice):
    faults = []
    for check in svrbench.checks(plugin):
        try:
            check()
        except SkipTest:
            pass
        except svrbench.ConformanceError as error:
            faults.append(str(error))
    assert advice in " ".join(faults)


def test_the_command_checks_a_file_and_gives_its_verdict_as_the_status():
    process = start(f"plugins check --plugin {Path(__file__).parents[1] / 'sample_plugins.py'}")
    out, _ = process.communicate()
    assert process.returncode == 1
    assert "kernel cauchy: passed 13 checks" in out
    assert 'FAILED "solves a tube and a box"' in out
    assert call("plugins check rbf").exit_code == 0
    assert "Did you mean 'rbf'" in call("plugins check rbff").stderr


def test_a_named_plugin_that_can_do_nothing_fails(monkeypatch):
    monkeypatch.setattr(Clarabel, "requires", ("no_such_module",))
    result = call("plugins check clarabel")
    assert (result.exit_code, "did no work" in result.stdout) == (1, True)


def test_a_score_needs_a_name_that_mlflow_takes():
    with pytest.raises(svrbench.InputError, match="cannot name a score"):
        svrbench.Score("hit@1", max)
