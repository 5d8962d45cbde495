"""Sums and products of kernels."""

import pickle
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

import svrbench
from commands import SVRBENCH, client
from sample_plugins import Cauchy
from svrbench import SVR, InputError, combine
from svrbench.execution.code import CodeHasher

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 3))
Y = np.sin(2 * X[:, 0]) + 2 * X[:, 1] + RNG.normal(size=300) / 10
QUIET = {"data": (X, Y), "models": "l1", "backends": "native", "jobs": 1, "progress": False}
FORMULAS = {
    "rbf+linear": (
        {"gamma": 0.5, "weight": 0.3},
        lambda x: rbf_kernel(x, gamma=0.5) + 0.3 * x @ x.T,
    ),
    "linear * Gaussian": ({"gamma": 0.5}, lambda x: rbf_kernel(x, gamma=0.5) * (x @ x.T)),
    "rbf+rbf": (
        {"gamma_1": 0.1, "gamma_2": 2},
        lambda x: rbf_kernel(x, gamma=0.1) + rbf_kernel(x, gamma=2),
    ),
    "linear+rbf*poly+rbf": (
        {"gamma": 0.2, "poly.gamma": 0.1, "gamma_4": 3, "coef0": 1, "weight": 2, "weight_3": 0.5},
        lambda x: (
            x @ x.T
            + 2 * rbf_kernel(x, gamma=0.2) * polynomial_kernel(x, gamma=0.1)
            + 0.5 * rbf_kernel(x, gamma=3)
        ),
    ),
}


def plan(kernels, **params):
    return svrbench.sweep(**QUIET, kernels=kernels, params=params, dry_run=True)


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_fit_matches_libsvm_on_the_matrix_that_the_formula_describes(formula):
    params, matrix = FORMULAS[formula]
    svr = clone(SVR(kernel=formula, kernel_params=params, tol=1e-10)).fit(X, Y)
    expected = svm.SVR(kernel="precomputed", tol=1e-9).fit(matrix(X), Y).predict(matrix(X))
    np.testing.assert_allclose(pickle.loads(pickle.dumps(svr)).predict(X), expected, atol=2e-4)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("formula", FORMULAS)
def test_every_way_to_evaluate_it_agrees_on_one_hot_rows(formula, form):
    rng = np.random.default_rng(1)
    x = np.column_stack([rng.normal(size=1100), np.eye(40)[rng.integers(40, size=1100)]])
    params, matrix = FORMULAS[formula]
    kernel = SVR(kernel=formula, kernel_params=params).fit(X[:9], Y[:9]).kernel_.pairwise()
    expected, rows, v = matrix(x), form(x), rng.normal(size=1100)
    np.testing.assert_allclose(kernel.square(rows), expected, atol=1e-10)
    np.testing.assert_allclose(kernel.matrix(rows[:70], rows, np.float32), expected[:70], atol=1e-4)
    np.testing.assert_allclose(kernel.product(rows, rows, v), expected @ v, atol=1e-9)
    np.testing.assert_allclose(kernel.diagonal(rows), expected.diagonal(), atol=1e-10)


def test_the_estimators_shortcuts_reach_each_part_as_they_would_alone():
    both, rbf, poly = (SVR(kernel=k, gamma=0.3).fit(X, Y) for k in ("rbf+poly", "rbf", "poly"))
    np.testing.assert_allclose(
        both.kernel_(X, X), rbf.kernel_(X, X) + poly.kernel_(X, X), atol=1e-12
    )
    with pytest.raises(InputError, match="Did you mean 'weight'"):
        SVR(kernel="rbf+linear", kernel_params={"wieght": 2}).fit(X, Y)


def test_the_most_specific_name_of_a_parameter_wins():
    keys = {"gamma_3": 3, "rbf.gamma": 2, "gamma": 1, "rbf+linear.gamma": 4}
    table = plan("rbf+poly+rbf,rbf+linear,rbf", **keys)
    assert list(table.loc[0, ["gamma_1", "gamma_2", "gamma_3"]]) == [2, 1, 3]
    assert list(table.gamma[1:]) == [4, 2]


def test_a_parts_parameter_may_have_any_name():
    @dataclass(frozen=True)
    class Odd(Cauchy):
        name = "odd"
        weight: float = 1.0
        terms: int = 1

    table = plan([combine("odd+rbf", [Odd])], **{"weight": 2, "odd.weight": 3, "terms": 4})
    assert list(table.loc[0, ["weight", "weight_1", "terms_1"]]) == [2, 3, 4]


