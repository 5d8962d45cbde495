"""Say, before long work, roughly how long it will take and what would shorten it."""

from collections.abc import Sequence
from dataclasses import dataclass

from loky import cpu_count

from svrbench.api.training_options import USUAL_CELL_SIZE
from svrbench.planning.combination import Combination
from svrbench.planning.cost import cell_size, fit_seconds, is_quadratic
from svrbench.planning.options import Spec
from svrbench.wording import counted

LONG_SECONDS = 20
_LOGGING_SECONDS = 0.022  # for each combination
_ROWS_FOR_CELLS = 20_000  # from here, cells are several times faster
_ROWS_FOR_SAMPLE = 5_000
_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))


@dataclass(frozen=True, eq=False)
class Work:
    """`count` fits of `combination`, each on `rows` training rows."""

    combination: Combination
    rows: int
    count: int = 1

    @property
    def seconds(self) -> float:
        """Roughly what each fit takes on one core."""
        return fit_seconds(self.combination, self.rows)


def sweep_estimate(spec: Spec, combinations: Sequence[Combination]) -> str:
    """Return the estimate for a sweep, or "" if it is short."""
    work = [
        Work(combination, combination.train_rows, combination.n_fits)
        for combination in combinations
        if not combination.skip
    ]
    fewer = "fewer values in --param"
    if spec.timing_repeats > 1:
        fewer += ", or fewer --timing-repeats"
    if any(each.combination.n_splits > 1 for each in work):
        fewer += f", or fewer {'--folds' if spec.folds else '--repeats'}"
    return estimate(spec, work, fewer, besides=_LOGGING_SECONDS * len(work))


def fit_estimate(combination: Combination, rows: int, *, may_sample: bool = True) -> str:
    """Return the estimate for one fit on all cores, or "" if it is short."""
    work = Work(combination, rows)
    if (seconds := work.seconds / cpu_count()) <= LONG_SECONDS:
        return ""
    return f"This fit may take roughly {duration(seconds)}. {_advice(work, '', may_sample)}".strip()


def estimate(spec: Spec, work: Sequence[Work], fewer: str, *, besides: float = 0.0) -> str:
    """Return the estimate for fits on workers, or "" if they are short.

    Parameters
    ----------
    fewer
        The advice that lowers the number of fits.
    besides
        The seconds of any other work.
    """
    if not work:
        return ""
    cores = cpu_count()
    workers = min(spec.jobs or cores, cores)
    each = {one: one.seconds / (cores // workers) for one in work}
    # A fit in cells is shared among the workers, and the time limit is for each of its parts.
    exact = {one: each[one] for one in work if not cell_size(one.combination, one.rows)}
    limited = {one: min(seconds, spec.timeout) for one, seconds in exact.items()}
    totals = {one: one.count * seconds for one, seconds in (each | limited).items()}
    seconds = max([sum(totals.values()) / workers, *limited.values()]) + besides
    late = sum(one.count for one in exact if exact[one] > spec.timeout)
    if seconds <= LONG_SECONDS:
        return ""
    where = "one machine like this" if spec.scheduler else counted(cores, "core")
    text = f"This may take roughly {duration(seconds)} on {where}, less any fits already done."
    if late:
        text += (
            f" {counted(late, 'fit')} may pass the limit of {spec.timeout:g} s: the longest needs "
            f"roughly {duration(max(exact.values()))}, so raise --timeout."
        )
    is_many = spec.command == "tune" or sum(one.count for one in work) > 1
    is_idle = not is_many and exact and workers > 1 and not spec.scheduler
    other = fewer if is_many else "--jobs 1 (all cores for the one fit)" * bool(is_idle)
    return f"{text} {_advice(max(totals, key=totals.__getitem__), other)}"


def duration(seconds: float) -> str:
    """Return a time with no more digits than an estimate deserves, as in "40 minutes"."""
    name, unit = next((pair for pair in _UNITS if seconds >= 1.5 * pair[1]), ("second", 1))
    number = round(seconds / unit)
    return counted(round(number, 1 - len(str(number))), name)


def _advice(heaviest: Work, fewer: str, may_sample: bool = True) -> str:
    """Name what would shorten the work, of which `heaviest` is the largest part."""
    combination, rows, ways = heaviest.combination, heaviest.rows, []
    is_slow_backend = (
        combination.backend is not None and combination.backend.plugin.practical_rows is not None
    )
    if is_slow_backend:
        ways.append("--backend native")
    elif combination.backend and is_quadratic(combination) and rows >= _ROWS_FOR_CELLS:
        present = cell_size(combination, rows)
        size, effect = (
            (present // 2, "smaller cells") if present else (USUAL_CELL_SIZE, "local models")
        )
        ways.append(f"--param cell_size={size} ({effect})")
    if may_sample and (rows >= _ROWS_FOR_SAMPLE or not (ways or fewer)):
        ways.append("--max-rows (a sample)")
    advice = ", or ".join(filter(None, [*ways, fewer]))
    return advice and f"To shorten it, use {advice}."
