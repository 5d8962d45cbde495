"""What a report needs beyond the runs' own metrics: their files, and their scores as functions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from svrbench.api.scores import SCORES, Score
from svrbench.evaluation.predictions import Predictions
from svrbench.evaluation.run import Run
from svrbench.planning.choices import choice_of
from svrbench.registry.loader import installed
from svrbench.tracking.stored_files import StoredFiles


@dataclass(frozen=True)
class Evidence:
    """The runs' `files` if there are any, and any score that was `chosen` for the report."""

    files: StoredFiles | None = None
    chosen: Score | None = None

    def predictions(self, runs: Sequence[Run]) -> Iterable[Sequence[Predictions | None]]:
        """For each run in turn, each split's test predictions."""
        return self.files.predictions(runs) if self.files else ()

    def widths(self, run: Run) -> pd.DataFrame | None:
        """The widths that a run learnt, if it did."""
        return self.files.widths(run) if self.files else None

    def score(self, runs: Sequence[Run]) -> Score | None:
        """The score that ranks these runs. The store has only its title, so a function of the
        user's own is known only if it was chosen, or belongs to an installed model.
        """
        title = runs[0].score.title
        return next((score for score in self._known(runs) if score.title == title), None)

    def _known(self, runs: Sequence[Run]) -> Iterable[Score]:
        yield from filter(None, [self.chosen, *SCORES])
        if level := re.fullmatch(r"pinball loss at (\d[\d.e-]*)", runs[0].score.title):
            yield Score.pinball(float(level[1]))
        for model in {run.model.name: run.model for run in runs}.values():
            if entry := installed().entry("model", model.name):
                # A searched parameter holds its range, which is no number.
                own = model.own_values.keys() & entry.plugin.parameters().keys()
                values = {name: model.own_values[name] for name in own}
                numbers = {k: v for k, v in values.items() if isinstance(v, int | float)}
                instance: Any = choice_of(entry.plugin, numbers).instance
                yield from [instance.score()] if instance else []
