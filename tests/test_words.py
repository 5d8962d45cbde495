"""The help and the manual keep to the words of the glossary."""

import re

import click
import pytest

from commands import call
from manual import PAGES, ROOT
from svrbench.cli import main
from svrbench.reporting.glossary import TERMS

# "Case" is missing, since it has too many everyday meanings.
REJECTED = {
    r"lanes?": "worker",
    r"configurations": "combinations",
    r"datasets?": "data set",
    r"data frames?": "table",
    r"(the|its|a naive) references(?! pages)": "baselines",
    r"reference (models?|regressors?)": "baseline",
}
_CODE = re.compile(r"```.*?```|`[^`]*`|\]\(.*?\)", re.S)


def rejected_in(text):
    """Each rejected word outside code and links, with the one to use."""
    prose = " ".join(_CODE.sub("", text).split())
    found = ((re.search(rf"(?i)\b{word}\b", prose), better) for word, better in REJECTED.items())
    return {match[0]: better for match, better in found if match}


def commands():
    """Each command that does work, by the words that call it."""
    found = {name: deferred.load() for name, deferred in main.commands.items()}
    plugins = found.pop("plugins").commands
    return found | {f"plugins {name}": command for name, command in plugins.items()}


each_command = pytest.mark.parametrize(("line", "command"), commands().items(), ids=commands())


def test_a_rejected_word_is_found_in_prose_but_not_in_code():
    text = "Two Lanes fill the `dataset` column of [a plane](datasets.md)."
    assert rejected_in(text) == {"Lanes": "worker"}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_a_page_has_no_rejected_word(page):
    assert rejected_in(page.read_text("utf-8")) == {}


@each_command
def test_each_option_is_explained_in_a_sentence_with_no_rejected_word(line, command):
    options = [option for option in command.params if isinstance(option, click.Option)]
    printed = call(f"{line} --help").stdout
    for option in options:
        assert re.fullmatch(r"[A-Z].+\.( \[default: .+\])?", option.help or ""), option.name
        assert f"  {option.opts[0]} " in printed
        assert rejected_in(option.help) == {}
    assert rejected_in(command.help) == {}


@each_command
def test_the_list_of_commands_has_each_ones_whole_summary(line, command):
    *group, name = line.split()
    listed = " ".join(call(" ".join([*group, "--help"])).stdout.split())
    assert f"{name} {command.help.splitlines()[0]}" in listed


def test_the_glossary_defines_words_as_a_report_does():
    rows = re.findall(
        r"^\| (.+?) \| (.+) \|$", (ROOT / "docs/glossary.md").read_text("utf-8"), re.M
    )
    assert {term: dict(rows).get(term) for term in TERMS} == TERMS
