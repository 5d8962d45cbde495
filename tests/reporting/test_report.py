import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import oracle
import svrbench
from commands import SMALL, call, client, stored_runs
from report_pages import open_and_inspect
from sample_plugins import Huber, Lazy, Raises
from svrbench import InputError, Report, report, sweep
from svrbench.evaluation.results import Status
from svrbench.tracking.experiment import Experiment

AWKWARD = ["<script>", "a_b & 50%", "=1+1", "$x^$ |*"]


def said(made):
    return " ".join(made.findings)


def test_a_full_report_opens_offline_and_is_logged_once(page):
    options = {"data": "sinc", "models": "l1,glmm", "kernels": "rbf,linear", "repeats": 4}
    params = {"C": [0.1, 1, 10], "n_samples": [60, 120]}
    sweep(**options, backends="native,clarabel", params=params)
    for _ in range(2):
        assert call("report --figures charts --figure-format pdf").exit_code == 0
    accuracy = "leaderboard", "heat-map", "sparsity", "predictions", "c-curve"
    assert {path.stem for path in Path("charts").glob("*.pdf")} == {
        *(f"sinc-n-samples-{rows}-{kind}" for rows in (60, 120) for kind in accuracy),
        *(f"across-data-sets-{kind}" for kind in ("critical-difference", "n-samples-curve")),
        *(f"backends-{kind}" for kind in ("profile", "scaling", "gaps")),
    }
    assert open_and_inspect(page) == len(list(Path("charts").iterdir()))
    assert "the most accurate of 12 is" in page.inner_text("#findings")
    (logged,) = [run for run in stored_runs() if run.info.run_name == "report"]
    stored = client().download_artifacts(logged.info.run_id, "report.html")
    assert Path(stored).read_bytes() == Path("report.html").read_bytes()


def test_the_table_is_rebuilt_from_the_store_alone():
    options = SMALL | {"models": "l2,quantile,sklearn", "backends": ["native", Raises], "folds": 2}
    table = pd.concat([sweep(**options), svrbench.tune(**SMALL, trials=2)], ignore_index=True)
    Path("mlruns/journal.db").unlink()
    order, stored = ["run_id", "split"], report().table.drop(columns="level_with_best")
    rebuilt, expected = (t.sort_values(order, ignore_index=True) for t in (stored, table))
    pd.testing.assert_frame_equal(rebuilt, expected, check_like=True, check_dtype=False)


def test_the_findings_name_the_best_the_level_and_the_fastest():
    params = {"epsilon": [0.1, 0.2, 0.3], "gamma": 10}
    options = {"data": "sinc", "kernels": "rbf,linear", "backends": ["native", "scs", Lazy]}
    table = sweep(**SMALL | options, params=params, repeats=8).query("status == 'optimal'")
    means = table.groupby(["kernel", "epsilon"]).r2.mean()
    text = said(report())
    assert f"most accurate of 6 is l1-rbf epsilon={means['rbf'].idxmax()}" in text
    assert f"R² is {means.max():.4f}" in text
    (level,) = re.findall(r"any may be the best: (.*?)\. On", text)
    assert "linear" not in level
    assert "optimistic" in text
    times = np.log(table.solve_time).groupby(table.backend).mean()
    assert f"The fastest backend is {times.idxmin()}: it certified 48 of 48" in text
    assert "48 of 144 fits gave no certified answer (inaccurate: 48), on sinc." in text
    assert "Backends disagree on 48 problems" in Path(report("r.md") and "r.md").read_text("utf-8")


def test_a_sweep_in_which_everything_failed_says_so(page):
    sweep(**SMALL | {"backends": Raises, "models": "l1,l2"})
    text = said(report("report.html"))
    assert "nothing to rank" in text
    assert "The commonest reason: ZeroDivisionError: on purpose" in text
    assert open_and_inspect(page) == 0


def test_only_runs_on_the_same_data_and_splits_are_compared():
    sweep(**SMALL, repeats=3)
    sweep(**SMALL | {"models": "l2"}, repeats=2)
    sweep(**SMALL | {"models": "ls"}, repeats=3, seed=1)
    sweep(**SMALL | {"models": "glmm"}, repeats=3, params={"noise": 1})
    text = said(report())
    assert "quadratic noise=10 (2 splits), the most accurate of 2" in text
    assert text.count("the only entry") == 3


def test_warm_starts_and_other_hardware_are_never_raced_against_cold_ones():
    sweep(**SMALL | {"backends": "osqp,scs"})
    sweep(**SMALL, warm_start=True)
    runs = list(Experiment(None, None).runs())
    assert "fastest backend is native" not in said(Report("", runs))
    elsewhere = [
        replace(run, results=[replace(run.results[0], machine={"cpu": run.name, "threads": 1})])
        for run in runs
    ]
    assert {run.status for run in elsewhere} == {Status.OPTIMAL}
    assert "No other backend shares enough problems" in said(Report("", elsewhere))


