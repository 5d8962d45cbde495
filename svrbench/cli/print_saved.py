"""What a command prints after it has saved a model."""

import shlex

from svrbench.api.combined import classes_in
from svrbench.cli.terminal import say
from svrbench.registry import installed
from svrbench.secrets import HIDDEN
from svrbench.wording import counted, settings
from svrbench.workflows.fit import Saved

_MOST_WIDTHS = 8


def print_saved(path: str, saved: Saved) -> None:
    """Print what was saved, and the commands that use it."""
    model, case = saved.model, saved.case
    own = [case.column(c, name) for c in (case.model, case.kernel) if c for name in c.values]
    count = len(model.coefficients)
    kept = f"keeps {count:,} of them"
    if model.cells:
        kept = f"has {counted(count, 'support vector')} in {model.cells.tree.count:,} cells"
    say(
        f"\nSaved {case.name} {settings(case.params, own)} to {path}. It was fitted on "
        f"{counted(model.about['n_train'], 'row')}, and {kept}."
    )
    if case.options.widths == "learned":
        widths = model.widths_by_name
        narrowest = sorted(widths, key=widths.__getitem__)[:_MOST_WIDTHS]
        parts = (f"{name} {widths[name]:.2g}" for name in narrowest)
        say(f"Its {'narrowest ' * (len(widths) > _MOST_WIDTHS)}widths: {', '.join(parts)}.")
    if saved.warning:
        say(f"Warning: {saved.warning}")
    predict = ["svrbench", "predict", path, "NEW.csv", "--out", "FILE.csv"]
    if not all(map(installed().package_of, classes_in(type(model.plugin)))):
        predict += [word for file in installed().files for word in ("--plugin", str(file))]
    say(f"Use it:           {shlex.join(predict)}", wrap=False)
    if saved.logging_error:
        raise saved.logging_error
    assert saved.logged is not None
    say(f"In MLflow:        {saved.logged.uri} in {saved.logged.shown_store}", wrap=False)
    say(f"Serve it:         {(command := saved.logged.serve_command())}", wrap=False)
    if HIDDEN in command:
        say(f"Put your credentials in place of {HIDDEN}.")
