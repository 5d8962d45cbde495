import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from commands import call

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    return [
        pytest.param(code, id=f"{page.name}:{number}")
        for page in PAGES
        for number, code in enumerate(
            re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
        )
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_a_python_example_runs(code):
    names = {"__name__": "__main__"}
    exec(code, names)
    if "table" in names:
        table = names["table"]
        assert set(table.status[table.backend != "builtin"]) == {"optimal"}


@pytest.mark.parametrize("text", [b for b in blocks("toml") if "version" in b.values[0]])
def test_a_spec_example_is_valid(text):
    Path("spec.toml").write_text(text)
    assert call("sweep spec.toml --dry-run").exit_code == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def commands():
    """Each svrbench command in a shell example."""
    lines = (line for block in blocks("sh") for line in block.values[0].splitlines())
    parts = (re.split("[#>]", part)[0].strip() for line in lines for part in line.split("&&"))
    return sorted({part for part in parts if part.startswith("svrbench ")})


@pytest.mark.parametrize("line", commands())
def test_a_shell_example_uses_flags_that_exist(line):
    result = call("", *shlex.split(line)[1:], "--help")
    assert (result.exit_code, result.stdout.split()[0]) == (0, "Usage:")


@pytest.mark.parametrize("page", ["saved-models.md", "data.md", "schemas.md"])
def test_the_shell_examples_on_a_table_run(page):
    houses = pd.DataFrame({"size": range(40, 80), "price": [2 * n + n % 3 for n in range(40)]})
    houses.to_csv("houses.csv", index=False)
    houses.to_excel("houses.xlsx", index=False)
    houses[["size"]].to_csv("new.csv", index=False)
    (code,) = [block.values[0] for block in blocks("sh") if block.id == f"{page}:0"]
    for line in code.splitlines():
        line, _, out = line.partition(" > ")
        result = call("", *shlex.split(line)[1:])
        assert result.exit_code == 0
        Path(out or "printed").write_text(result.stdout, "utf-8")
