"""What `svrbench sweep` prints before and after its work."""

import shlex
from collections import Counter
from statistics import stdev

from svrbench.cli.terminal import print_table, say, short
from svrbench.results import Status
from svrbench.runner.cases import Case, varied
from svrbench.runner.execute import Outcome
from svrbench.runner.ranking import Board, Entry, rank
from svrbench.runner.sources import Source
from svrbench.runner.spec import Spec
from svrbench.tracking.location import DEFAULT_EXPERIMENT, without_password

_MOST_ENTRIES = 24
_MOST_NOTES = 8
_MOST_PLANNED = 500
_TITLES = {"r2": "R²", "mse": "MSE"}


def print_plan(spec: Spec, cases: list[Case], *, in_full: bool) -> None:
    """Say what was read and how much there is to do; with `in_full`, list each combination."""
    shown = varied(cases)
    for source in dict.fromkeys(case.source for case in cases):
        table = source.table
        size = f"{_count(len(table.y), 'row')}, {_count(len(table.features), 'feature')}"
        say(f"{_title(source, shown)}: {size}, target {table.target}")
        for note in table.notes:
            say(f"- {note}")
        if source.leak:
            say(f"Warning: {source.leak}")
    if in_full:
        header = [*cases[0].names, "parameters", "skipped"]
        rows = [
            [*c.names.values(), _settings(c.params, shown), c.skip] for c in cases[:_MOST_PLANNED]
        ]
        print_table(header, rows, wrapped={"dataset", "parameters", "skipped"})
        if len(cases) > _MOST_PLANNED:
            say(f"… and {len(cases) - _MOST_PLANNED:,} more")
    skipped = sum(bool(case.skip) for case in cases)
    say(
        f"{_count(len(cases), 'combination')} on {_count(spec.n_splits, 'split')}: "
        f"{_count((len(cases) - skipped) * spec.n_splits, 'fit')}"
        + (f" ({_count(skipped, 'combination')} skipped)" if skipped else "")
    )


def print_outcome(spec: Spec, outcome: Outcome) -> None:
    """The leaderboards, whatever went wrong, and what to run next."""
    boards = rank(outcome.results)
    shown = varied(list(outcome.results))
    for board in boards:
        say(f"\n{_title(board.source, shown)}")
        _print_board(board, shown)
    say()
    fits = [fit for fits in outcome.results.values() for fit in fits]
    counts = Counter(fit.status for fit in fits)
    tally = ", ".join(f"{counts[status]:,} {status}" for status in Status if counts[status])
    reused = (
        f" {outcome.reused:,} came from the journal (--force refits)." if outcome.reused else ""
    )
    say(f"Fits: {tally}.{reused}")
    _print_notes(outcome)
    answered = {c.source for c, fits in outcome.results.items() if all(f.figures for f in fits)}
    if answered - {board.source for board in boards}:
        say("R² is undefined on one test row or a constant target, so such fits are not ranked.")
    if boards:
        say("Each problem is shown once, with its fastest certified backend.")
    if boards and len({fit.hardware for fit in fits} - {""}) > 1:
        say("The fits ran on unlike machines, and times were compared only between like ones.")
    if boards and spec.warm_start:
        say("Times are those of warm starts, and cannot be compared with cold ones.")
    if boards and spec.n_splits == 1:
        say("This rests on one split, so small differences may be chance.")
    _print_next(spec, boards)


def _print_board(board: Board, shown: list[str]) -> None:
    score = board.score.name
    figures = ["tube", _TITLES.get(score, score), "±", "MSE", "SVs", "solve s"]
    header = ["#", "model", "kernel", "parameters", *figures[:-1], "backend", figures[-1]]
    in_title = board.source.choice.values if board.source.choice else {}
    own = [name for name in shown if name not in in_title]
    entries = board.entries[:_MOST_ENTRIES]
    rows = [[str(place), *_row(entry, score, own)] for place, entry in enumerate(entries, start=1)]
    print_table(header, rows, wrapped={"model", "parameters"}, right={"#", *figures})
    if len(board.entries) > len(entries):
        say(f"… and {len(board.entries) - len(entries):,} more")
    if any(entry.status is Status.INACCURATE for entry in entries):
        say("* No backend reached the tolerance. This is the nearest answer.")


def _row(entry: Entry, score: str, shown: list[str]) -> list[str]:
    def mean(name: str, form: str) -> str:
        value = entry.mean(name)
        return "" if value is None else format(value, form if abs(value) < 1e4 else ".3g")

    names, values = entry.case.names, entry.figures[score]
    inaccurate = entry.status is Status.INACCURATE
    return [
        names["model"],
        names["kernel"],
        _settings(entry.case.params, shown),
        mean("tube", ".3g"),
        mean(score, ".4f" if abs(values[0]) < 10 else ".1f"),
        f"{stdev(values):.2g}" if len(values) > 1 else "",
        mean("mse", ".4g"),
        "" if (count := entry.mean("n_support")) is None else f"{count:.0f}",
        names["backend"] + "*" * inaccurate,
        mean("solve_time", ".3f"),
    ]


def _print_notes(outcome: Outcome) -> None:
    """One line for each distinct message, the worst first."""
    notes: dict[tuple[Status, str], dict[Case, None]] = {}
    for case, fits in outcome.results.items():
        for fit in fits:
            if fit.message:
                notes.setdefault((fit.status, fit.message), {})[case] = None
    ordered = sorted(notes.items(), key=lambda note: -list(Status).index(note[0][0]))
    for (status, message), cases in ordered[:_MOST_NOTES]:
        others = f" and {len(cases) - 1:,} more" if len(cases) > 1 else ""
        say(f"- {next(iter(cases)).name}{others}, {status}: {message}")
    if len(ordered) > _MOST_NOTES:
        say(f"- {len(ordered) - _MOST_NOTES:,} more messages are in MLflow and in --out.")


def _print_next(spec: Spec, boards: list[Board]) -> None:
    ui = ["svrbench", "ui"]
    if spec.tracking_uri:
        ui += ["--tracking-uri", without_password(spec.tracking_uri)]
    if spec.experiment != DEFAULT_EXPERIMENT:
        ui += ["--experiment", spec.experiment]
    if spec.out:
        say(f"The table is in {spec.out}.")
    say(f"\nSee every run:    {shlex.join(ui)}", wrap=False)
    if boards and spec.n_splits == 1 and spec.test_data is None:
        say(f"Be surer:         add {'--folds 5' if spec.split_kind == 'time' else '--repeats 10'}")
    if boards and not spec.params and not spec.grids:
        best = boards[0].entries[0].case
        flags = f"--model {best.model.name}" + (
            f" --kernel {best.kernel.name}" if best.kernel else ""
        )
        if "C" in best.model.values:
            verb = "use" if spec.models or spec.kernels else "add"
            say(f"Refine the best:  {verb} {flags} --param C=0.1,1,10", wrap=False)


def _title(source: Source, shown: list[str]) -> str:
    settings = _settings(dict(source.choice.values), shown) if source.choice else ""
    return f"{source.table.name} {settings}".strip()


def _settings(params: dict[str, object], shown: list[str]) -> str:
    return " ".join(f"{name}={short(params[name])}" for name in shown if name in params)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
