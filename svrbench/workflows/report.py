"""`svrbench.report`, and the steps that it shares with the command."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from svrbench.api.scores import score_of
from svrbench.errors import InputError, TrackingError
from svrbench.evaluation.chosen_score import chosen_score
from svrbench.evaluation.rescoring import rescored
from svrbench.evaluation.run import Run
from svrbench.files import writing
from svrbench.messages import for_reader, warn
from svrbench.reporting.accuracy import comparisons, current, level_with_best
from svrbench.reporting.charts.style import render
from svrbench.reporting.document import Document
from svrbench.reporting.evidence import Evidence
from svrbench.reporting.formats import latex
from svrbench.reporting.sections import document
from svrbench.reporting.selection import Selection
from svrbench.reporting.short_names import named_charts
from svrbench.tracking.experiment import Experiment
from svrbench.tracking.files import timing_rows, trace_rows
from svrbench.tracking.table import detail_table, results_table
from svrbench.workflows.publication import Publication, check_publication


class Report(Publication):
    """What an experiment's runs show. A notebook displays it whole.

    Attributes
    ----------
    findings
        The conclusions, a sentence or two each.
    """

    def __init__(
        self, experiment: str, runs: Sequence[Run], evidence: Evidence | None = None, only: str = ""
    ) -> None:
        self._experiment, self._runs, self._only = experiment, runs, only
        self._comparisons = comparisons(current(runs), evidence)
        self.findings = list(map(for_reader, self._document.findings))

    @cached_property
    def _document(self) -> Document:
        return document(self._experiment, self._runs, self._comparisons, self._only)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The results table, with one row for each run and split.

        Its column `level_with_best` is the verdict, which is missing where a run has none.
        """
        runs, marks = self._runs[::-1], level_with_best(self._comparisons)
        table = results_table(runs)
        level = pd.array([marks.get(run) for run in runs for _ in run.results], dtype="boolean")
        return table.assign(message=table["message"].map(for_reader), level_with_best=level)

    @cached_property
    def traces(self) -> pd.DataFrame:
        """The `time` and `gap` at each point of each fit that was made with `trace`."""
        return detail_table(self._runs[::-1], trace_rows)

    @cached_property
    def timings(self) -> pd.DataFrame:
        """The `solve_time` at each `repeat` of each fit that was made with `timing_repeats`."""
        return detail_table(self._runs[::-1], timing_rows)

    def write_figures(self, folder: str | Path, figure_format: str = "svg") -> None:
        """Save each chart as "svg" or "pdf", under a name such as "diabetes-leaderboard.pdf"."""
        _check_figures(folder, figure_format)
        for name, chart in named_charts(self._document).items():
            with writing(Path(folder, f"{name}.{figure_format}")) as file:
                file.write_bytes(render(chart, figure_format))

    def write_tables(self, folder: str | Path) -> None:
        """Save each table in LaTeX, under a name such as "diabetes-table.tex"."""
        _make_folder(folder)
        for name, text in latex.floats(self._document).items():
            with writing(Path(folder, f"{name}.tex")) as file:
                file.write_text(text, encoding="utf-8")


def report(
    out: str | Path | None = None,
    *,
    experiment: str | None = None,
    tracking_uri: str | None = None,
    figures: str | Path | None = None,
    figure_format: str = "svg",
    tables: str | Path | None = None,
    score: Any = None,
    models: Sequence[str] | str | None = None,
    kernels: Sequence[str] | str | None = None,
    data: Sequence[str | Path] | str | Path | None = None,
    latest: bool = False,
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
    tables
        A folder for the tables, each as a LaTeX file of its own.
    score
        A name or a function, as in `sweep`. Every run is then ranked by it, from its predictions.
    models, kernels, data
        Report only on the runs with these names.
    latest
        Report only on the runs of the latest sweep or tuning, with any that it reused.
    """
    filters = {"models": models, "kernels": kernels, "data": data, "latest": latest}
    made, problems = publish(
        out, experiment, tracking_uri, figures, figure_format, tables, score, **filters
    )
    for problem in problems:
        warn(problem, stacklevel=2)
    return made


def publish(
    out: str | Path | None,
    experiment: str | None = None,
    tracking_uri: str | None = None,
    figures: str | Path | None = None,
    figure_format: str = "svg",
    tables: str | Path | None = None,
    score: Any = None,
    **filters: Any,
) -> tuple[Report, list[str]]:
    """Make the report and write its files. Return it with any warnings.

    A store that is read-only costs only the logging, and unreadable artifacts only the verdict.
    """
    if out is not None:
        check_publication(out)
    if figures is not None:
        _check_figures(figures, figure_format)
    if tables is not None:
        _make_folder(tables)
    chosen = None if score is None else score_of(score)
    selection = Selection.given(**filters)
    source = Experiment(tracking_uri, experiment)
    if not (runs := list(source.runs())):
        raise InputError(f"The experiment {source.name!r} has no runs of svrbench. Sweep first.")
    runs = selection.of(source.of_latest_command(runs) if selection.latest else runs)
    if chosen:
        chosen = chosen_score(chosen, {name for run in runs for name in run.params})
        others = [run for run in runs if run.score.title != chosen.title]
        pairs = zip(others, source.files.predictions(others), strict=True)
        changed = {run: rescored(run, chosen, predictions) for run, predictions in pairs}
        runs = [changed.get(run, run) for run in runs]
    made = Report(source.name, runs, Evidence(source.files, chosen), str(selection))
    if out is not None:
        made.write(out)
    if figures is not None:
        made.write_figures(figures, figure_format)
    if tables is not None:
        made.write_tables(tables)
    unread = source.files.error
    problems = [f"Some runs' files could not be read. {unread}"] if unread else []
    with TemporaryDirectory() as folder:
        made.write(page := Path(folder, "report.html"))
        try:
            source.attach_report(page)
        except TrackingError as error:
            problems.append(f"The report was not logged. {error}")
    return made, problems


def usual_file() -> str:
    """Where a report goes unless a file is named. It replaces only an earlier one."""
    path = Path("report.html")
    if path.is_file() and b'name="generator" content="svrbench"' not in path.read_bytes():
        raise InputError(f"{path} is there, and is not from svrbench. Name a file with --out.")
    return str(path)


def _check_figures(folder: str | Path, figure_format: str) -> None:
    if figure_format not in ("svg", "pdf"):
        raise InputError(f"The format of figures is svg or pdf, not {figure_format!r}.")
    _make_folder(folder)


def _make_folder(folder: str | Path) -> None:
    try:
        Path(folder).expanduser().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
