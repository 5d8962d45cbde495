import re
import shlex

import pytest

from commands import call
from manual import PAGES, TUTORIAL, blocks, follow, matches

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def examples(language):
    return [block.text for page in PAGES for block in blocks(page) if block.language == language]


@pytest.mark.parametrize("page", [p for p in PAGES if p != TUTORIAL], ids=lambda page: page.stem)
def test_the_examples_run_and_print_what_is_shown(page):
    follow(page)


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("Fits: 9 optimal.\nSaved a.svr", True),
        ("...\nSaved  a.svr", True),
        ("Fits: 9 failed.\n...", False),
        ("Saved a.svr", False),
    ],
)
def test_shown_output_may_differ_only_in_numbers_spacing_and_omissions(shown, expected):
    assert matches(shown, "Fits: 1,200 optimal.\nSaved a.svr\n") == expected


def anchors(page):
    """Those that GitHub gives the page's headings."""
    headings = re.findall("^#+ (.+)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def commands():
    """Each svrbench command in a shell example."""
    lines = (line for text in examples("sh") for line in text.splitlines())
    parts = (re.split("[#>]", part)[0].strip() for line in lines for part in line.split("&&"))
    return sorted({part for part in parts if part.startswith("svrbench ")})


@pytest.mark.parametrize("line", commands())
def test_a_shell_example_uses_flags_that_exist(line):
    result = call("", *shlex.split(line)[1:], "--help")
    assert (result.exit_code, result.stdout.split()[0]) == (0, "Usage:")
