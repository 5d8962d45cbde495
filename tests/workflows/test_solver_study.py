"""Several tolerances, traces, repeated timings and peak memory, from a sweep to its report."""

import json
import re
import threading
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import svrbench
from commands import SMALL, call, client, journal_records, run_table, stored_runs
from sample_models import LeastAbsolute
from sample_plugins import Lazy
from svrbench import InputError, report, sweep
from svrbench_plugins.backends.native import Native

EXAMPLE = Path(__file__).parents[2] / "examples" / "solver-study.toml"


def test_a_small_version_of_the_example_has_curves_profiles_and_intervals():
    small = "--model l1 --backend native,libsvm --max-rows 100 --tol 1e-2,1e-4 --timing-repeats 3"
    printed = call(f"sweep {small} --out table.csv", EXAMPLE).stdout
    assert re.findall(r"Backends on .*tol=(\S+),", printed) == ["0.0001", "0.01"]
    assert re.findall(r"(?m)^ *(\d+) +l1 +rbf +(\S+)", printed) == 3 * [("1", "tol=0.0001")]
    table = pd.read_csv("table.csv")
    assert (len(table), set(table.status)) == (3 * 2 * 2, {"optimal"})
    assert (table.gap <= table.tol).all()
    steps = table.groupby(["backend", "tol"]).iterations.sum().unstack()
    assert (steps[1e-4] > steps[1e-2]).all()
    runs = stored_runs(experiment="solver-study")
    assert len({(run.data.params["dataset"], run.info.run_name) for run in runs}) == 12
    assert {float(run.data.params["tol"]) for run in runs} == {1e-2, 1e-4}

    Path("mlruns/journal.db").unlink()
    made = report(figures="charts")
    kinds = [path.stem.split("-")[-1] for path in Path("charts").iterdir()]
    assert [kinds.count(kind) for kind in ("convergence", "tolerance", "profile")] == [1, 1, 2]
    assert " ".join(made.findings).count("the only entry") == 3
    for tol, timings in made.timings.groupby("tol"):
        logs = np.log(timings.solve_time).groupby([timings.backend, timings.repeat]).mean()
        fast, slow = logs.groupby("backend").mean().sort_values().index
        welch = stats.ttest_ind(logs[slow], logs[fast], equal_var=False).confidence_interval()
        (headline,) = [text for text in made.findings if f"3 of 3 problems at tol={tol:g}" in text]
        assert f"The fastest backend is {fast}" in headline
        said = re.search(r"takes (\S+) times as long \(95% interval: (\S+) to (\S+)\)", headline)
        times = np.log(table[table.tol == tol].solve_time).groupby(table.backend).mean()
        expected = np.exp([times[slow] - times[fast], *welch])
        found = [float(text.replace(",", "")) for text in said.groups()]
        np.testing.assert_allclose(found, expected, rtol=0.006)
    ends = made.traces.groupby("run_id").last().loc[table.run_id]
    np.testing.assert_allclose(ends.gap, table.gap, rtol=0.006)


class Halving(svrbench.Backend):
    """Certifies points on the way from 0 to the answer."""

    name = "halving"

    def solve(self, problem, *, tol, start=None):
        answer = Native().solve(replace(problem), tol=tol).beta
        gaps = [problem.certify(share * answer).gap for share in (0.5, 0.75, 0.875)]
        Path("gaps.json").write_text(json.dumps(gaps))
        return svrbench.Solution(answer)


def test_a_trace_has_each_certificate_changes_no_answer_and_is_kept():
    options = SMALL | {"backends": Halving, "models": "l1,sklearn"}
    plain, traced = sweep(**options), sweep(**options, trace=True)
    same = ["r2", "gap", "objective", "n_support"]
    pd.testing.assert_frame_equal(plain[same], traced[same], check_exact=True)
    trace = run_table(traced.run_id[0], "trace.csv")
    expected = [*json.loads(Path("gaps.json").read_text()), traced.gap[0]]
    np.testing.assert_allclose(trace.gap, expected, rtol=1e-9)
    assert trace.time.is_monotonic_increasing
    assert 0 < trace.time.min() < trace.time.max() < traced.solve_time[0]
    history = client().get_metric_history(traced.run_id[0], "trace_gap")
    np.testing.assert_allclose([point.value for point in history], expected)

    again = sweep(**options, trace=True, experiment="other")
    assert list(sweep(**options).run_id) == list(traced.run_id)
    assert len(journal_records()) == 4
    pd.testing.assert_frame_equal(run_table(again.run_id[0], "trace.csv"), trace)


def test_a_fit_that_times_out_keeps_its_curve():
    class Endless(Halving):
        def solve(self, problem, *, tol, start=None):
            super().solve(problem, tol=tol)
            threading.Event().wait()

    table = sweep(**SMALL | {"backends": Endless}, trace=True, timeout=4)
    assert list(table.status) == ["timeout"]
    made = report("report.html")
    np.testing.assert_allclose(made.traces.gap, json.loads(Path("gaps.json").read_text()), 0.006)
    assert "Convergence" in made.html


