"""What a command prints before its work: what it read, and what it will do."""

from collections.abc import Mapping, Sequence

from svrbench.cli.terminal import print_faults, print_table, say
from svrbench.planning.cases import Case, varied
from svrbench.planning.options import Spec, TuneSpec
from svrbench.planning.sources import Source
from svrbench.wording import counted, settings
from svrbench.workflows.estimates import sweep_estimate

_MOST_PLANNED = 500


def print_data(cases: Sequence[Case]) -> None:
    """Each table's size, and what was decided in reading it."""
    print_faults()
    shown = varied(cases)
    for source in dict.fromkeys(case.source for case in cases):
        table = source.table
        rows = counted(len(table.y) - table.test_rows, "row")
        size = f"{rows}, {counted(len(table.features), 'feature')}"
        say(f"{title(source, shown)}: {size}, target {table.target}")
        for note in table.notes:
            say(f"- {note}")
        if source.leak:
            say(f"Warning: {source.leak}")
    unscaled = (case.names["kernel"] for case in cases if "unscaled_features" in case.kernel_facts)
    if names := dict.fromkeys(unscaled):
        say(f"The features are left unscaled for {', '.join(names)}.")


def print_plan(spec: Spec, cases: list[Case], *, in_full: bool) -> None:
    """How much a sweep has to do; with `in_full`, each combination."""
    print_data(cases)
    if in_full:
        header, shown = [*cases[0].names, "parameters", "skipped"], varied(cases)
        rows = [
            [
                *case.names.values(),
                settings({**case.params, "tol": case.backend and case.tol}, shown),
                case.skip,
            ]
            for case in cases[:_MOST_PLANNED]
        ]
        print_table(header, rows, wrapped={"dataset", "parameters", "skipped"})
        if len(cases) > _MOST_PLANNED:
            say(f"… and {len(cases) - _MOST_PLANNED:,} more")
    skipped = sum(bool(case.skip) for case in cases)
    say(
        f"{counted(len(cases), 'combination')} on {_splits(cases)}: "
        f"{counted(sum(case.n_fits for case in cases if not case.skip), 'fit')}"
        + f", counting {spec.timing_repeats} timings of each" * (spec.timing_repeats > 1)
        + (f" ({counted(skipped, 'combination')} skipped)" if skipped else "")
    )
    print_estimate(sweep_estimate(spec, cases))


def print_estimate(estimate: str) -> None:
    """How long the work will take, if it is long."""
    if estimate:
        say(estimate)


def print_searches(spec: TuneSpec, cases: list[Case]) -> None:
    """The ranges that a tuning will search, and how much it has to do."""
    from svrbench.planning.space import axes
    from svrbench.workflows.tune import inner_folds, most_fits, tuning_estimate

    print_data(cases)
    fits = f"{inner_folds(spec, cases[0])} folds: up to {counted(most_fits(spec, cases), 'fit')}"
    if spec.is_race:
        names = dict.fromkeys(case.name.rpartition("-")[0].removesuffix("-none") for case in cases)
        say(f"Candidates: {', '.join(names)}. The most promising get the most trials.")
        say(f"{counted(len(cases), 'combination')} on {_splits(cases)}, with {fits}")
        print_estimate(tuning_estimate(spec, cases))
        return
    searched: dict[str, Mapping[str, object]] = {
        choice.name: axes(choice)
        for case in cases
        for choice in (case.model, case.kernel)
        if choice and choice.values
    }
    for name, ranges in searched.items():
        say(f"{name}: {settings(ranges, ranges) or 'nothing to search; --param gives a range'}")
    say(
        f"{counted(len(cases), 'combination')} on {_splits(cases)}, each with "
        f"{counted(spec.trials, 'trial')} of {fits}"
    )
    print_estimate(tuning_estimate(spec, cases))


def title(source: Source, shown: Sequence[str]) -> str:
    """A table's name, with the `shown` parameters that made it."""
    own = settings(source.choice.values, shown) if source.choice else ""
    return f"{source.table.name} {own}".strip()


def _splits(cases: Sequence[Case]) -> str:
    counts = {case.n_splits for case in cases}
    return "up to " * (len(counts) > 1) + counted(max(counts), "split")
