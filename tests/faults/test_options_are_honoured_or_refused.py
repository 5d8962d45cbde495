"""No option is silently dropped, ignored or misread."""

import re
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error, r2_score

import svrbench
from commands import SMALL, call
from svrbench import InputError
from svrbench.cli import main
from svrbench.registry import installed


@pytest.fixture
def houses():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"size": random.normal(size=60), "zone": [*"abc"] * 20, "same": 1})
    table["price"] = 3 * table["size"] + (table.zone == "a") + random.normal(size=60) / 3
    table[:45].to_csv("houses.csv", index=False)
    table[45:].to_csv("later.csv", index=False)
    return {"data": "houses.csv", "target": "price", "progress": False}


def one_value_flags(command=main, words=""):
    for option in command.params:
        if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            yield words, option.opts[0]
    for name in getattr(command, "commands", {}):
        _, subcommand, _ = command.resolve_command(click.Context(command), [name])
        yield from one_value_flags(subcommand, f"{words} {name}")


def test_every_flag_with_one_value_refuses_a_second():
    flags = list(one_value_flags())
    assert {(" sweep", "--group"), (" plugins new", "--kind"), (" ui", "--port")} < set(flags)
    for words, flag in flags:
        result = call(f"{words} {flag} first {flag}=second")
        assert f"{flag} takes one value, and was given 'first', 'second'" in result.stderr
        assert result.exit_code == 2


def test_a_command_that_is_added_later_follows_the_rule(monkeypatch):
    later = click.Command("later", params=[click.Option(["-n", "--number"])])
    monkeypatch.setitem(main.commands, "later", later)
    assert call("later -n 1 --number 2").exit_code == 2
    assert call("later -n 1 --number 1").exit_code == 0


def test_contradictory_switches_are_refused():
    result = call("tune --dry-run --warm-start --no-warm-start")
    assert "--warm-start and --no-warm-start contradict" in result.stderr


def test_lists_add_up_and_a_value_may_look_like_a_flag():
    flags = "--model l1 --model l2 --kernel rbf --backend native --param C=1 --param C=2"
    result = call(f"sweep --dry-run --dry-run {flags} --experiment --seed --seed 1")
    assert "4 combinations" in result.stdout


@pytest.mark.parametrize("name", ["sheet", "save", "tracking_uri", "test_data"])
def test_a_list_is_refused_for_a_keyword_with_one_value(houses, name):
    with pytest.raises(InputError, match=rf"{name} takes one value, not \['a', 'b'\]"):
        svrbench.tune(**houses | {name: ["a", "b"]}, dry_run=True)
    Path("spec.toml").write_text(f'{name} = ["a", "b"]')
    assert f"{name} takes one value" in call("tune spec.toml --dry-run").stderr


@pytest.mark.parametrize("name", ["weights", "group", "fold_column"])
def test_values_in_place_of_a_column_are_refused_with_advice_that_works(name):
    table = pd.DataFrame({"x": range(12), "y": [1, 5, 2] * 4})
    values, options = table.index.to_numpy() % 3 + 1, {"target": "y", "dry_run": True}
    with pytest.raises(InputError, match=rf"assign\({name}=values\), and give {name}='{name}'"):
        svrbench.sweep(data=table, **{name: values}, **options)
    assert len(svrbench.sweep(data=table.assign(**{name: values}), **{name: name}, **options))


def test_an_estimators_class_is_refused_with_its_instance():
    with pytest.raises(InputError, match=r"Give an instance: Ridge\(\)"):
        svrbench.sweep(models=[Ridge], dry_run=True)


@pytest.mark.parametrize("params", [{"l1.C": 1, "L1.C": 2}, {"l1.C": 1, "l1": {"C": 2}}])
def test_one_parameter_under_two_keys_is_refused(params):
    with pytest.raises(InputError, match=r"'l1\.C'"):
        svrbench.sweep(**SMALL, params=params, dry_run=True)


def test_a_flag_for_the_test_rows_replaces_the_specs_test_data(houses):
    Path("spec.toml").write_text('test_data = "later.csv"')
    table = svrbench.sweep("spec.toml", **SMALL | houses, test_size=0.4)
    assert table.n_test.tolist() == [18]


@dataclass(frozen=True)
class Stretched(svrbench.Kernel):
    name = "stretched"
    widths: tuple[float, ...] = (1.0,)

    def __call__(self, a, b):
        return (a * self.widths) @ b.T


