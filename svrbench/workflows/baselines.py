"""Say how the best SVR of a tuning compares with the models that are no SVR."""

from svrbench.evaluation.run import Run
from svrbench.planning.candidates import takes_history
from svrbench.planning.combination import Combination
from svrbench.wording import amount
from svrbench.workflows.run_logger import SweepResult


def is_non_svr_baseline(combination: Combination) -> bool:
    """Whether its model is a baseline with no kernel, such as `ridge` or `boosting`."""
    return combination.kernel is None and not getattr(
        combination.model.plugin, "takes_table", False
    )


def against_baselines(outcome: SweepResult) -> list[str]:
    """For each leaderboard, its best SVR against the naive forecast and against the baselines."""
    combinations = {run: combination for combination, run in outcome.runs.items()}
    sentences = []
    for source, runs in outcome.leaderboards:
        best = next((run for run in runs if combinations[run].kernel), None)
        baselines = [run for run in runs if is_non_svr_baseline(combinations[run])]
        place = f" on {source.table.name}" * (len(outcome.leaderboards) > 1)
        for is_naive in True, False:
            own = [run for run in baselines if takes_history(combinations[run]) == is_naive]
            if best and own:
                sentences.append(_sentence(best, own, place, is_naive=is_naive))
    return sentences


def _sentence(best: Run, baselines: list[Run], place: str, *, is_naive: bool) -> str:
    """The baselines come in the order of their errors, so that a loss is said first."""
    score = best.score
    is_error = not score.higher_is_better and all(
        (run.mean(score.name) or 0) > 0 for run in [best, *baselines]
    )
    name, title = (score.name, score.title) if is_error else ("rmse", "RMSE")
    own = best.mean(name) or 0.0
    errors = sorted((run.mean(name) or 0.0, run.model.name) for run in baselines)
    parts = [f"{_relation(own, error)} {model}'s ({amount(error)})" for error, model in errors]
    verdict = f": here {errors[0][1]} is the better model" * (errors[0][0] < 0.995 * own)
    if is_naive:
        wins = own < 0.995 * errors[0][0]
        verdict = f", so it {'beats' if wins else 'does not beat'} repeating the past"
    relations = " and ".join(parts)
    return f"The best SVR's test {title}{place} ({amount(own)}) is {relations}{verdict}."


def _relation(own: float, other: float) -> str:
    if abs(own - other) <= 0.005 * max(own, other):
        return "about the same as"
    if own > 2 * other:
        return f"{own / other:.3g} times" if other else "higher than"
    return f"{abs(own / other - 1):.0%} {'lower' if own < other else 'higher'} than"