def test_several_data_sets_get_mean_ranks_and_friedmans_test():
    options = {"data": "sinc", "kernels": "linear,rbf", "models": "ls"}
    sweep(**SMALL | options, params={"random_state": range(6), "gamma": [0.1, 10]})
    # All six rank the three alike, so χ² = 12 and p = exp(−6).
    assert report().findings[0] == (
        "Over 6 data sets, ls-rbf gamma=10 has the best mean rank, 1.00 among 3. By Friedman's "
        "test, the ranks differ (p = 0.002)."
    )


def test_the_recorded_commands_reproduce_the_runs():
    pd.DataFrame(oracle.wave()[0], columns=["a, b", "c", "y"]).to_csv("my data.csv", index=False)
    options = {"data": "my data.csv", "target": "y", "drop": ["a, b"], "folds": 2, "jobs": 1}
    grids = [{"models": "l1", "params": {"C": "log:1:7:2"}}, {"models": "ls"}]
    sweep(**options, kernels="rbf", backends="native", grids=grids, scale="x")
    svrbench.tune(**SMALL, trials=2, warm_start=False, sparse=True, params={"C": "1:5"})
    report("r.md")
    before = {run.info.run_id for run in stored_runs()}
    lines = [
        line for line in Path("r.md").read_text("utf-8").splitlines() if line.startswith("    ")
    ]
    outputs = [call("", *shlex.split(line)[1:]).stdout for line in lines]
    assert ["came from the journal" in out for out in outputs] == [True] * 3
    assert {run.info.run_id for run in stored_runs()} == before


def test_awkward_names_stay_text_in_every_format(page):
    for seed, name in enumerate(AWKWARD):
        x, y = oracle.wave(seed=seed)
        pd.DataFrame({"x": x[:, 0], name: y}).to_csv(f"{name}.csv", index=False)
        sweep(**SMALL | {"data": f"{name}.csv", "models": "l1,ls"}, target=name, experiment="<b>")
    made = report("report.html")
    for suffix in "md", "tex", "csv":
        made.write(f"r.{suffix}")
    Path("md.html").write_text(MarkdownIt().enable("table").render(Path("r.md").read_text("utf-8")))
    for path in "report.html", "md.html":
        assert open_and_inspect(page, path) == (18 if path == "report.html" else 0)
        assert page.locator("script, b, em").count() == 0
        assert set(AWKWARD) <= set(page.locator("td").all_inner_texts())
    latex = Path("r.tex").read_text("utf-8")
    starts = r"script\ensuremath{>} &", r"a\_b \& 50\% &", "=1+1 &", r"\$x{\textasciicircum}\$"
    assert all(start in latex for start in starts)
    assert set(pd.read_csv("r.csv").dataset) == {*AWKWARD, "'=1+1"} - {"=1+1"}


def test_what_cannot_be_reported_is_explained():
    with pytest.raises(InputError, match="There are no runs"):
        report()
    run_id = sweep(**SMALL).run_id[0]
    with pytest.raises(InputError, match="Did you mean 'svrbench'"):
        report(experiment="svrbnch")
    with pytest.raises(InputError, match=r"End it in \.html"):
        report("report.docx")
    Path("report.html").write_text("my own")
    assert (call("report").exit_code, Path("report.html").read_text("utf-8")) == (2, "my own")
    client().set_tag(run_id, "svrbench.schema", 4)
    with pytest.raises(InputError, match="newer svrbench"):
        report()


def test_a_run_from_before_its_kernel_was_edited_is_left_out():
    def edited(width):
        class Mine(svrbench.ProfileKernel):
            name = "mine"

            def profile(self, value):
                return np.exp(-value / width)

        return Mine

    sweep(**SMALL | {"kernels": edited(1)}, repeats=3)
    new = sweep(**SMALL | {"kernels": edited(1e-4)}, repeats=2)
    made = report()
    assert "leaving out 1 from a model" in made.html
    assert said(made).count("the only entry") == 1
    assert f"{abs(new.r2.mean()):.3f}"[:4] in said(made)


def test_a_loose_answer_never_stands_for_an_accurate_one():
    accurate, loose = (sweep(**SMALL | {"data": "diabetes"}, tol=tol) for tol in (1e-9, 0.9))
    assert abs(accurate.r2[0] - loose.r2[0]) > 1e-4
    assert f"R² is {accurate.r2[0]:.4f}" in said(report())


