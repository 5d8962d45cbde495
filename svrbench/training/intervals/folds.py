"""The folds whose errors calibrate a model's intervals."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from svrbench.arrays import Index
from svrbench.data.splits import Splitter
from svrbench.data.table import Table
from svrbench.errors import InputError
from svrbench.training.intervals.calibration import MOST_ERRORS

_ENOUGH_ERRORS = 1_500  # with these, a coverage of 90% is right to ±1.5%
_FOLDS = 10  # with fewer, each fit has so many fewer rows than the model that its errors are larger
_LARGE = 10_000  # rows, from which fits are costly
_PERIODS_OR_GROUPS, _ON_A_LARGE_TABLE = 5, 2  # the fewest folds of those


@dataclass(frozen=True, eq=False)
class Fold:
    """The rows to `train` on and to `test`, and for each of the latter a number in `blocks`.

    Rows whose errors depend on each other, as those of one group or period do, share a block.
    """

    train: Index
    test: Index
    blocks: Index


def calibration_folds(table: Table, splitter: Splitter) -> list[Fold]:
    """Folds of the splitter's kind: as few as test enough rows, and none if the table is too small.

    Groups and periods differ from each other, so several folds of those are always taken. Periods
    come from the later half of the time.
    """
    table, rows, kind = replace(table, splits=(), test_rows=0), len(table.y), table.split_kind
    fewest = _ON_A_LARGE_TABLE if rows > _LARGE else _PERIODS_OR_GROUPS
    if kind == "random":
        fewest, count = 1, min(max(_FOLDS, rows // MOST_ERRORS), table.n_units)
    elif kind == "group":
        count = min(_FOLDS, table.n_units)
    else:  # the time is cut in one more part than there are folds, and the later half is tested
        count = min(2 * fewest - 1, table.n_units - 1)
    count = max(count, 2)
    splitter, pairs = replace(splitter, kind=kind, folds=count), list[tuple[Index, Index]]()
    with suppress(InputError):  # the rows have run out
        for index in range(fewest if kind == "time" else count):
            if index < fewest or sum(len(test) for _, test in pairs) < _ENOUGH_ERRORS:
                pairs.append(splitter.rows(table, index))
    share = MOST_ERRORS / max(sum(len(test) for _, test in pairs), MOST_ERRORS)
    folds, rng = [], np.random.default_rng(0)
    for index, (train, test) in enumerate(pairs):
        test = np.sort(rng.permutation(test)[: int(share * len(test))])
        blocks = np.full(len(test), index) if kind == "time" else table.units[test]
        folds.append(Fold(train, test, blocks))
    return folds
