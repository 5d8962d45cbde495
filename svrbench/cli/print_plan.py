"""What a command prints before its work: what it read, and what it will do."""

from collections.abc import Mapping, Sequence

from svrbench.cli.terminal import print_faults, print_table, say
from svrbench.errors import listed
from svrbench.planning.combination import Combination, varied
from svrbench.planning.options import Spec, TuneSpec
from svrbench.planning.sources import Source
from svrbench.wording import counted, settings
from svrbench.workflows.estimates import sweep_estimate
from svrbench.workflows.table_notes import sources_by_table, table_notes

_MOST_PLANNED = 500


def print_data(combinations: Sequence[Combination]) -> None:
    """Each table's size, and what was decided in reading it."""
    print_faults()
    shown = varied(combinations)
    for sources in sources_by_table(combinations):
        tables = [source.table for source in sources]
        rows = _most({len(table.y) - table.test_rows for table in tables}, "row")
        features = _most({len(table.features) for table in tables}, "feature column")
        targets = f"target{'s' * (len(tables) > 1)} {listed(table.target for table in tables)}"
        say(
            f"{sources[0].one_target_of or title(sources[0], shown)}: {rows}, {features}, {targets}"
        )
        for note in table_notes(sources):
            say(f"- {note}")
        for leak in filter(None, (source.leak for source in sources)):
            say(f"Warning: {leak}")
    unscaled = (
        combination.names["kernel"]
        for combination in combinations
        if "unscaled_features" in combination.kernel_facts
    )
    if names := dict.fromkeys(unscaled):
        say(f"The features are left unscaled for {', '.join(names)}.")


def print_plan(spec: Spec, combinations: list[Combination], *, in_full: bool) -> None:
    """How much a sweep has to do; with `in_full`, each combination."""
    print_data(combinations)
    if in_full:
        header, shown = [*combinations[0].names, "parameters", "skipped"], varied(combinations)
        rows = [
            [
                *combination.names.values(),
                settings(
                    {**combination.params, "tol": combination.backend and combination.tol}, shown
                ),
                combination.skip,
            ]
            for combination in combinations[:_MOST_PLANNED]
        ]
        print_table(header, rows, wrapped={"dataset", "parameters", "skipped"})
        if len(combinations) > _MOST_PLANNED:
            say(f"… and {len(combinations) - _MOST_PLANNED:,} more")
    skipped = sum(bool(combination.skip) for combination in combinations)
    say(
        f"{counted(len(combinations), 'combination')} on {_splits(combinations)}: "
        f"{counted(sum(own.n_fits for own in combinations if not own.skip), 'fit')}"
        + f", counting {spec.timing_repeats} timings of each" * (spec.timing_repeats > 1)
        + (f" ({counted(skipped, 'combination')} skipped)" if skipped else "")
    )
    print_estimate(sweep_estimate(spec, combinations))


def print_estimate(estimate: str) -> None:
    """How long the work will take, if it is long."""
    if estimate:
        say(estimate)


def print_searches(spec: TuneSpec, combinations: list[Combination]) -> None:
    """The ranges that a tuning will search, and how much it has to do."""
    from svrbench.planning.space import axes
    from svrbench.workflows.tune import inner_folds, most_fits, tuning_estimate

    print_data(combinations)
    most = counted(most_fits(spec, combinations), "fit")
    fits = f"{inner_folds(spec, combinations[0])} folds: up to {most}"
    if spec.is_race:
        names = dict.fromkeys(
            combination.name.rpartition("-")[0].removesuffix("-none")
            for combination in combinations
        )
        say(f"Candidates: {', '.join(names)}. The most promising get the most trials.")
        say(f"{counted(len(combinations), 'combination')} on {_splits(combinations)}, with {fits}")
        print_estimate(tuning_estimate(spec, combinations))
        return
    searched: dict[str, Mapping[str, object]] = {
        choice.name: axes(choice)
        for combination in combinations
        for choice in (combination.model, combination.kernel)
        if choice and choice.values
    }
    for name, ranges in searched.items():
        say(f"{name}: {settings(ranges, ranges) or 'nothing to search; --param gives a range'}")
    say(
        f"{counted(len(combinations), 'combination')} on {_splits(combinations)}, each with "
        f"{counted(spec.trials, 'trial')} of {fits}"
    )
    print_estimate(tuning_estimate(spec, combinations))


def title(source: Source, shown: Sequence[str]) -> str:
    """A table's name, with the `shown` parameters that made it."""
    own = settings(source.choice.values, shown) if source.choice else ""
    return f"{source.table.name} {own}".strip()


def _splits(combinations: Sequence[Combination]) -> str:
    return _most({combination.n_splits for combination in combinations}, "split")


def _most(counts: set[int], noun: str) -> str:
    return "up to " * (len(counts) > 1) + counted(max(counts), noun)
