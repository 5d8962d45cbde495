from pathlib import Path

import numpy as np
import pytest

from sample_plugins import Cauchy, Lazy, Mean
from svrbench import InputError, sweep


def plan(*spec, **options):
    return sweep(*spec, dry_run=True, **{"kernels": "rbf", "backends": "osqp"} | options)


def test_a_parameter_multiplies_only_the_plugins_that_have_it():
    combinations = plan(models="l1,glmm", params={"lam": [0.1, 0.2, 0.3], "C": "1,10"})
    assert combinations.model.value_counts().to_dict() == {"glmm": 6, "l1": 2}
    assert not Path("mlruns").exists()


def test_ranges_and_qualified_names():
    combinations = plan(models="l1,l2", params={"C": "log:0.01:1:3", "l2.C": "lin:2:4:2"})
    assert combinations.groupby("model").C.apply(list).to_dict() == {
        "l1": [0.01, 0.1, 1],
        "l2": [2, 4],
    }


def test_a_value_that_only_some_accept_skips_the_others():
    combinations = plan(models="l1,glmm", params={"epsilon": "2", "lam": 0.5}).set_index("model")
    assert combinations.skip["l1"] == ""
    assert "at most 1" in combinations.skip["glmm"]
    assert list(combinations.epsilon) == [2, 2]


def test_the_same_combination_counts_once():
    assert len(plan(models="l1,L1", kernels="rbf,gaussian", params={"C": [1, "1.0"]})) == 1


def test_classes_and_instances_are_plugins_too():
    combinations = plan(models=["l1", Mean], kernels=[Cauchy(width=2), "linear"], backends=[Lazy])
    assert combinations[["model", "kernel", "backend"]].to_numpy().tolist() == [
        ["l1", "cauchy", "lazy"],
        ["l1", "linear", "lazy"],
        ["mean", "none", "builtin"],
    ]
    assert combinations.width[0] == 2


def test_a_large_table_skips_the_dense_backends_unless_they_are_named():
    data = np.random.default_rng(0).normal(size=(45_000, 2)), np.arange(45_000)
    skips = plan(data=data, models="l1", backends=["all", "scs"]).set_index("backend").skip
    assert "there are 36,000. Use the native backend" in skips["osqp"]
    assert skips["scs"] == skips["native"] == ""
    bare = sweep(data=data, dry_run=True).query("skip == ''")
    assert (set(bare.backend), len(bare)) == ({"native"}, 3 * 5)


def test_a_spec_lists_grids_and_finds_its_files_from_its_own_folder():
    Path("study").mkdir()
    Path("study/t.csv").write_text("x,y\n1,2\n3,4\n5,7\n")
    Path("study/spec.toml").write_text("""
        version = 1
        data = "t.csv"
        target = "y"
        backends = ["osqp"]
        params = { osqp.rho = 0.5, C = 3 }
        [[grids]]
        models = ["l1"]
        kernels = ["linear"]
        [[grids]]
        models = ["glmm"]
        kernels = ["rbf"]
        params = { C = [7, 8], sigma = 2 }
    """)
    combinations = sweep("study/spec.toml", dry_run=True)
    assert combinations[["dataset", "model", "kernel", "C", "rho"]].to_numpy().tolist() == [
        ["t", "l1", "linear", 3, 0.5],
        ["t", "glmm", "rbf", 7, 0.5],
        ["t", "glmm", "rbf", 8, 0.5],
    ]
    replaced = sweep("study/spec.toml", params={"C": 9}, kernels="rbf", dry_run=True)
    assert (set(replaced.C), set(replaced.kernel)) == ({9}, {"rbf"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modles = 'l1'", "Did you mean 'models'"),
        ("version = 2", "Upgrade svrbench"),
        ("repeats = 'many'", "repeats must be a whole number"),
        ("trials = 3", "'trials' is an option of tune, not of sweep"),
        ("[[grids]]\nrepeats = 2", "Unknown grid option 'repeats'"),
        ("[[grids]]\nmodels = 'l1'\nparams = {lam = 1}", "It belongs to glmm"),
        ("params = 3", "params must map"),
        ("models = [", "not a TOML spec"),
    ],
)
def test_a_faulty_spec_is_refused(text, message):
    Path("spec.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        sweep("spec.toml")