def planned(command, name, values, **options):
    return command(**SMALL | options, params={name: values}, dry_run=True)[name].tolist()


def test_a_pair_of_numbers_is_a_range_to_tune():
    params = {"C": (0.1, 100), "epsilon": 0.1, "gamma": 1}
    table = svrbench.tune(**SMALL, params=params, trials=1, inner_folds=2)
    assert 0.1 < table.C[0] < 100
    assert planned(svrbench.tune, "C", (0.1, 100)) == planned(svrbench.tune, "C", "0.1:100")
    in_grid = svrbench.tune(**SMALL, grids=[{"params": {"C": (np.int64(1), 50)}}], dry_run=True)
    assert in_grid.C.tolist() == ["log:1:50"]
    with pytest.raises(InputError, match=r"the lower first.* write \[100, 1\]"):
        planned(svrbench.tune, "C", (100, 1))


def test_other_tuples_and_lists_give_values():
    assert planned(svrbench.tune, "C", [0.1, 100]) == ["0.1,100.0"]
    assert planned(svrbench.tune, "C", (1, 2, 3)) == ["1.0,2.0,3.0"]
    assert planned(svrbench.tune, "gamma", ("scale", 2)) == ["scale,2.0"]
    assert planned(svrbench.tune, "rho", (0.1, 1), backends="osqp") == [0.1, 1]
    assert planned(svrbench.sweep, "C", (0.1, 100)) == [0.1, 100]


@pytest.mark.parametrize("command", [svrbench.sweep, svrbench.tune])
def test_a_tuple_is_one_value_of_a_parameter_that_holds_tuples(command):
    assert planned(command, "widths", (1, 2), kernels=Stretched) == [(1, 2)]
    several = [(1, 2), (3, 4)]
    assert planned(svrbench.sweep, "widths", tuple(several), kernels=Stretched) == several


@pytest.mark.parametrize(
    "option",
    {
        **{"folds": 5, "repeats": 2, "test_size": 0.5, "out": "x.csv", "timeout": 1, "jobs": 1},
        **{"scheduler": "nowhere", "warm_start": True, "force": True, "split": "time"},
        **{"gap": 1, "experiment": "mine", "tracking_uri": "sqlite:///mine.db"},
    }.items(),
    ids=lambda option: option[0],
)
def test_fit_refuses_a_keyword_that_it_would_ignore(houses, option):
    with pytest.raises(InputError, match=f"fit has no use for {option[0]}="):
        svrbench.fit(**houses, **dict([option]))


def test_fit_shares_a_spec_with_a_sweep(houses):
    Path("spec.toml").write_text('folds = 3\nrepeats = 2\nout = "x.csv"\nparams = { C = 7 }')
    model = svrbench.fit("spec.toml", **houses, test_data="later.csv")
    assert (model.about["params"]["C"], model.about["n_train"]) == (7, 45)


def test_fit_scores_the_test_data_and_is_not_fitted_on_it(houses):
    result = call("fit --data houses.csv --target price --test-data later.csv --save m.svr")
    assert result.exit_code == 0, result.stderr
    later, model = pd.read_csv("later.csv"), svrbench.load("m.svr")
    predicted = svrbench.fit(**houses).predict(later)
    assert model.predict(later) == pytest.approx(predicted)
    scores = re.search(r"15 test rows: R² (\S+), .* MAE (\S+)\.", result.stdout).groups()
    expected = r2_score(later.price, predicted), mean_absolute_error(later.price, predicted)
    assert tuple(map(float, scores)) == pytest.approx(expected, rel=1e-3)


def test_python_takes_plugin_files(houses, request):
    installed.cache_clear()
    request.addfinalizer(installed.cache_clear)
    Path("own.py").write_text(
        "import svrbench\n"
        "class Dot(svrbench.Kernel):\n"
        "    name = 'dot'\n"
        "    def __call__(self, a, b): return a @ b.T\n"
    )
    own = svrbench.fit(**houses, kernel="dot", plugin="own.py")
    linear = svrbench.fit(**houses, kernel="linear")
    assert own.predict("later.csv") == pytest.approx(linear.predict("later.csv"), abs=1e-2)
    plan = svrbench.tune(**houses, kernels="dot", plugin=[Path("own.py").absolute()], dry_run=True)
    assert set(plan.kernel) == {"dot"}
    Path("spec.toml").write_text('plugin = "own.py"')
    assert "a spec runs no code. Use --plugin" in call("sweep spec.toml").stderr
