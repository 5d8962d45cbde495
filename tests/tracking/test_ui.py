"""`svrbench ui` in Chromium. All the tests share one server, on a store that began in f7a287f.

Its experiment "local" is written to the file. "server" is written through the server, and is seen
with MLflow's own page in place of svrbench's, as on any other tracking server.
"""

import re
import socket
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import mlflow
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from commands import SMALL, call, client, has_ended, start, stored_runs
from released.test_released_store import unpack
from svrbench import sweep, tune
from svrbench.tracking.view import addresses

MLFLOWS_PAGE = Path(mlflow.__file__).parent / "server/js/build/index.html"
CARD = '[data-testid="experiment-view-compare-runs-card"]'
GRID = {"models": "l1,glmm", "kernels": "exponential,linear"}
everywhere = pytest.mark.parametrize("place", ["local", "server"])
at_each_width = pytest.mark.parametrize("width", [1280, 390])


@dataclass
class Served:
    address: str
    listening: set
    views: dict
    tables: dict


def fill(**store):
    """Run three commands, of which the last does not vary what the first did."""
    tables = [
        sweep(**SMALL | GRID, params={"C": [1, 10]}, tol=1e-8, **store),
        tune(**SMALL, trials=2, **store),
        sweep(**SMALL | GRID | {"data": "sinc"}, score="mae", **store),
    ]
    return pd.concat(tables)


def printed(lines):
    return dict(re.fullmatch(r"(.*): +(http\S+)", line.strip()).groups() for line in lines)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("ui")), pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        unpack()
        process = start("ui --experiment svrbench")
        try:
            views = {"released": printed(process.stdout.readline() for _ in range(2))}
            address = views["released"]["Table"].partition("/#")[0]
            family = psutil.Process(process.pid).children(recursive=True)
            hosts = {
                c.laddr.ip for p in family for c in p.net_connections() if c.status == "LISTEN"
            }
            tables = {
                "local": fill(experiment="local"),
                "server": fill(experiment="server", tracking_uri=address),
            }
            local = client().get_experiment_by_name("local")
            views["local"] = addresses(address, local.experiment_id, local.tags)
            lines = call(f"ui --tracking-uri {address} --experiment server").stdout.splitlines()
            views["server"] = printed(lines)
            yield Served(address, hosts, views, tables)
        finally:
            process.terminate()
            process.communicate(timeout=30)
    assert all(map(has_ended, family))


def visit(page, served, place, view, width):
    page.set_viewport_size({"width": width, "height": 900})
    if place == "server":
        page.route(f"{served.address}/", lambda route: route.fulfill(path=MLFLOWS_PAGE))
    page.goto(served.views[place][view])
    if place == "server":
        page.locator('[data-component-id="mlflow.assistant.chat_panel.close"]').press("Enter")
        shut_sidebar(page)


def shut_sidebar(page):
    if page.viewport_size["width"] < 700:
        page.get_by_label("Toggle sidebar").click()


def choose(page, view):
    page.get_by_test_id("saved-views-trigger").click()
    page.get_by_role("menu").get_by_text(view).click()


def cell(page, column, row=0):
    """Scroll sideways to a cell. The table draws only the columns that are in sight."""
    found = page.locator(f'[row-index="{row}"] [col-id="{column}"]')
    expect(page.locator(f'[row-index="{row}"]').first).to_be_attached()
    page.wait_for_function(
        """([row, column]) => {
            if (document.querySelector(`[row-index="${row}"] [col-id="${column}"]`)) return true;
            const view = document.querySelector(".ag-center-cols-viewport");
            if (!view) return false;
            const before = view.scrollLeft;
            view.scrollLeft += 150;
            if (view.scrollLeft === before) view.scrollLeft = 0;
        }""",
        arg=[row, column],
        polling=40,
    )
    return found


def names_from_the_best(page, chart=0, *, lowest=False, is_whole=True):
    """Read a chart as a person would: the name in line with each dot, from the best dot on.

    If it `is_whole`, wait until no name and no dot is cut off.
    """
    card = page.locator(CARD).nth(chart)
    expect(card.locator(".point").first).to_be_attached()
    names = page.wait_for_function(
        """([card, lowest, isWhole]) => {
            const beside = !card.querySelector(".ytitle");
            const box = (element) => element.getBoundingClientRect();
            const middle = (e) => [box(e).x + box(e).width / 2, box(e).y + box(e).height / 2];
            const place = (e) => e.transform.baseVal[0].matrix[beside ? "f" : "e"];
            const labels = [...card.querySelectorAll(beside ? ".ytick text" : ".xtick text")];
            const isDrawn = (element) => {
                const own = box(element);
                for (let up = element.parentElement; up; up = up.parentElement) {
                    const edge = box(up);
                    const sticksOut = own.left < edge.left - 1 || own.right > edge.right + 1
                        || (card.contains(up) && own.bottom > edge.bottom + 1);
                    if (sticksOut && getComputedStyle(up).overflowX !== "visible") return false;
                }
                return true;
            };
            const dots = [...card.querySelectorAll(".point")];
            if (!dots.length || (isWhole && ![...labels, ...dots].every(isDrawn))) return false;
            const score = (dot) => (beside ? middle(dot)[0] : -middle(dot)[1]) * (lowest ? -1 : 1);
            const shift = Math.min(...labels.map(place)) - Math.min(...dots.map(place));
            const nameOf = (dot) =>
                labels.find((each) => Math.abs(place(each) - place(dot) - shift) < 1)?.textContent;
            return [...new Set(dots.sort((a, b) => score(b) - score(a)).map(nameOf))];
        }""",
        arg=[card.element_handle(), lowest, is_whole],
    )
    return names.json_value()


