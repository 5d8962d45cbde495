import dataclasses
import inspect

import click
import pytest

import svrbench
from svrbench.cli import main
from svrbench.keywords import with_keywords
from svrbench.planning.options import TuneSpec


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("add --drop a,b", "add drop='a,b'"),
        ("Use --max-rows, or --kernel rbf.", "Use max_rows=, or kernels='rbf'."),
        ("Add --repeats 10 or --folds 5.", "Add repeats=10 or folds=5."),
        ("--target names a column. Give --data.", "target= names a column. Give data=."),
        ("Use --features instead.", "Use features= instead."),
        ("Give --na-values N/A.", "Give na_values='N/A'."),
        ("Give --encoding UTF-8.", "Give encoding='UTF-8'."),
        ("(--force refits)", "(force=True refits)"),
        ("Give --no-warm-start.", "Give warm_start=False."),
        ("Give --decimal ',' or '.'.", "Give decimal=',' or '.'."),
        ("Give --dates day-first or month-first.", "Give dates='day-first' or 'month-first'."),
        ("Give --header 2 or none.", "Give header=2 or 'none'."),
        ("as in --data openml:189.", "as in data='openml:189'."),
        ("--group COLUMN goes with --split group", "group='COLUMN' goes with split='group'"),
        ("Add --drop 'net kg' to it.", "Add drop='net kg' to it."),
        ("The row's cell 'a --drop' needs --drop.", "The row's cell 'a --drop' needs drop=."),
    ],
)
def test_flags_become_keywords(written, read):
    assert with_keywords(written) == read


@pytest.mark.parametrize(
    "text",
    [
        "Run `svrbench tune --save m.svr`.",
        'The cell "it\'s --drop" is no number.',
        "Try pip install --upgrade --no-cache-dir.",
        "Cannot read --drop.csv or a--drop or --dropped.",
    ],
)
def test_other_text_stays(text):
    assert with_keywords(text) == text


@pytest.mark.parametrize("command", ["sweep", "tune", "fit", "predict", "explain", "report"])
def test_every_flag_becomes_a_keyword_that_python_takes(command):
    taken = {item.name for item in dataclasses.fields(TuneSpec)} | {"plugin", "dry_run", "level"}
    taken |= inspect.signature(svrbench.report).parameters.keys()
    options = [
        each for each in main.commands[command].load().params if isinstance(each, click.Option)
    ]
    assert options
    for flag in (flag for option in options for flag in (*option.opts, *option.secondary_opts)):
        assert with_keywords(flag).partition("=")[0] in taken, "add it to svrbench/keywords.py"
