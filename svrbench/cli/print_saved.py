"""What a command prints after it has saved a model."""

from collections.abc import Sequence
from itertools import zip_longest

from svrbench.api.combined import classes_in
from svrbench.cli.terminal import say
from svrbench.planning.combination import Combination
from svrbench.registry import installed
from svrbench.saved.model import KernelModel
from svrbench.secrets import HIDDEN
from svrbench.shell import command_line
from svrbench.wording import counted, settings
from svrbench.workflows.fit import Saved


def print_saved(path: str, saved: Saved, coverages: Sequence[str] = ()) -> None:
    """Print what was saved, with any sentence on each target's intervals, and how to use it."""
    for combination, fitted, coverage in zip_longest(saved.combinations, saved.fits, coverages):
        _print_fit(path, combination, fitted.model)
        if coverage:
            say(coverage)
        if fitted.warning:
            say(f"Warning: {fitted.warning}")
    plugins = []
    kernels = (cls for model in saved.model.models for cls in classes_in(type(model.plugin)))
    if not all(map(installed().package_of, kernels)):
        plugins = [word for file in installed().files for word in ("--plugin", str(file))]
    series = saved.model.models[0].preprocessor.series
    command, table = (
        ("forecast", "HISTORY.csv") if series and series.horizon else ("predict", "NEW.csv")
    )
    predict = ["svrbench", command, path, table, "--out", "FILE.csv", *plugins]
    say(f"Use it:           {command_line(predict)}", wrap=False)
    explain = ["svrbench", "explain", path, "TABLE.csv", *plugins]
    say(f"What matters:     {command_line(explain)}", wrap=False)
    if saved.logging_error:
        raise saved.logging_error
    assert saved.logged is not None
    say(f"In MLflow:        {saved.logged.uri} in {saved.logged.shown_store}", wrap=False)
    say(f"Serve it:         {(command := saved.logged.serve_command())}", wrap=False)
    if HIDDEN in command:
        say(f"Put your credentials in place of {HIDDEN}.")


def _print_fit(path: str, combination: Combination, model: KernelModel) -> None:
    own = [
        combination.column(c, name)
        for c in (combination.model, combination.kernel)
        if c
        for name in c.values
    ]
    count = len(model.coefficients)
    kept = f"keeps {count:,} of them"
    if model.cells:
        kept = f"has {counted(count, 'support vector')} in {model.cells.tree.count:,} cells"
    of = f"for {model.target} " * bool(combination.source.one_target_of)
    say(
        f"\nSaved {combination.name} {settings(combination.params, own)} {of}to {path}. "
        f"It was fitted on {counted(model.about['n_train'], 'row')}, and {kept}."
    )