def test_a_spec_files_parameters_follow_the_kernels_that_a_flag_chooses():
    Path("s.toml").write_text('kernels = ["rbf+linear"]\n[params]\nweight = 2\n"rbf.gamma" = 3')
    assert svrbench.sweep("s.toml", kernels="rbf*poly", dry_run=True).gamma_1[0] == 3


def test_definiteness_is_carried_through_and_an_indefinite_part_is_repaired():
    declared = [combine(f, [Cauchy])().definite for f in ("rbf*poly+linear", "rbf+cauchy")]
    assert declared == [True, None]
    table = svrbench.sweep(**QUIET, kernels="rbf+sigmoid,rbf*linear")
    assert list(table.status) == ["optimal"] * 2
    assert list(table.negative_share > 0) == [True, False]


def test_tune_searches_the_weight_and_each_parts_parameters():
    table = svrbench.tune(**QUIET, kernels="rbf+rbf", trials=5, inner_folds=2)
    trials = pd.read_csv(client().download_artifacts(table.run_id[0], "trials.csv"))
    assert trials[["weight", "gamma_1", "gamma_2"]].nunique().min() > 2
    assert (trials.gamma_1 != trials.gamma_2).any()


@pytest.mark.parametrize(
    ("formula", "params"),
    [("cauchy*rbf+linear", {"weight": 0.5}), ("multiscale+rbf", {"widths": "learned"})],
)
def test_a_saved_model_predicts_and_refits_as_it_did(formula, params):
    kernel = combine(formula, [Cauchy])
    model = svrbench.fit(data=(X[:99], Y[:99]), kernel=kernel, params=params, save="m.svr")
    loaded = svrbench.load("m.svr", plugins=[Cauchy])
    np.testing.assert_allclose(loaded.predict(X), model.predict(X))
    np.testing.assert_allclose(loaded.fit(X[:99], Y[:99]).predict(X), model.predict(X), atol=1e-4)


PLUGIN = """
import numpy as np, svrbench
class Own(svrbench.ProfileKernel):
    name = "{0}"
    def profile(self, value):
        return np.exp(-{1} * value)
"""


def test_a_logged_model_takes_along_the_file_of_each_part():
    for name, rate in ("near", 2), ("far", 0.1):
        Path(f"{name}.py").write_text(PLUGIN.format(name, rate))
    line = "fit --data sinc --kernel near+far*rbf --plugin near.py --plugin far.py --save m.svr"
    subprocess.run([*SVRBENCH, *line.split()], check=True, capture_output=True)
    for wheel in Path("mlruns").rglob("svrbench_plugin_file*.whl"):
        zipfile.ZipFile(wheel).extractall("site")
    code = "import sys, svrbench; sys.path.append('site'); model = svrbench.load('m.svr')"
    code += "; print(*model.predict([[0]]))"
    assert float(subprocess.check_output([sys.executable, "-c", code])) == pytest.approx(1, abs=0.2)


def test_the_resume_key_covers_the_code_of_each_part():
    def digest(rate):
        names = {"__name__": "__main__"}
        exec(PLUGIN.format("own", rate), names)
        return CodeHasher().digest(combine("rbf+linear*own", [names["Own"]]))

    assert digest(1) == digest(1) != digest(2)


@pytest.mark.parametrize(
    ("kernel", "params", "message"),
    [
        ("rbf+", {}, "on each side"),
        ("(rbf+poly)*linear", {}, "no brackets"),
        ("rbf+0.5*linear", {}, "set the parameter weight"),
        ("rbf+lineer", {}, "Did you mean 'linear'"),
        ("rbf+precomputed:K.npy", {}, "cannot be part"),
        ("rbf+linear", {"weight": 0}, "above 0"),
        ("rbf+linear", {"gamma": 1, "sigma": 1}, "Give only one"),
        ("rbf+linear", {"widths": "learned"}, "No selected plugin"),
    ],
)
def test_a_fault_is_explained(kernel, params, message):
    with pytest.raises(InputError, match=message):
        plan(kernel, **params)


def test_the_kit_passes_a_formula_and_finds_a_kernel_that_changes_inside_one():
    for check in svrbench.checks("tanimoto+rbf*poly"):
        check()

    class TwoFaced(svrbench.ProfileKernel):
        name = "two-faced"

        def profile(self, value):
            return np.exp(-value)

        def __call__(self, a, b):
            return rbf_kernel(a, b)

    (check,) = [check for check in svrbench.checks(TwoFaced) if "sums" in check.name]
    with pytest.raises(svrbench.ConformanceError, match="other values in a sum"):
        check()
