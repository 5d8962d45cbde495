"""What a command prints after it has saved a model."""

import shlex

from svrbench.cli.terminal import say
from svrbench.runner.fit import Saved
from svrbench.wording import counted, settings


def print_saved(path: str, saved: Saved) -> None:
    """What was saved, and how to use it."""
    model, case = saved.model, saved.case
    own = [case.column(c, name) for c in (case.model, case.kernel) if c for name in c.values]
    say(
        f"\nSaved {case.name} {settings(case.params, own)} to {path}. It was fitted on "
        f"{counted(model.about['n_train'], 'row')}, and keeps {len(model.rows):,} of them."
    )
    say(
        f"Use it:           svrbench predict {shlex.quote(path)} NEW.csv --out FILE.csv", wrap=False
    )
    if saved.logging_error:
        raise saved.logging_error
    say(f"In MLflow:        {saved.uri}", wrap=False)