def test_samples_of_one_table_are_one_data_set():
    for rows in 60, 80:
        sweep(**SMALL | {"models": "l1,l2"}, max_rows=rows)
    text = said(report())
    assert ("quadratic rows=60" in text, "mean rank" in text) == (True, False)


def test_neither_a_pilot_on_a_sample_nor_an_unrelated_sweep_spoils_the_mean_ranks():
    sweep(**SMALL | {"data": "sinc", "models": "l1,l2,ls,glmm"}, max_rows=50)
    sweep(**SMALL | {"data": ["quadratic", "sinc"], "models": "l1,l2"})
    sweep(**SMALL | {"models": "ls"})
    sweep(**SMALL | {"data": "friedman1"}, params={"C": [2, 3, 4]}, max_rows=50)
    text = said(report(tables="paper"))
    assert "leave out 1 entry that not all those data sets have, and friedman1," in text
    rows = re.findall("^(.*?) &", Path("paper/across-data-sets-table.tex").read_text("utf-8"), re.M)
    assert rows == ["Data set", "sinc rows=500", "quadratic", "Mean rank"]


def test_one_small_extra_sweep_leaves_the_findings_standing():
    options = SMALL | {"models": "l1,l2", "backends": "native,libsvm"}
    sweep(**options | {"data": ["quadratic", "sinc"]}, params={"l1.C": 3})
    sweep(**SMALL | {"backends": "clarabel"}, params={"C": 3})
    sweep(**SMALL | {"models": "ls"}, repeats=2, seed=1)
    text = said(report())
    assert "Over 2 data sets" in text
    assert "certified 4 of 4" in text
    assert "l1-rbf C=3" in Path(report("r.md") and "r.md").read_text("utf-8")


def test_among_searches_the_choice_of_the_inner_scores_is_named():
    table = svrbench.tune(**SMALL | {"models": "l1,l2,ls"}, trials=2)
    winner = table.model[table.inner_score.idxmax()]
    assert f"the best of 3 by its inner score is {winner}-rbf" in said(report())


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
def test_the_tables_compile_with_any_european_name():
    name = "ΔT [°C] ≥ 5 µm², €é |`*--<\\~^_#"
    x, y = oracle.wave()
    sweep(**SMALL | {"data": (x, pd.Series(y, name=name)), "models": "l1,l2"}, repeats=2)
    pd.DataFrame(x).assign(y=-y).to_csv("Größe_#1 %.csv", index=False)
    sweep(**SMALL | {"data": "Größe_#1 %.csv", "target": "y", "models": "l1,l2"})
    report("tables.tex", tables="each")
    names = [path.stem for path in Path("each").iterdir()]
    assert {"größe-1-table", "across-data-sets-table"} < set(names)
    whole = Path("tables.tex").read_text("utf-8")
    assert r"\textbf" in whole
    assert all(Path(f"each/{name}.tex").read_text("utf-8") in whole for name in names)
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}"
        r"\begin{document}\input{tables}\ref{tab:größe-1-table}\end{document}",
        "utf-8",
    )
    for _ in range(2):  # the second pass reads the labels
        subprocess.run(["pdflatex", "-halt-on-error", "-draftmode", "paper.tex"], check=True)
    assert "undefined" not in Path("paper.log").read_text("latin-1")


def test_a_backend_that_failed_has_no_ratio_and_agrees_with_nobody():
    sweep(**SMALL | {"backends": ["native", Raises]})
    made = report()
    assert f"{Raises.name} is next, and certified 0." in said(made)
    assert "agree" not in made.html


def test_a_skip_is_no_failure():
    sweep(**SMALL | {"models": "l1,glmm"}, params={"epsilon": 2})
    assert "Nothing failed in 1 fit. Skipped: 1 more." in said(report())


def test_a_score_that_no_constant_has_is_reported_without_one(page):
    class Correlated(Huber):
        def score(self):
            return svrbench.Score("r", lambda y, p: np.corrcoef(y, p - p[0])[0, 1], True)

    sweep(**SMALL | {"models": Correlated, "kernels": "rbf,linear"}, repeats=2)
    made = report("report.html")
    assert "the most accurate of 2" in said(made)
    assert open_and_inspect(page) >= 3
    assert not {"nan", "constant", "learnt"} & set(page.inner_text("body").split())


def test_the_last_experiment_is_reported_even_if_its_fits_are_older():
    sweep(**SMALL, params={"C": [1, 2]}, experiment="first")
    sweep(**SMALL, experiment="second")
    assert Experiment(None, None).name == "second"


def test_a_search_over_a_very_long_list_is_read_back():
    svrbench.tune(**SMALL, params={"C": np.geomspace(0.1, 10, 600).tolist()}, trials=2)
    assert len(report().table) == 1