def test_more_timings_extend_fewer_and_a_plain_sweep_loses_none():
    options = SMALL | {"backends": ["native", Lazy]}
    plain, two, four = (sweep(**options, timing_repeats=count) for count in (1, 2, 4))
    assert [record["status"] for record in journal_records()].count("optimal") == 4
    timings = run_table(four.run_id[0], "timings.csv").solve_time
    assert timings[0] == pytest.approx(plain.solve_time[0])
    assert stats.gmean(timings[:2]) == pytest.approx(two.solve_time[0])
    assert stats.gmean(timings) == pytest.approx(four.solve_time[0])
    assert list(four.status) == ["optimal", "inaccurate"]
    assert sweep(**options).run_id[0] == four.run_id[0]
    made = report()
    assert len(made.timings) == 4
    assert "interval" not in made.findings[-2]


def test_no_start_crosses_a_tolerance_or_a_round_of_timings():
    class Watched(Native):
        name = "watched"

        def solve(self, problem, *, tol, start=None):
            if len(problem.y) > 20:  # not the warm-up
                with Path("starts.txt").open("a") as log:
                    print(problem.upper[0], tol, start is not None, file=log)
            return super().solve(problem, tol=tol, start=start)

    options = SMALL | {"backends": Watched, "params": {"C": [1, 3]}, "tol": [1e-6, 0.01]}
    sweep(**options, warm_start=True, timing_repeats=2)
    one_round = ["1.0 1e-06 False", "1.0 0.01 False", "3.0 1e-06 True", "3.0 0.01 True"]
    assert Path("starts.txt").read_text().splitlines() == 2 * one_round


@dataclass(frozen=True)
class Hungry(Native):
    name = "hungry"
    megabytes: int = 0
    dense: bool = False

    def solve(self, problem, *, tol, start=None):
        if self.dense:
            problem.gram.dense()
        pieces = [np.ones(10_000) for _ in range(self.megabytes * 25 // 2)]  # from the heap
        del pieces
        return svrbench.Solution(np.zeros(len(problem.y)))


def test_peak_memory_is_that_of_each_fit_alone():
    params = {"n_samples": 2500, "megabytes": [80, 0, 20], "dense": [False, True]}
    table = sweep(**SMALL | {"backends": Hungry}, params=params)
    matrix = 8 * table.n_train**2 / 1e6  # which only the first fit that asks for it builds
    expected = table.megabytes + table.dense * matrix
    np.testing.assert_allclose(table.peak_memory, expected.astype(float), atol=5)


def test_a_model_with_no_certificate_takes_no_part_in_the_ranking():
    sweep(**SMALL | {"models": ["l1", LeastAbsolute], "backends": "clarabel,osqp"})
    assert "certified 1 of 1 problem at" in report().findings[-2]


def test_tune_takes_them_for_its_final_fits():
    options = {"tol": "1e-2,1e-6", "trace": True, "timing_repeats": 2}
    table = svrbench.tune(**SMALL, trials=2, inner_folds=2, **options)
    assert (list(table.tol), set(table.status)) == ([1e-2, 1e-6], {"optimal"})
    assert sum(bool(record["trace"]) for record in journal_records()) == 4
    assert len(report().timings) == 4


@pytest.mark.parametrize(
    ("tol", "expected"),
    [
        (1e-3, [1e-3]),
        ("0.01, 1e-2,1e-4", [1e-2, 1e-4]),
        ("log:1e-2:1e-6:3", [1e-2, 1e-4, 1e-6]),
        (np.array([0.1, 0.2]), [0.1, 0.2]),
    ],
)
def test_tolerances_multiply_all_but_baselines(tol, expected):
    planned = sweep(**SMALL | {"models": "l1,sklearn"}, tol=tol, dry_run=True)
    assert list(planned.tol) == [*expected, min(expected)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tol": [1e-3, 2]}, "tol must be a number above 0 and below 1, not 2"),
        ({"tol": "1e-6:1e-3"}, "tol must be a number"),
        ({"tol": []}, "list of tolerances is empty"),
        ({"timing_repeats": 0}, "timing_repeats must be a whole number at least 1"),
    ],
)
def test_bad_values_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        sweep(**SMALL, **options)


def test_fit_takes_one_tolerance():
    with pytest.raises(InputError, match="Give one tol"):
        svrbench.fit(data="sinc", tol=[1e-2, 1e-4])


def test_a_stored_parameter_called_tol_is_not_overwritten():
    (run_id,) = sweep(**SMALL).run_id
    for tag in "svrbench.params", "svrbench.owners":
        stored = client().get_run(run_id).data.tags[tag]
        client().set_tag(run_id, tag, stored.replace('"cache_size"', '"tol"'))
    (row,) = report().table.to_dict("records")
    assert (row["native.tol"], row["tol"]) == (1024, 1e-6)
