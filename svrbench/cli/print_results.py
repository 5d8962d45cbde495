"""What a command prints after its work: the results, what went wrong, and what to run next."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import stdev

from svrbench.cli.print_plan import title
from svrbench.cli.terminal import print_table, say
from svrbench.evaluation.ranking import winning_search
from svrbench.evaluation.results import Status
from svrbench.evaluation.run import Run
from svrbench.planning.combination import varied
from svrbench.planning.options import DEFAULT_EXPERIMENT, Spec, TuneSpec
from svrbench.secrets import HIDDEN, shown_address
from svrbench.shell import command_line
from svrbench.wording import amount, counted, more_splits, settings
from svrbench.workflows.baselines import against_baselines
from svrbench.workflows.run_logger import SweepResult

_MOST_ENTRIES = 24
_MOST_NOTES = 8
_ONLY_IN_REPORTS = ("Success", "Median gap", "Worst gap")


@contextmanager
def resumable() -> Iterator[None]:
    """On Ctrl-C, say that nothing is lost."""
    try:
        yield
    except KeyboardInterrupt:
        say("Stopped. The finished fits are kept: run the same command to go on.", error=True)
        raise


def print_outcome(spec: Spec, outcome: SweepResult) -> None:
    """The leaderboards, and whatever went wrong."""
    boards, is_tuning = outcome.leaderboards, isinstance(spec, TuneSpec)
    shown = varied(list(outcome.runs))
    for source, runs in boards:
        say(f"\n{title(source, shown)}")
        _print_board(runs, shown, is_tuning)
    if not is_tuning and (len(spec.tol) > 1 or spec.timing_repeats > 1):
        _print_backends(outcome)
    say()
    fits = [fit for run in outcome.runs.values() for fit in run.results]
    counts = Counter(fit.status for fit in fits)
    tally = ", ".join(f"{counts[status]:,} {status}" for status in Status if counts[status])
    reused = f" {counted(outcome.reused, 'fit')} came from the journal (--force fits again)."
    say(f"{'Searches' if is_tuning else 'Fits'}: {tally}.{reused if outcome.reused else ''}")
    _print_notes(outcome)
    if any(run.status.has_answer and not run.is_scored for run in outcome.runs.values()):
        say("R² is undefined on one test row or a constant target, so such fits are not ranked.")
    if not boards:
        return
    if any(runs[0].splitter.folds for _, runs in boards):
        say("Each score is computed from the predictions of all folds together.")
    if is_tuning:
        say("Ranked by the inner score, which is from cross-validation on the training rows.")
        say("The test score is from rows that no search saw.")
        if not _has_one_split(outcome):
            say("Each split had its own search. The parameters shown are those that --save takes.")
    else:
        at = f"tol={spec.tol[0]:g}" if len(spec.tol) == 1 else "the tol shown"
        say(f"Each entry is shown with its fastest backend that was certified at {at}.")
        if len({fit.hardware for fit in fits} - {""}) > 1:
            say("The fits ran on different hardware. Only times on the same kind were compared.")
        if spec.warm_start:
            say("These times are with --warm-start, so do not compare them with times without it.")
    if is_tuning:
        for sentence in against_baselines(outcome):
            say(sentence)
    if _has_one_split(outcome):
        say("This rests on one split, so small differences may be chance.")


def print_next(spec: Spec, outcome: SweepResult) -> None:
    """The commands that are worth running now."""
    from svrbench.workflows.fit import is_one_table
    from svrbench.workflows.winner import can_save, winners_of

    address = spec.tracking_uri and shown_address(spec.tracking_uri)
    store = ["--tracking-uri", address] if address else []
    store += ["--experiment", spec.experiment] if spec.experiment != DEFAULT_EXPERIMENT else []
    if spec.out:
        say(f"The results table is in {spec.out}.")
    if spec.predictions:
        say(f"The predictions are in {spec.predictions}.")
    say()
    if outcome.logging_error:  # the store has nothing to show
        return
    if address != spec.tracking_uri:
        say(f"In these commands, put your credentials in place of {HIDDEN}.")
    say(f"See every run:    {command_line(['svrbench', 'ui', *store])}", wrap=False)
    if not outcome.leaderboards:
        return
    say(f"Compare them:     {command_line(['svrbench', 'report', *store])}", wrap=False)
    if _has_one_split(outcome) and spec.test_data is None and spec.cv is None:
        say(f"Use more splits:  add {more_splits(next(iter(outcome.runs)).splitter.kind)}")
    combinations = list(outcome.runs)
    if not isinstance(spec, TuneSpec):
        # `tune` brings its own models, so only the data can stand in its way.
        if is_one_table(combinations) and any(
            can_save([combination]) for combination in combinations
        ):
            say("Tune and save:    svrbench tune --save FILE.svr, with the same data flags")
    elif not spec.save and can_save(combinations) and winners_of(outcome):
        say("Save the winner:  add --save FILE.svr, which reuses these fits")


def end(outcome: SweepResult) -> None:
    """Leave with the status that the outcome deserves."""
    if outcome.logging_error:
        raise outcome.logging_error
    if any(run.status is Status.FAILED for run in outcome.runs.values()):
        raise SystemExit(1)


def _has_one_split(outcome: SweepResult) -> bool:
    return all(combination.n_splits == 1 for combination in outcome.runs)


def _print_board(runs: list[Run], shown: list[str], is_tuning: bool) -> None:
    score = runs[0].score
    name = score.title if len(score.title) < 8 else score.name
    if name != score.title:
        say(f"Ranked by {score.title}.")
    own = [column for column in shown if column not in runs[0].dataset.values]
    entries = runs[:_MOST_ENTRIES]
    rows = [{"#": str(place), **_row(run, own)} for place, run in enumerate(entries, 1)]
    columns = ["tube", "score", "SD", *["RMSE"] * (name != "RMSE"), "SVs", "backend", "solve s"]
    columns = ["inner", "score", "SD", "SVs"] if is_tuning else columns
    keys = ["#", "model", "kernel", "parameters", *columns]
    header = [f"{'test ' * is_tuning}{name}" if key == "score" else key for key in keys]
    right = set(header) - {"model", "kernel", "parameters", "backend"}
    cells = [[row[key] for key in keys] for row in rows]
    print_table(header, cells, wrapped={"model", "parameters"}, right=right)
    if len(runs) > len(entries):
        say(f"… and {len(runs) - len(entries):,} more")
    if any(run.status is Status.INACCURATE for run in entries):
        say("* No backend reached the tolerance, so the answer with the smallest gap is shown.")


def _print_backends(outcome: SweepResult) -> None:
    """The report's ranking of the backends at each tolerance."""
    from svrbench.reporting.solver_table import backend_table
    from svrbench.reporting.solvers import backend_comparisons

    comparisons = backend_comparisons(list(outcome.runs.values()))
    for comparison in sorted(comparisons, key=lambda comparison: comparison.tol):
        table = backend_table(comparison)
        say(f"\nBackends on {comparison.conditions}")
        kept = [i for i, name in enumerate(table.header) if name not in _ONLY_IN_REPORTS]
        header, *rows = ([row[i] for i in kept] for row in (table.header, *table.rows))
        print_table(header, rows, wrapped=header[:1], right=header[1:])
        if any(
            comparison.certified(backend) < comparison.times.shape[1]
            for backend in comparison.shared
        ):
            say("An answer that is not certified counts as the time limit.")


