"""The one ranking, and that the terminal, the report and `--save` all follow it."""

import re
from dataclasses import dataclass

import numpy as np
import pytest

import svrbench
from svrbench.cli.print_results import print_outcome
from svrbench.evaluation.ranking import rank
from svrbench.evaluation.results import Result, Status
from svrbench.execution.schedule import Task
from svrbench.planning.options import Spec, TuneSpec
from svrbench.planning.plan import plan
from svrbench.planning.spec import build_spec
from svrbench.reporting.accuracy import comparisons
from svrbench.tracking.experiment import Experiment
from svrbench.workflows.run_logger import RunLogger
from svrbench.workflows.tune import plan_searches
from svrbench.workflows.winner import winners_of

AWKWARD_NAMES = ["scale", "seed", "tol", "folds", "score", "search", "split", "key", "target"]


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
    combinations = plan(build_spec(Spec, models="l1", kernels="rbf", backends=list(results)))
    runs = [
        combination.run(results[combination.backend.name], timeout=1, command="")
        for combination in combinations
    ]
    assert [run.backend.name for run in rank(runs)] == ["scs"]


def kernel_with(parameter, name="awkward"):
    members = {
        "name": name,
        "__annotations__": {parameter: float},
        parameter: 1.0,
        "__call__": lambda self, a, b: a @ b.T,
    }
    return dataclass(frozen=True)(type("Awkward", (svrbench.Kernel,), members))


def log(spec, combinations, result_of):
    logger = RunLogger(spec, combinations)
    for combination in combinations:
        for split in range(combination.n_splits):
            logger.add(Task(combination, split), result_of(combination, split))
    return logger.close(reused=0)


def noisy_result(combination, split, noise, rng, metrics, **fields):
    table = combination.source.table
    train, test = combination.splitter.rows(table, split)
    sizes = {"n_train": len(train), "n_test": len(test), "n_support": rng.integers(5, 50)}
    metrics = {k: float(v) for k, v in {**sizes, "solve_time": rng.random(), **metrics}.items()}
    predicted = table.y[test] + noise * rng.normal(size=len(test))
    return Result(Status.OPTIMAL, metrics=metrics, predicted=predicted, **fields)


def first_line(spec, outcome, capsys):
    print_outcome(spec, outcome)
    return re.search(r"^ ?1 .*", capsys.readouterr().out, re.MULTILINE)[0]


def reported_winner():
    (comparison,) = comparisons(list(Experiment(None, None).runs()))
    assert comparison.labels[0] in svrbench.report().findings[0]
    return comparison.runs[0]


@pytest.mark.parametrize("seed", range(len(AWKWARD_NAMES)))
def test_the_terminal_and_the_report_name_the_same_winner_of_a_sweep(seed, capsys):
    rng, parameter = np.random.default_rng(seed), AWKWARD_NAMES[seed]
    spec = build_spec(
        Spec,
        data="quadratic",
        models="l1,l2",
        kernels=[kernel_with(parameter)],
        backends="native,osqp",
        params={f"awkward.{parameter}": [2.0, 3.0, 4.0]},
        score=rng.choice(["r2", "mae", "medae"]),
        **[{"repeats": 2}, {"folds": 3}, {}][seed % 3],
    )
    combinations = plan(spec)

    def entry(combination):
        return combination.model.name, getattr(combination.kernel.instance, parameter)

    entries = list(dict.fromkeys(map(entry, combinations)))
    noise = dict(zip(entries, 1e-2 * 4.0 ** rng.permutation(len(entries)), strict=True))
    outcome = log(
        spec, combinations, lambda c, split: noisy_result(c, split, noise[entry(c)], rng, {})
    )

    model, value = min(noise, key=noise.get)
    assert len(outcome.leaderboards[0][1]) == len(entries) == 6
    assert re.search(
        rf"1 +{model} +awkward +\S*{parameter}={value:g} ", first_line(spec, outcome, capsys)
    )
    winner = reported_winner()
    assert (winner.model.name, winner.kernel.own_values) == (model, {parameter: value})


@pytest.mark.parametrize("seed", range(len(AWKWARD_NAMES)))
def test_the_terminal_the_report_and_save_name_the_same_winner_of_a_tuning(seed, capsys):
    rng, parameter, sparse = np.random.default_rng(seed), AWKWARD_NAMES[seed], seed % 3 > 0
    kernels = [kernel_with(parameter, name) for name in ("one", "two", "three")]
    score, sign = [("r2", 1), ("mae", -1)][seed % 2]
    options = {"score": score, "sparse": sparse, "repeats": 2, "params": {"epsilon": 0.1}}
    spec = build_spec(TuneSpec, data="quadratic", models="l1,l2", kernels=kernels, **options)
    combinations, drawn = plan_searches(spec), {}

    def search(combination, split):
        inner = {"inner_score": rng.random(), "inner_se": 0.4 * rng.random()}
        chosen = {"C": int(rng.integers(2, 999))}
        drawn[combination, split] = noisy_result(
            combination, split, rng.random(), rng, inner, chosen=chosen
        )
        return drawn[combination, split]

    def choose(candidates, results_of):
        def mean(candidate, name):
            return np.mean([result.metrics[name] for result in results_of(candidate)])

        best = max(candidates, key=lambda each: sign * mean(each, "inner_score"))
        floor = sign * mean(best, "inner_score") - mean(best, "inner_se")
        near = [each for each in candidates if sign * mean(each, "inner_score") >= floor]
        return min(near, key=lambda each: mean(each, "n_support")) if sparse else best

    outcome = log(spec, combinations, search)
    expected = choose(
        combinations, lambda combination: [drawn[combination, 0], drawn[combination, 1]]
    )
    C = choose([drawn[expected, 0], drawn[expected, 1]], lambda result: [result]).chosen["C"]
    model, kernel = expected.model.name, expected.kernel.name

    assert re.search(rf"1 +{model} +{kernel} +C={C} ", first_line(spec, outcome, capsys))
    winner = reported_winner()
    assert (winner.model.name, winner.kernel.name) == (model, kernel)
    ((_, run_id, saved),) = winners_of(outcome)
    assert (saved.model.name, saved.kernel.name, saved.model.instance.C) == (model, kernel, C)
    assert run_id == winner.run_id
