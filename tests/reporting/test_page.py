"""The report's page as Chromium shows it, on a laptop and on a phone."""

import re
import socket
from dataclasses import dataclass

import pandas as pd
import pytest

import oracle
import svrbench
from commands import SMALL, run_table
from report_pages import WIDTHS, inspect, open_and_inspect
from svrbench import report, sweep
from svrbench.reporting.charts.style import shortened
from svrbench.tracking.location import sqlite_uri
from svrbench.tracking.ui import mlflow_server

LEGEND_COLOURS = """svg => [...svg.querySelectorAll("[id^=legend] text")].map(text => {
    const mark = text.parentNode.previousElementSibling.querySelector("use")
    return [text.textContent, mark && mark.style.fill]
})"""


def charts(page, caption):
    return page.locator("figure", has_text=caption).locator("svg:visible")


def words(chart):
    return " ".join(chart.locator("text").all_text_contents())


def each_width(page):
    """Show the page at each width, after a link within it, Reload and Back."""
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 900})
        page.locator("nav a").last.click()
        page.reload()
        page.go_back()
        inspect(page, width)
        yield width


def test_a_tuning_shows_what_it_chose_apart_from_the_untuned(page):
    x, y = oracle.wave(120)
    data = pd.DataFrame({"NA": x[:, 0], "b": x[:, 1], "c": x[:, 2], "y": y})
    options = SMALL | {"data": data, "target": "y", "models": "l1,l2"}
    tuned = svrbench.tune(
        **options | {"models": "l1,l2,ridge"}, params={"widths": "learned"}, trials=3, inner_folds=2
    )
    sweep(**options | {"kernels": "linear"})
    findings = report("report.html").findings
    best = tuned.loc[tuned.inner_score.idxmax()]
    fair, optimistic = ([f for f in findings if word in f] for word in ("fair", "optimistic"))
    assert [f"{best.model}-rbf, tuned" in text for text in fair] == [True]
    assert not any(f"{best.model}-rbf, tuned" in text for text in optimistic)
    assert any("baselines, which are no SVRs: ridge" in text for text in findings)
    open_and_inspect(page)
    leading = tuned.loc[tuned.query("model != 'ridge'").r2.idxmax()]
    for _ in each_width(page):
        text = page.locator("section", has_text="What tuning chose").inner_text()
        for shown in f"C={best.C:.4g}", f"{best.inner_score:.4f}", "ridge, tuned (baseline)":
            assert shown in text
        for width in run_table(leading.run_id, "widths.csv").width:
            assert f"{width:#.3g}".rstrip(".") in text
        assert "NA" in text.split()
        assert "linear" not in words(charts(page, "The best tuned"))
        assert "rbf" not in words(charts(page, "The best untuned"))


def test_several_data_sets_on_a_tracking_server(page, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = SMALL | {"data": ["sinc", "friedman1"], "tracking_uri": f"http://127.0.0.1:{port}"}
    with mlflow_server(sqlite_uri(tmp_path / "server.db"), port):
        sweep(**options | {"models": "l1,l2,ls"}, params={"l1.C": 0.01, "l2.C": 100, "ls.C": 1})
        sweep(**options | {"data": "sinc"}, score="mae")
        made = report("report.html", tracking_uri=options["tracking_uri"])
    assert made.table.level_with_best.notna().all()
    assert all(re.search("sinc|friedman1|data sets", text) for text in made.findings[:-1])
    open_and_inspect(page)
    for _ in each_width(page):
        titles = page.locator("h2").all_inner_texts()
        assert len(set(titles)) == len(titles)
        assert titles[0] == "Across data sets"
        assert titles.index("Backends") > max(i for i, t in enumerate(titles) if "predicting" in t)
        assert {"Tube", "Certified", "Gap"} <= set(page.locator("dt").all_inner_texts())
        assert "l1-rbf" in words(charts(page, "Critical-difference"))
        assert page.locator("td strong").count() >= 2
        fronts = charts(page, "Accuracy against sparsity").all()
        assert all(re.search(r"\b1\. l\w-rbf", words(front)) for front in fronts)
        one, other = (dict(front.evaluate(LEGEND_COLOURS)) for front in fronts)
        assert [one[name] for name in ("l1", "l2")] == [other[name] for name in ("l1", "l2")]
        assert one["l1"] != one["l2"]


def test_long_labels_stay_distinct(page):
    @dataclass(frozen=True)
    class Wordy(svrbench.Kernel):
        name = "wordy"
        note: str = ""

        def __call__(self, a, b):
            return a @ b.T

    notes = [f"{'long-' * 20}{word}{'-long' * 20}" for word in ("first", "second")]
    sweep(**SMALL | {"kernels": Wordy}, params={"note": notes})
    report("report.html")
    open_and_inspect(page)
    for _ in each_width(page):
        text = words(charts(page, "The leading entries")).replace(" ", "")
        assert ("first" in text, "second" in text) == (True, True)


@pytest.mark.parametrize("most", [20, 48])
def test_no_two_labels_are_shortened_alike(most):
    labels = [f"{'a' * 60}{one}{'b' * 60}{other}{'c' * 60}" for one in "xy" for other in "xy"]
    short = shortened([*labels, "brief", "brief"], most)
    assert (len(set(short)), short[-1], max(map(len, short))) == (5, "brief", most)


def test_an_explanation_fits_a_phone(page):
    x, y = oracle.wave(80)
    data = pd.DataFrame(x, columns=[f"{'a long name, ' * 5}{n}" for n in "abc"]).assign(y=y)
    model = svrbench.fit(data=data, target="y", model="l2", kernel="rbf")
    svrbench.explain(model, data).write("report.html")
    assert open_and_inspect(page) == 6


def test_a_solver_study_fits_a_phone(page):
    options = SMALL | {"data": ["quadratic", "sinc"], "backends": "native,libsvm"}
    sweep(**options, tol=[1e-2, 1e-6], trace=True)
    report("report.html")
    open_and_inspect(page)
    assert "native" in words(charts(page, "The gap at each certificate"))