def _row(run: Run, shown: list[str]) -> dict[str, str]:
    def mean(name: str, form: str) -> str:
        value = run.mean(name)
        if value is None:
            return ""
        return format(value, form) if abs(value) < 1e3 else amount(value)

    values = run.metrics.get(run.score.name, [])
    digits = ".4f" if run.score.name == "r2" else "#.4g"
    chosen = (winning_search(run) or run.results[0]).chosen
    tol = run.tol if run.is_tol_swept else None
    return {
        "model": run.model.name + "*" * (run.status is Status.INACCURATE),
        "kernel": run.kernel.name,
        "parameters": settings({**run.params, **chosen, "tol": tol}, shown),
        "tube": mean("tube", ".3g"),
        "inner": mean("inner_score", digits),
        "score": mean(run.score.name, digits),
        "SD": f"{stdev(values):.2g}" if len(values) > 1 and math.isfinite(sum(values)) else "",
        "RMSE": mean("rmse", ".4g"),
        "SVs": "" if (count := run.mean("n_support")) is None else f"{count:.0f}",
        "backend": run.backend.name,
        "solve s": mean("solve_time", ".3f"),
    }


def _print_notes(outcome: SweepResult) -> None:
    """One line for each distinct message, the worst first."""
    notes: dict[tuple[Status, str], dict[Run, None]] = {}
    for run in outcome.runs.values():
        for fit in run.results:
            if fit.message:
                notes.setdefault((fit.status, fit.message), {})[run] = None
    ordered = sorted(notes.items(), key=lambda note: -list(Status).index(note[0][0]))
    for (status, message), runs in ordered[:_MOST_NOTES]:
        others = f" and {len(runs) - 1:,} more" if len(runs) > 1 else ""
        say(f"- {next(iter(runs)).name}{others}, {status}: {message}")
    if len(ordered) > _MOST_NOTES:
        say(f"- {len(ordered) - _MOST_NOTES:,} more messages are in MLflow and in --out.")
