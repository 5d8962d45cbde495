import re
from pathlib import Path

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
        assert set(names["table"].status) == {"optimal"}


@pytest.mark.parametrize("text", [b for b in blocks("toml") if "version" in b.values[0]])
def test_a_spec_example_is_valid(text):
    Path("spec.toml").write_text(text)
    assert call("sweep spec.toml --dry-run").exit_code == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
