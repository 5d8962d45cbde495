"""`svrbench.report`, and the steps that it shares with the command."""

from collections.abc import Sequence
from functools import cached_property
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from svrbench.api.scores import score_of
from svrbench.errors import InputError, TrackingError
from svrbench.evaluation.chosen_score import chosen_score
from svrbench.evaluation.rescoring import rescored
from svrbench.evaluation.run import Run
from svrbench.files import check_destination, writing
from svrbench.messages import for_reader, warn
from svrbench.reporting.charts.style import render
from svrbench.reporting.formats import FORMATS
from svrbench.reporting.sections import document
from svrbench.tracking.experiment import Experiment
from svrbench.tracking.files import timing_rows, trace_rows
from svrbench.tracking.table import detail_table, results_table
from svrbench.writing import WRITERS, write_table


class Report:
    """What an experiment's runs show. A notebook displays it whole.

    Attributes
    ----------
    findings
        The conclusions, a sentence or two each.
    """

    def __init__(self, experiment: str, runs: Sequence[Run]) -> None:
        self._runs, self._document = runs, document(experiment, runs)
        self.findings = list(map(for_reader, self._document.findings))

    @cached_property
    def table(self) -> pd.DataFrame:
        """The results table, with one row for each run and split."""
        table = results_table(self._runs[::-1])
        return table.assign(message=table["message"].map(for_reader))

    @cached_property
    def traces(self) -> pd.DataFrame:
        """The `time` and `gap` at each point of each fit that was made with `trace`."""
        return detail_table(self._runs[::-1], trace_rows)

    @cached_property
    def timings(self) -> pd.DataFrame:
        """The `solve_time` at each `repeat` of each fit that was made with `timing_repeats`."""
        return detail_table(self._runs[::-1], timing_rows)

    @cached_property
    def html(self) -> str:
        """The page."""
        return FORMATS[".html"](self._document)

    def write(self, out: str | Path) -> None:
        """Write the report or the results table, in the format that the file's name gives."""
        check_destination(out, suffixes=[*FORMATS, *WRITERS])
        suffix = Path(out).suffix.lower()
        if suffix in WRITERS:
            write_table(self.table, out)
            return
        text = self.html if suffix == ".html" else FORMATS[suffix](self._document)
        with writing(out) as draft:
            draft.write_text(text, encoding="utf-8")

    def write_figures(self, folder: str | Path, figure_format: str = "svg") -> None:
        """Save each chart as "svg" or "pdf", numbered by its section and its place there."""
        _check_figures(folder, figure_format)
        for number, section in enumerate(self._document.sections, start=1):
            for place, chart in enumerate(section.charts, start=1):
                with writing(
                    Path(folder, f"{number}-{place}-{chart.name}.{figure_format}")
                ) as file:
                    file.write_bytes(render(chart, figure_format))

    def __repr__(self) -> str:
        return "\n".join(self.findings)

    def _repr_html_(self) -> str:
        """In a frame, so that its styles leave the notebook's alone."""
        return f'<iframe sandbox srcdoc="{escape(self.html)}" width="100%" height="800"></iframe>'


def report(
    out: str | Path | None = None,
    *,
    experiment: str | None = None,
    tracking_uri: str | None = None,
    figures: str | Path | None = None,
    figure_format: str = "svg",
    score: Any = None,
) -> Report:
    """Compare an experiment's runs, and log the report to MLflow.

    Parameters
    ----------
    out
        A file for the report (.html, .md, .tex) or the results table (.csv, .json, .parquet).
    experiment, tracking_uri
        By default, the experiment with the latest run, in the store that a sweep would use.
    figures, figure_format
        A folder for the charts, as "svg" or "pdf".
    score
        A name or a function, as in `sweep`. Every run is then ranked by it, from its predictions.
    """
    made, logging_error = publish(out, experiment, tracking_uri, figures, figure_format, score)
    if logging_error:
        warn(str(logging_error), stacklevel=2)
    return made


def publish(
    out: str | Path | None,
    experiment: str | None = None,
    tracking_uri: str | None = None,
    figures: str | Path | None = None,
    figure_format: str = "svg",
    score: Any = None,
) -> tuple[Report, TrackingError | None]:
    """Make the report and write its files. A store that is read-only costs only the logging."""
    if out is not None:
        check_destination(out, suffixes=[*FORMATS, *WRITERS])
    if figures is not None:
        _check_figures(figures, figure_format)
    chosen = None if score is None else score_of(score)
    source = Experiment(tracking_uri, experiment)
    if not (runs := list(source.runs())):
        raise InputError(f"The experiment {source.name!r} has no runs of svrbench. Sweep first.")
    if chosen:
        chosen = chosen_score(chosen, {name for run in runs for name in run.params})
        runs = [
            run
            if run.score.title == chosen.title
            else rescored(run, chosen, source.predictions(run))
            for run in runs
        ]
    made = Report(source.name, runs)
    if out is not None:
        made.write(out)
    if figures is not None:
        made.write_figures(figures, figure_format)
    with TemporaryDirectory() as folder:
        made.write(page := Path(folder, "report.html"))
        try:
            source.attach_report(page)
        except TrackingError as error:
            return made, TrackingError(f"The report was not logged. {error}")
    return made, None


def usual_file() -> str:
    """Where a report goes unless a file is named. It replaces only an earlier one."""
    path = Path("report.html")
    if path.is_file() and b'name="generator" content="svrbench"' not in path.read_bytes():
        raise InputError(f"{path} is there, and is not from svrbench. Name a file with --out.")
    return str(path)


def _check_figures(folder: str | Path, figure_format: str) -> None:
    if figure_format not in ("svg", "pdf"):
        raise InputError(f"The format of figures is svg or pdf, not {figure_format!r}.")
    try:
        Path(folder).expanduser().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
