"""What a user may say about a table: how to read it, what to take from it, and how to split it.

Each option is stated once, here or in `planning/options.py`. The command line builds its flags from
these fields, so this module loads no numerical library.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, Self

from svrbench.api.parameters import param, read_fields
from svrbench.data.durations import Duration, duration_text
from svrbench.errors import InputError, unknown


def option(default: Any, metavar: str, help: str, **limits: Any) -> Any:
    """Declare an option, with the words for its flag and the `limits` that `param` takes."""
    metadata = {**param(default, **limits).metadata, "metavar": metavar, "help": help}
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class ColumnOptions:
    """Which columns to use, and for what."""

    target: str | None = option(None, "COLUMN", "The column to predict.")
    features: tuple[str, ...] = option((), "A,B", "Predict from these columns only.")
    drop: tuple[str, ...] = option((), "A,B", "Columns not to predict from.")
    categorical: tuple[str, ...] = option(
        (), "A,B", "Columns to treat as categories, even if they hold numbers."
    )
    weights: str | None = option(
        None, "COLUMN", "A column of weights. A row of weight 2 counts as two copies of itself."
    )


@dataclass(frozen=True)
class FileOptions:
    """How a file is written, where svrbench cannot tell or should be overruled."""

    schema: str | Path | Mapping[str, Any] | None = option(
        None,
        "FILE.toml",
        "Read the table as this schema says. `svrbench schema` writes one to edit.",
    )
    na_values: tuple[str, ...] = option(
        (), "A,B", "Further cell values that mean a missing value, such as -999."
    )
    sheet: str | None = option(
        None, "NAME|N", "The workbook's sheet to read, by its name or its number from 1."
    )
    header: int | Literal["none"] | None = option(
        None,
        "ROW|none",
        "The number of the row that holds the column names, or none if no row does.",
        at_least=1,
    )
    separator: str | None = option(
        None, "CHAR|tab|space", "The character between the cells of a text file."
    )
    encoding: str | None = option(
        None, "NAME", "The encoding of a text file, such as utf-8 or cp1252."
    )
    decimal: Literal[".", ","] | None = option(
        None, ".|,", "The decimal mark of the numbers: a point or a comma."
    )
    dates: str | None = option(
        None,
        "ORDER",
        "How dates are written: day-first, month-first, year-first, or a format such as %d%m%y.",
    )


@dataclass(frozen=True)
class SplitOptions:
    """Which rows to train on, and which to test on. `cv` is a scikit-learn splitter."""

    repeats: int = option(
        1,
        "N",
        "How many splits to test on. With --folds, how often to repeat the cross-validation.",
        at_least=1,
    )
    test_size: float | str = option(
        0.2,
        "SHARE",
        "The share of the rows to test on. In a split by time it may be a duration, such as 8w.",
        above=0,
        below=1,
    )
    folds: int | Literal["loo"] | None = option(
        None,
        "K|loo",
        "Cross-validate on K folds. With loo, leave out one row at a time, or one group of "
        "--group.",
        at_least=2,
    )
    fold_column: str | None = option(
        None, "COLUMN", "Cross-validate with one fold for each value in this column."
    )
    cv: Any = None
    test_data: Any = option(
        None, "PATH", "Test on the rows of this file, and train on all of --data."
    )
    split: Literal["random", "time", "group"] | None = option(
        None,
        "random|time|group",
        "Draw the test rows at random, take the latest ones, or take whole groups of --group. "
        "[default: time if your table has a date, else random]",
    )
    time: tuple[str, ...] = option(
        (),
        "COLUMN",
        "The column that gives each row's time; the latest rows are then the test rows. "
        "DATE,HOUR joins two columns.",
    )
    group: str | None = option(
        None,
        "COLUMN",
        "Keep the rows that share a value in this column on the same side of each split. In a "
        "split by time, each value marks a time series of its own.",
    )
    horizon: str | None = option(
        None,
        "DURATION",
        "Forecast the target this far ahead, as in 24h, from what was known by then.",
    )
    lags: tuple[str, ...] = option(
        (),
        "A,B",
        "Forecast from the target's own values this long before each row, as in 24h,7d. "
        "[default: chosen to suit --horizon]",
    )
    known: tuple[str, ...] = option(
        (),
        "A,B",
        "Columns whose values are known in advance, such as holidays. A forecast uses only "
        "past values of the others.",
    )
    gap: str | None = option(
        None,
        "DURATION",
        "The time gap between the last training row and the first test row, as in 7d. "
        "[default: that of --horizon]",
    )
    calendar: bool = option(
        True,
        "",
        "Derive features from the dates: the time of day, the weekday and the time of year.",
    )
    max_rows: int | None = option(
        None,
        "N",
        "Use at most this many rows: a random sample, or the latest in a split by time.",
        at_least=3,
    )
    seed: int = option(0, "N", "The seed of every random choice, such as the splits.", at_least=0)
    scale: Literal["both", "x", "none"] = option(
        "both",
        "both|x|none",
        "What to standardise: both the features and the target, only the features (x), or nothing.",
    )

    @property
    def group_column(self) -> str | None:
        """The column whose values keep rows together."""
        return self.group or self.fold_column

    @property
    def is_forecast(self) -> bool:
        """Whether each row is to be predicted from what was known some time before it."""
        return bool(self.horizon or self.lags)

    @property
    def has_own_folds(self) -> bool:
        """Whether it asks for folds that no split by time can give."""
        is_repeated = self.folds and self.repeats > 1
        return bool(self.folds == "loo" or self.fold_column or self.cv is not None or is_repeated)

    @property
    def split_kind(self) -> Literal["random", "time", "group"]:
        """The kind of split that the options ask for. If they ask for none, a date may decide."""
        is_timed = self.time or self._needs_time
        return self.split or ("time" if is_timed else "group" if self.group_column else "random")

    @property
    def _needs_time(self) -> bool:
        return bool(self.is_forecast or self.gap or isinstance(self.test_size, str))

    def check_splits(self) -> None:
        """Refuse options that contradict each other."""
        kind, is_repeated = self.split_kind, self.repeats > 1
        is_fixed = self.folds == "loo" or self.fold_column or self.cv is not None
        self._check_durations()
        if kind != "time" and self._needs_time:
            problem = "Forecasts, gaps and durations need a split by time. Leave out --split."
        elif self.known and not self.is_forecast:
            problem = "--known is for forecasts. Give --horizon too, or leave it out."
        elif kind != "time" and (kind == "group") != bool(self.group_column):
            problem = "--split group goes with --group COLUMN."
        elif kind == "group" and self.time:
            problem = (
                "With --time, each group is a series that is split by time. Leave out --split."
            )
        elif self.fold_column and self.group:
            problem = "--fold-column already keeps its rows together. Leave out --group."
        elif kind == "time" and is_fixed:
            problem = "A split by time has its own test windows. Give --folds a number, and no cv."
        elif is_repeated and (is_fixed or (kind == "time" and self.folds)):
            problem = "These folds are always the same. Leave out --repeats."
        elif self.test_data is not None and (is_repeated or kind == "group"):
            problem = "--test-data is the one split of one table. Leave out --repeats and --group."
        else:
            return
        raise InputError(problem)

    def _check_durations(self) -> None:
        lags = [("--lags", lag) for lag in self.lags]
        for flag, text in ("--horizon", self.horizon), ("--gap", self.gap), *lags:
            if text is not None:
                Duration.parse(text, flag)
        if isinstance(size := self.test_size, str):
            duration = Duration.parse(size, "--test-size") if size.strip()[-1:].isalpha() else None
            if not (duration and duration.amount):
                raise InputError(
                    f"test_size must be a number above 0 and below 1, or a duration such as 8w or "
                    f"'20 steps', not {size!r}."
                )


@dataclass(frozen=True)
class ReadOptions(ColumnOptions, FileOptions, SplitOptions):
    """Everything that decides the rows and columns of a task."""

    def __post_init__(self) -> None:
        read_fields(self)
        self.check_splits()

    @classmethod
    def of(cls, options: Mapping[str, Any], also: Iterable[str] = ()) -> Self:
        """How to read a file, from a caller's keywords. A list may be one text with commas."""
        known = {*(each.name for each in fields(FileOptions)), "categorical", *also}
        for name in options.keys() - known:
            raise unknown("option", name, sorted(known))
        return cls(**{k: shaped(k, value) for k, value in options.items() if value is not None})

    @property
    def is_for_one_table(self) -> bool:
        """Whether no other table shares these options, as test data or a sweep's `data` may."""
        return self.test_data is None and len(getattr(self, "data", ())) < 2

    @property
    def layout(self) -> dict[str, Any]:
        """The fields of a `Layout` that it sets."""
        names = "sheet", "header", "separator", "encoding"
        return {name: value for name in names if (value := getattr(self, name))}


def shaped(name: str, value: Any) -> Any:
    """An option of `ReadOptions` in its one shape. Any other is returned as it is."""
    if name in ("features", "drop", "categorical", "na_values", "time", "known"):
        return tuple(map(str, items(value)))
    if name == "lags":
        return tuple(map(duration_text, items(value)))
    if name in ("horizon", "gap", "test_size"):
        return duration_text(value)
    if name == "target":  # a comma in a text is part of the name
        names = (value,) if isinstance(value, str) else items(value)
        distinct = tuple(dict.fromkeys(map(str, names)))
        return distinct[0] if len(distinct) == 1 else distinct or None
    is_name = name in ("sheet", "group", "fold_column", "weights")
    return str(value) if is_name else value


def items(value: Any) -> tuple[Any, ...]:
    """The items of a list, or of a text with commas; or the one item that `value` is."""
    if isinstance(value, str):
        return tuple(item.strip() for item in value.split(",") if item.strip())
    is_many = isinstance(value, Iterable) and not isinstance(value, Mapping)
    return tuple(value) if is_many else (value,)
