"""`svrbench report`."""

from typing import Any

import click

from svrbench.cli.options import STORED, flag, options

_OUTPUT = [
    flag(
        "--score",
        "NAME",
        "Rank every run by this score: r2, rmse, mse, mae, mape, medae, medape or "
        "pinball:LEVEL. [default: the score that each run was made with]",
    ),
    flag(
        "--out",
        "FILE",
        "Write the report to this .html, .md or .tex file, or the results table to a .csv, "
        ".json or .parquet file. [default: report.html]",
    ),
    flag("--figures", "FOLDER", "Also save each chart as a file in this folder."),
    flag(
        "--figure-format",
        "svg|pdf",
        "The format of the charts that --figures saves. [default: svg]",
    ),
    flag("--tables", "FOLDER", "Also save each table as a LaTeX file in this folder."),
]
_FILTERS = [
    flag("--model", "NAMES", "Report only on the runs of these models.", multiple=True),
    flag("--kernel", "NAMES", "Report only on the runs with these kernels.", multiple=True),
    flag(
        "--data",
        "NAME",
        "Report only on this data set. Repeat the flag for several.",
        multiple=True,
    ),
    click.option(
        "--latest", is_flag=True, help="Report only on the runs of the latest sweep or tuning."
    ),
]


@click.command()
@options(_OUTPUT, _FILTERS, STORED)
def report(out: str | None, model: tuple[str, ...], kernel: tuple[str, ...], **flags: Any) -> None:
    """Write a report on which entry is best, and how sure that is.

    It reads the runs that sweep and tune have logged to MLflow, and fits nothing. An entry is a
    model and a kernel with their parameters.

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
