"""Turn the options of a split, or a user's own splitter, into the splits of one table."""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from svrbench.arrays import Index
from svrbench.data.options import SplitOptions
from svrbench.data.series.choices import gap_of, resolved
from svrbench.data.splits import Splitter
from svrbench.data.table import Table
from svrbench.errors import InputError, describe
from svrbench.planning.choices import MOST_FITS, check_size


def splitter_for(table: Table, options: SplitOptions) -> tuple[Splitter, int]:
    """The table's splitter, and how many splits it makes."""
    size = options.test_size
    share = 0.0 if isinstance(size, str) else size
    splitter = Splitter(share, None, options.seed, options.scale, table.split_kind)
    if table.series and table.split_kind == "time":
        span = str(resolved(size, "--test-size", table.series)) if isinstance(size, str) else ""
        splitter = replace(splitter, gap=gap_of(table.series, options), test_span=span)
    if table.splits:
        return replace(splitter, kind="given", folds=_folds_of(table)), len(table.splits)
    is_each = options.folds == "loo" or options.fold_column
    folds: Any = max(table.n_units, 2) if is_each else options.folds
    return replace(splitter, folds=folds), options.repeats * (folds or 1)


def inner_splits(
    table: Table, outer: Splitter, split: int, folds: int | str
) -> tuple[Table, Splitter]:
    """The training rows of an outer split, which are all that a search sees, and their folds.

    The folds are of the outer split's kind. A user's splitter counts as one by time if it always
    tests on later rows, and as one by group if it was given groups.
    """
    inner, kind = replace(table.take(outer.rows(table, split)[0]), test_rows=0), outer.kind
    if kind == "given":
        kind = "random" if table.keys is None else "group"
        if kind == "random" and all(train.max() < test.min() for train, test in table.splits):
            inner, kind = replace(inner, keys=inner.positions.astype(float)), "time"
    if folds == "loo" or kind != "random":  # with few groups or times, each is a fold
        most = inner.n_units - (1 + outer.times_in_gap(inner) if kind == "time" else 0)
        folds = max(most if folds == "loo" else min(int(folds), most), 2)
    return inner, replace(outer, folds=int(folds), kind=kind)


def with_splits(table: Table, cv: Any, n_given: int) -> Table:
    """The table with the splits of `cv`: a scikit-learn splitter, or pairs of rows' indices.

    `n_given` is the number of rows in its source, with those that the table leaves out.
    """
    if len(getattr(cv, "test_fold", range(n_given))) != n_given:
        raise InputError(
            f"cv has folds for {len(cv.test_fold):,} rows, and {table.name} has {n_given:,}. Give "
            "one for each row, even if it has no target."
        )
    try:
        if hasattr(cv, "split") and not isinstance(cv, str) and not hasattr(cv, "test_fold"):
            features = np.empty((len(table.y), 0)) if table.frame is None else table.frame
            pairs = list(islice(cv.split(features, table.y, table.keys), MOST_FITS + 1))
        else:  # these count the rows as they were given, with any that have no target
            given = islice(cv.split() if hasattr(cv, "test_fold") else cv, MOST_FITS + 1)
            rows = np.arange(n_given)
            pairs = [
                tuple(_among(table.positions, rows[list(side)]) for side in pair) for pair in given
            ]
        every = np.arange(len(table.y))
        splits = tuple((every[train], every[test]) for train, test in pairs)
    except Exception as error:
        raise InputError(
            f"cv did not split {table.name} ({describe(error)}). Give a splitter such as KFold(5), "
            "with --group COLUMN if it needs groups; or give a number to --folds."
        ) from error
    check_size(len(splits))
    if not splits or not all(len(train) and len(test) for train, test in splits):
        raise InputError(f"Each split of cv needs training rows and test rows of {table.name}.")
    if any(np.intersect1d(*split).size for split in splits):
        raise InputError("A split of cv tests on rows that it trains on. Keep the two apart.")
    return replace(table, splits=splits)


def _among(positions: Index, rows: Index) -> Index:
    """Where some rows of the source are, among those that the table kept."""
    return np.asarray(positions.searchsorted(rows[np.isin(rows, positions)]))


def _folds_of(table: Table) -> int | None:
    """How many splits make a round that tests no row twice, if all come in such rounds."""
    rounds, seen = [0], np.zeros(len(table.y), bool)
    for _, test in table.splits:
        if seen[test].any():
            rounds, seen = [*rounds, 0], np.zeros(len(table.y), bool)
        rounds[-1] += 1
        seen[test] = True
    return rounds[0] if len(set(rounds)) == 1 and rounds[0] > 1 else None
