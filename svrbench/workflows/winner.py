"""Choose among all searches on their inner scores, and save the one that wins."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from svrbench.errors import InputError, listed
from svrbench.planning.cases import Case
from svrbench.planning.space import settled
from svrbench.planning.spec import TuneSpec
from svrbench.tuning.trials import CvScore, pick
from svrbench.workflows.fit import Saved, check_savable, fit_and_save
from svrbench.workflows.ranking import Entry
from svrbench.workflows.run_logger import SweepResult


def _merit(entry: Entry) -> CvScore | None:
    """That of a case's winners on some of its splits."""
    if not entry.status.is_sound:
        return None
    score, error = (fmean(entry.metrics[name]) for name in ("inner_score", "inner_se"))
    n_support = fmean(entry.metrics.get("n_support", [math.inf]))
    return CvScore(entry.case.model.instance.score().sign * score, error, n_support)


def check_saving(cases: Sequence[Case]) -> None:
    """Refuse, before the search, one that has no single winner or whose winner cannot be saved."""
    if len({case.source for case in cases}) > 1:
        raise InputError("--save writes one model. Give it one table.")
    runnable = [case for case in cases if not case.skip]
    titles = {case.model.instance.score().title for case in runnable}
    if len(titles) > 1:
        raise InputError(
            f"--save cannot choose between models that are scored by {listed(sorted(titles))}. "
            "Tune them apart."
        )
    for case in runnable:
        check_savable(case)


def can_save(cases: Sequence[Case]) -> bool:
    """Whether `tune --save` would accept these cases."""
    try:
        check_saving(cases)
    except InputError:
        return False
    return not all(case.skip for case in cases)


def winner_of(spec: TuneSpec, outcome: SweepResult) -> Entry | None:
    """Return the best search of the best model and kernel, if any was sound on every split."""
    best = pick((Entry(fits, case) for case, fits in outcome.results.items()), _merit, spec.sparse)
    return best and pick((Entry([fit], best.case) for fit in best.results), _merit, spec.sparse)


def save_winner(spec: TuneSpec, outcome: SweepResult) -> Saved:
    """Refit on all rows the best model and kernel, with the values of its best search."""
    one = winner_of(spec, outcome)
    if one is None:
        raise InputError(
            f"No search gave a sound model on every split, so nothing was written to {spec.save}."
        )
    source = replace(one.case.source, table=one.case.source.whole)  # not a sample's rows
    final = replace(settled(one.case, one.results[0].chosen), source=source)
    return fit_and_save(spec, final, outcome.store, outcome.runs[one.case].run_id)
