"""Estimates before long work, the gap during it, and fits that are not worth starting."""

import io
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import svrbench
from clusters import dask_cluster
from commands import SMALL, call
from svrbench import Gram, Penalty, Problem
from svrbench.dual.gap_watch import SolveClock, watching_gap
from svrbench.planning.least_time import noise_sizes, sure_timeout
from svrbench.planning.options import Spec
from svrbench.planning.plan import plan
from svrbench.planning.spec import build_spec
from svrbench.workflows.estimates import duration, fit_estimate
from svrbench_plugins.backends.native import Native

X = np.linspace(0, 1, 40)[:, None]
Y = np.sin(6 * X[:, 0])


@dataclass(frozen=True)
class Patient(svrbench.Backend):
    """Certifies the answer 0, whose gap is 1, and solves only once the file `seen` exists."""

    name = "patient"
    seen: str = "seen"

    def solve(self, problem, *, tol, start=None):
        problem.certify(np.zeros(len(problem.y)))
        deadline = time.monotonic() + 60
        while not Path(self.seen).exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        return Native().solve(problem, tol=tol)


def watch_screen(monkeypatch, *, terminal=True):
    """Return a `Patient`, which is let go when its gap shows on standard error."""
    seen = Path("seen").resolve()

    class Screen(io.StringIO):
        def isatty(self):
            return terminal

        def write(self, text):
            if "gap 1.0e+00" in text:
                seen.touch()

    monkeypatch.setattr(sys, "stderr", Screen())
    return Patient(str(seen))


@pytest.mark.parametrize(
    "run",
    [
        lambda backend: svrbench.sweep(**SMALL | {"backends": backend}),
        lambda backend: svrbench.fit(data="quadratic", backend=backend),
        lambda backend: svrbench.SVR(backend=backend, verbose=True).fit(X, Y),
    ],
    ids=["sweep", "fit", "SVR"],
)
def test_the_gap_shows_during_a_fit(run, monkeypatch):
    run(watch_screen(monkeypatch))
    assert Path("seen").exists()


def test_the_gap_comes_back_from_a_cluster(monkeypatch, tmp_path):
    with dask_cluster(tmp_path, workers=1) as cluster:
        svrbench.sweep(**SMALL | {"backends": watch_screen(monkeypatch)}, scheduler=cluster.address)
    assert Path("seen").exists()


def test_a_verbose_estimator_also_writes_to_a_log(monkeypatch):
    svrbench.SVR(backend=watch_screen(monkeypatch, terminal=False), verbose=True).fit(X, Y)
    assert Path("seen").exists()


def test_between_certificates_the_gap_comes_from_the_latest_product():
    def problem():
        return Problem.of(Penalty(tube=0.1, box=1), Gram(lambda a, b: np.exp(-abs(a - b.T)), X), Y)

    beta = 0.7 * Native().solve(problem(), tol=1e-6).beta
    expected = problem().certify(beta).gap
    watched = problem()
    gram = watched.gram
    with watching_gap(lambda gap: None) as watch, SolveClock(gram).solving(watched):
        gram.dot(beta + 0.01)  # it does not sum to zero, so it is no answer
        assert watch.look() is None
        gram.dot(beta)
        assert watch.look() == pytest.approx(expected)


def noisy_table(rows, noise, features=3):
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, (rows, features))
    y = np.sin(2 * x[:, 0]) + x[:, 0] * x[:, 1] + rng.normal(0, noise, rows)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def combination_on(table, **options):
    return plan(build_spec(Spec, None, **SMALL | {"data": table, "target": "y"} | options))[0]


@pytest.mark.parametrize("features", [2, 5, 10, 20])
@pytest.mark.parametrize("noise", [0, 0.5])
def test_curvature_is_not_taken_for_noise(features, noise):
    table = noisy_table(60_000, noise, features).to_numpy()
    found = np.median(noise_sizes(table[:, :-1], table[:, -1]))
    true = 0.6745 * noise  # the median size of normal noise
    assert found < true + 0.05
    assert found > 0.5 * true or features > 5 or not noise


def test_a_fit_that_cannot_finish_is_not_started():
    options = SMALL | {"data": noisy_table(100_000, 1), "target": "y"}
    table = svrbench.sweep(**options, timeout=0.001)
    assert list(table.status) == ["skipped"]
    assert all(way in table.message[0] for way in ("timeout=", "cell_size", "max_rows="))


@pytest.mark.parametrize(
    ("noise", "options"), [(0, {}), (1, {"kernels": "linear"}), (1, {"params": {"epsilon": 9}})]
)
def test_a_fit_that_may_be_quick_is_started(noise, options):
    assert not sure_timeout(combination_on(noisy_table(100_000, noise), **options), 0, 1, 0.01)


def test_long_work_is_announced_with_a_way_to_shorten_it(capsys):
    table = noisy_table(100_000, 1)
    table.to_parquet("t.parquet")
    flags = "--data t.parquet --target y --model l2 --kernel rbf --backend native --dry-run"
    grid = "--param C=log:1:100:50"
    for line in f"sweep {flags} {grid}", f"tune {flags} --trials 200":
        printed = " ".join(call(line).stdout.split())
        assert "may take roughly" in printed
        assert "--param cell_size=" in printed
    for function in svrbench.sweep, svrbench.tune:
        function(**SMALL | {"data": table}, target="y", params={"C": "log:1:100:500"}, dry_run=True)
        assert "max_rows=" in capsys.readouterr().err
    assert "cell_size=4000" in fit_estimate(combination_on(table), 10**7)


def test_short_work_is_not_announced():
    assert "roughly" not in call("sweep --dry-run").stdout + call("tune --dry-run").stdout
    assert not fit_estimate(combination_on(noisy_table(100, 1)), 100)


def test_a_duration_has_one_digit():
    assert [*map(duration, (23, 100, 2_460, 9_000.1, 1e6))] == [
        *("20 seconds", "2 minutes", "40 minutes", "3 hours", "10 days")
    ]
