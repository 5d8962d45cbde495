"""Plugins and parameters that have the same name as a built-in one."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest
from sklearn.linear_model import Ridge

import svrbench
from commands import SMALL, call
from svrbench.planning.command import command_of
from svrbench.planning.options import Spec
from svrbench.planning.spec import build_spec
from svrbench.registry import installed

MATERN = """
from dataclasses import dataclass
import svrbench

@dataclass(frozen=True)
class Matern(svrbench.FeatureKernel):
    name = "matern"
    factors: tuple[float, ...] = (1.0,)

    def features(self, x):
        return x * self.factors
"""


@pytest.fixture
def own_matern():
    Path("own.py").write_text(MATERN)
    installed.cache_clear()
    installed().add_file(Path("own.py"))
    yield
    installed.cache_clear()


def planned(*spec, **options):
    return svrbench.sweep(*spec, **SMALL | options, dry_run=True)


def test_a_class_takes_the_place_of_its_namesake_among_all():
    @dataclass(frozen=True)
    class Mine(svrbench.FeatureKernel):
        name = "matern"
        size: int = 7

        def features(self, x):
            return x

    table = planned(kernels=["all", Mine])
    assert table["size"][table.kernel == "matern"].tolist() == [7]


def test_an_estimator_can_stand_beside_the_built_in_model_of_its_name():
    assert planned(models=[Ridge(), "ridge"]).model.tolist() == ["ridge-2", "ridge"]


def test_a_flag_that_leaves_out_a_model_drops_its_nu_though_matern_has_one():
    Path("spec.toml").write_text('models = ["l1", "sklearn-nu"]\nparams = { nu = [0.2, 0.4] }')
    assert call("sweep spec.toml --model l1 --dry-run").exit_code == 0
    Path("spec.toml").write_text('kernels = ["matern"]\nparams = { nu = [0.5, 2.5] }')
    assert svrbench.sweep("spec.toml", models="l1", dry_run=True).nu.unique().tolist() == [0.5, 2.5]


def test_a_nu_that_suits_one_of_two_plugins_is_told_how_to_choose():
    table = planned(models="sklearn-nu", kernels="rbf,matern", params={"nu": 0.3})
    assert table.skip[0] == ""
    assert table.skip[1].endswith("write sklearn-nu.nu or matern.nu.")


@pytest.mark.parametrize("given", ["(1,2),(3,4)", [(1, 2), (3, 4)], [[1, 2], [3, 4]]])
def test_the_recorded_command_repeats_tuples(own_matern, given):
    spec = build_spec(Spec, **SMALL | {"kernels": "matern"}, params={"factors": given})
    result = call("", *shlex.split(command_of(spec))[1:], "--dry-run")
    assert "factors=(1.0, 2.0)" in result.stdout
    assert "factors=(3.0, 4.0)" in result.stdout


def test_the_recorded_command_gives_a_shadowed_plugin_its_full_name(own_matern):
    spec = build_spec(Spec, kernels=installed().built_in("kernel", "matern"))
    assert "--kernel svrbench/matern" in command_of(spec)
