"""`svrbench report`."""

from typing import Any

import click

from svrbench.cli.options import STORED, flag, options

_OUTPUT = [
    flag("--score", "NAME", "Rank every run by this score, as in a sweep. [each run's own]"),
    flag(
        "--out",
        "FILE",
        "The report: .html, .md or .tex. Or the results table: .csv, .json or .parquet. "
        "[report.html]",
    ),
    flag("--figures", "FOLDER", "Also save each chart there."),
    flag("--figure-format", "svg|pdf", "The format of the files that --figures saves. [svg]"),
    flag("--tables", "FOLDER", "Also save each table there, as a LaTeX file of its own."),
]
_FILTERS = [
    flag("--model", "NAMES", "Only these models.", multiple=True),
    flag("--kernel", "NAMES", "Only these kernels.", multiple=True),
    flag("--data", "NAME", "Only this data set. Repeat it for several.", multiple=True),
    click.option("--latest", is_flag=True, help="Only the runs of the latest sweep or tuning."),
]


@click.command()
@options(_OUTPUT, _FILTERS, STORED)
def report(out: str | None, model: tuple[str, ...], kernel: tuple[str, ...], **flags: Any) -> None:
    """Say which combination wins, and how sure that is.

    It reads an experiment's runs from MLflow, and fits nothing.

    \b
    Examples:
      svrbench report
      svrbench report --latest --model l1,l2 --out table.md
      svrbench report --tables paper --figures paper --figure-format pdf
    """
    from svrbench.cli.terminal import say
    from svrbench.workflows.report import publish, usual_file

    out = out or usual_file()
    flags |= {"models": ",".join(model) or None, "kernels": ",".join(kernel) or None}
    made, problems = publish(out, **{k: v for k, v in flags.items() if v is not None})
    for finding in made.findings:
        say(f"- {finding}")
    folders = [
        f", and the {kind} to {flags[kind]}" for kind in ("tables", "figures") if flags[kind]
    ]
    say(f"\nWrote {out}{''.join(folders)}.")
    for problem in problems:
        say(f"Warning: {problem}", error=True)
