"""What a command prints after its work: the results, what went wrong, and what to run next."""

import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import stdev

from svrbench.cli.print_plan import title
from svrbench.cli.terminal import print_table, say
from svrbench.evaluation.results import Status
from svrbench.planning.cases import Case, varied
from svrbench.planning.spec import Spec, TuneSpec
from svrbench.secrets import HIDDEN, shown_address
from svrbench.tracking.location import DEFAULT_EXPERIMENT
from svrbench.wording import counted, more_splits, settings
from svrbench.workflows.ranking import Board, Entry
from svrbench.workflows.run_logger import SweepResult

_MOST_ENTRIES = 24
_MOST_NOTES = 8


@contextmanager
def resumable() -> Iterator[None]:
    """On Ctrl-C, say that nothing is lost."""
    try:
        yield
    except KeyboardInterrupt:
        say("Stopped. The finished fits are kept: the same command carries on.", error=True)
        raise


def print_outcome(spec: Spec, outcome: SweepResult) -> None:
    """The leaderboards, and whatever went wrong."""
    boards, is_tuning = outcome.boards, isinstance(spec, TuneSpec)
    shown = varied(list(outcome.results))
    for board in boards:
        say(f"\n{title(board.source, shown)}")
        _print_board(board, shown, is_tuning)
    say()
    fits = [fit for fits in outcome.results.values() for fit in fits]
    counts = Counter(fit.status for fit in fits)
    tally = ", ".join(f"{counts[status]:,} {status}" for status in Status if counts[status])
    reused = f" {counted(outcome.reused, 'fit')} came from the journal (--force refits)."
    say(f"{'Searches' if is_tuning else 'Fits'}: {tally}.{reused if outcome.reused else ''}")
    _print_notes(outcome)
    answered = {c.source for c, fits in outcome.results.items() if all(f.metrics for f in fits)}
    if answered - {board.source for board in boards}:
        say("R² is undefined on one test row or a constant target, so such fits are not ranked.")
    if not boards:
        return
    if is_tuning:
        say("Ranked by the inner score. The test score is from rows that no search saw.")
        if spec.n_splits > 1:
            say("Each split had its own search. The parameters shown are the first split's.")
    else:
        say("Each problem is shown once, with its fastest certified backend.")
        if len({fit.hardware for fit in fits} - {""}) > 1:
            say("The fits ran on unlike machines, and times were compared only between like ones.")
        if spec.warm_start:
            say("Times are those of warm starts, and cannot be compared with cold ones.")
    if spec.n_splits == 1:
        say("This rests on one split, so small differences may be chance.")


def print_next(spec: Spec, outcome: SweepResult) -> None:
    """The commands that are worth running now."""
    from svrbench.workflows.winner import can_save, winner_of

    address = spec.tracking_uri and shown_address(spec.tracking_uri)
    store = ["--tracking-uri", address] if address else []
    store += ["--experiment", spec.experiment] if spec.experiment != DEFAULT_EXPERIMENT else []
    if spec.out:
        say(f"The table is in {spec.out}.")
    say()
    if outcome.logging_error:  # the store has nothing to show
        return
    if address != spec.tracking_uri:
        say(f"In these commands, put your credentials in place of {HIDDEN}.")
    say(f"See every run:    {shlex.join(['svrbench', 'ui', *store])}", wrap=False)
    if not outcome.boards:
        return
    say(f"Compare them:     {shlex.join(['svrbench', 'report', *store])}", wrap=False)
    if spec.n_splits == 1 and spec.test_data is None:
        say(f"Be surer:         add {more_splits(spec.split_kind)}")
    cases = list(outcome.results)
    if not isinstance(spec, TuneSpec):
        # `tune` brings its own models, so only the data can stand in its way.
        if len({case.source for case in cases}) == 1 and any(can_save([case]) for case in cases):
            say("Tune and keep:    svrbench tune --save MODEL, with the same data flags")
    elif not spec.save and can_save(cases) and winner_of(spec, outcome):
        say("Keep the winner:  add --save MODEL, which reuses these fits")


def end(outcome: SweepResult) -> None:
    """Leave with the status that the outcome deserves."""
    if outcome.logging_error:
        raise outcome.logging_error
    if any(fit.status is Status.FAILED for fits in outcome.results.values() for fit in fits):
        raise SystemExit(1)


def _print_board(board: Board, shown: list[str], is_tuning: bool) -> None:
    score = board.score
    name = score.title if len(score.title) < 8 else score.name
    if name != score.title:
        say(f"Ranked by {score.title}.")
    in_title = board.source.choice.values if board.source.choice else {}
    own = [column for column in shown if column not in in_title]
    entries = board.entries[:_MOST_ENTRIES]
    rows = [
        {"#": str(place), **_row(entry, score.name, own)} for place, entry in enumerate(entries, 1)
    ]
    columns = ["tube", "score", "SD", "MSE", "SVs", "backend", "solve s"]
    columns = ["inner", "score", "SD", "SVs"] if is_tuning else columns
    keys = ["#", "model", "kernel", "parameters", *columns]
    header = [f"{'test ' * is_tuning}{name}" if key == "score" else key for key in keys]
    right = set(header) - {"model", "kernel", "parameters", "backend"}
    cells = [[row[key] for key in keys] for row in rows]
    print_table(header, cells, wrapped={"model", "parameters"}, right=right)
    if len(board.entries) > len(entries):
        say(f"… and {len(board.entries) - len(entries):,} more")
    if any(entry.status is Status.INACCURATE for entry in entries):
        say("* No backend reached the tolerance. This is the nearest answer.")


def _row(entry: Entry, score: str, shown: list[str]) -> dict[str, str]:
    def mean(name: str, form: str) -> str:
        value = entry.mean(name)
        return "" if value is None else format(value, form if abs(value) < 1e4 else ".3g")

    names, values = entry.case.names, entry.metrics[score]
    digits = ".4f" if abs(values[0]) < 10 else ".1f"
    return {
        "model": names["model"] + "*" * (entry.status is Status.INACCURATE),
        "kernel": names["kernel"],
        "parameters": settings({**entry.case.params, **entry.results[0].chosen}, shown),
        "tube": mean("tube", ".3g"),
        "inner": mean("inner_score", digits),
        "score": mean(score, digits),
        "SD": f"{stdev(values):.2g}" if len(values) > 1 else "",
        "MSE": mean("mse", ".4g"),
        "SVs": "" if (count := entry.mean("n_support")) is None else f"{count:.0f}",
        "backend": names["backend"],
        "solve s": mean("solve_time", ".3f"),
    }


def _print_notes(outcome: SweepResult) -> None:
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