def assert_charts_answer(page, served, place, data, score):
    table = served.tables[place]
    rows = table[table.dataset == data].groupby("run_id").first()
    scores = rows[score].to_dict()
    tuned = rows.inner_score.notna().map({True: ", tuned", False: ""})
    methods = (rows.model + "-" + rows.kernel + tuned).to_dict()
    ranked = sorted(scores, key=scores.get, reverse=score == "r2")
    title = "highest R²" if score == "r2" else "lowest MAE"
    expect(page.get_by_text(f"{methods[ranked[0]]}: {title} on {data}, ")).to_be_visible()
    expect(page.locator(CARD).first.locator(".point")).to_have_count(len(rows))
    # MLflow's own page is wider than a phone. There the heading gives the answer.
    is_whole = page.viewport_size["width"] > 700 or place == "local"
    names = names_from_the_best(page, lowest=score == "mae", is_whole=is_whole)
    assert set(names) == set(methods.values())
    best = max(scores[run_id] for run_id in scores if methods[run_id] == names[0])
    assert best == pytest.approx(scores[ranked[0]], rel=0.01)  # closer dots lie on one pixel


@everywhere
@at_each_width
def test_the_first_chart_names_the_best_for_each_data_set(page, served, place, width):
    assert list(served.views[place]) == ["Table", "Charts", "quadratic, R²", "sinc, MAE"]
    visit(page, served, place, "Charts", width)
    assert_charts_answer(page, served, place, "sinc", "mae")
    page.screenshot(path="charts.png")
    choose(page, "quadratic, R²")
    page.locator('label:has(input[value="CHART"])').click()
    assert_charts_answer(page, served, place, "quadratic", "r2")
    if place == "local":
        page.reload()
        assert_charts_answer(page, served, place, "quadratic", "r2")


@everywhere
@at_each_width
def test_the_table_tells_runs_apart_and_outlasts_reload_and_back(page, served, place, width):
    table = served.tables[place]
    best = table[table.mae == table.mae.min()].iloc[0]

    def assert_has_its_columns():
        expect(cell(page, "metrics.`mae`")).to_contain_text(str(best.mae)[:6])

    visit(page, served, place, "Table", width)
    assert_has_its_columns()
    page.screenshot(path="table.png")
    expect(cell(page, "params.`C`")).to_have_text(str(best.C))
    expect(cell(page, "params.`dataset`")).to_have_text(best.dataset)
    gap = cell(page, "metrics.`gap`")
    assert float(gap.inner_text()) == best.gap
    assert gap.evaluate("cell => cell.scrollWidth <= cell.clientWidth")

    page.reload()
    if place == "server":  # MLflow's own page forgets, until it is told to keep the view
        choose(page, "All runs")
        page.get_by_role("button", name="Override saved view").first.dispatch_event("click")
        page.reload()
        page.get_by_text("Model training", exact=True).click()
        shut_sidebar(page)
    assert_has_its_columns()
    name = cell(page, "attributes.`Run Name`").get_by_role("link")
    expect(name).to_have_text(re.compile(f"{best.model}-{best.kernel}-native .*on {best.dataset}"))
    name.dispatch_event("click")
    expect(page).to_have_url(re.compile(best.run_id))
    expect(page.locator(".ag-root [col-id='metrics.`mae`']")).to_have_count(0)
    page.go_back()
    assert_has_its_columns()
    page.go_forward()
    page.locator('aside a[href*="/runs"]').first.dispatch_event("click")
    expect(page).not_to_have_url(re.compile(best.run_id))
    assert_has_its_columns()


def test_a_users_own_search_outlasts_reload(page, served):
    visit(page, served, "local", "Table", 1280)
    box = page.get_by_placeholder("metrics.rmse < 1")
    box.fill("attributes.run_name LIKE '%tuned%'")
    box.press("Enter")
    links = page.locator(".ag-root").get_by_role("link")
    expect(links).to_have_text(["l1-rbf-native tuned on quadratic"])
    page.reload()
    expect(links).to_have_text(["l1-rbf-native tuned on quadratic"])
    expect(cell(page, "tags.`svrbench.search`")).to_contain_text('"trials":2')


def test_runs_from_the_release_have_named_charts_too(page, served):
    visit(page, served, "released", "Charts", 1280)
    headline = page.get_by_text(re.compile(r": highest R² on ")).inner_text()
    data = re.search(r"on (\S+),", headline)[1]
    runs = [run.data for run in stored_runs(served.address) if "r2" in run.data.metrics]
    runs = [run for run in runs if run.tags["svrbench.score"] == "r2"]
    best = max((r for r in runs if r.params["dataset"] == data), key=lambda r: r.metrics["r2"])
    assert headline.startswith(f"{best.params['model']}-{best.params['kernel']}")
    assert names_from_the_best(page, 0)[0] == best.params["model"]
    assert names_from_the_best(page, 1)[0] == best.params["kernel"]
    page.screenshot(path="charts.png")
    page.set_viewport_size({"width": 1280, "height": 1800})  # it draws only what is in sight
    for title in "n_support vs. r2", "solve_time vs. r2", "Parallel Coordinates":
        expect(page.get_by_text(title)).to_be_visible()
    expect(page.locator(".parcoords .dimension").first).to_be_attached()


def test_it_listens_on_this_machine_only(served):
    assert served.listening == {"127.0.0.1"}


def test_an_empty_folder_says_what_to_run_first():
    result = call("ui")
    assert result.exit_code == 2
    assert "Run `svrbench sweep`" in result.stderr


def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = call(f"ui --tracking-uri sqlite:///other.db --port {taken.getsockname()[1]}")
    assert result.exit_code == 2
    assert "in use" in result.stderr
