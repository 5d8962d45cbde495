import socket

import psutil
from playwright.sync_api import expect

from commands import SMALL, call, start
from svrbench import sweep

CHARTS = ["n_support vs. r2", "solve_time vs. r2", "Parallel Coordinates"]


def test_the_printed_addresses_show_the_runs_and_the_charts(page):
    table = sweep(**SMALL | {"models": "l1,l2,glmm", "params": {"C": [1, 10]}})
    process = start("ui")
    try:
        runs, charts = (process.stdout.readline().split()[1] for _ in range(2))
        server = psutil.Process(process.pid).children(recursive=True)
        listening = [c for p in server for c in p.net_connections() if c.status == "LISTEN"]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}

        page.goto(runs)
        expect(page.get_by_role("link", name="glmm-rbf-")).to_have_count(2)
        for name in "r2", "mse", "n_support", "solve_time", "C":
            expect(page.get_by_role("columnheader").get_by_text(name, exact=True)).to_be_visible()
        best = table.loc[table.r2.idxmax()]
        first_row = page.locator('.ag-center-cols-container [row-index="0"]')
        expect(first_row).to_contain_text(str(best.r2)[:5])

        page.goto("about:blank")
        page.goto(charts)
        for title in CHARTS:
            expect(page.get_by_text(title)).to_be_visible()
        expect(page.locator(".scatterlayer").first.locator(".point")).to_have_count(len(table))
        expect(page.locator(".parcoords .dimension")).to_have_count(7)
    finally:
        process.terminate()
        process.communicate(timeout=30)
    assert not any(p.is_running() and p.status() != "zombie" for p in server)


def test_an_empty_folder_says_what_to_run_first():
    result = call("ui")
    assert result.exit_code == 2
    assert "Run `svrbench sweep`" in result.stderr


def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = call(f"ui --tracking-uri sqlite:///other.db --port {taken.getsockname()[1]}")
    assert result.exit_code == 2
    assert "in use" in result.stderr
