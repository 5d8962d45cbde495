"""What a user may say about a table: how to read it, what to take from it, and how to split it.

Each option is stated once, here or in `planning/options.py`. The command line builds its flags from
these fields, so this module loads no numerical library.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, Self

from svrbench.api.parameters import param, read_fields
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
    features: tuple[str, ...] = option((), "A,B", "Use only these columns.")
    drop: tuple[str, ...] = option((), "A,B", "Columns to leave out.")
    categorical: tuple[str, ...] = option((), "A,B", "Columns to one-hot encode in any case.")
    weights: str | None = option(None, "COLUMN", "Count each row this many times.")


@dataclass(frozen=True)
class FileOptions:
    """How a file is written, where svrbench cannot tell or should be overruled."""

    schema: str | Path | Mapping[str, Any] | None = option(
        None, "FILE.toml", "How to read the table: the edited output of `svrbench schema`."
    )
    na_values: tuple[str, ...] = option((), "A,B", "More marks for a missing value.")
    sheet: str | None = option(None, "NAME|N", "The workbook's sheet.")
    header: int | Literal["none"] | None = option(None, "ROW|none", "The row of names.", at_least=1)
    separator: str | None = option(None, "CHAR|tab|space", "What stands between cells.")
    encoding: str | None = option(None, "NAME", "The encoding of the text.")
    decimal: Literal[".", ","] | None = option(None, ".|,", "The decimal mark.")
    dates: str | None = option(
        None, "ORDER", "day-first, month-first, year-first or a format such as %d%m%y."
    )


@dataclass(frozen=True)
class SplitOptions:
    """Which rows to train on, and which to test on. `cv` is a scikit-learn splitter."""

    repeats: int = option(1, "N", "How many random splits, or rounds of folds.", at_least=1)
    test_size: float = option(0.2, "SHARE", "The share of rows to test on.", above=0, below=1)
    folds: int | Literal["loo"] | None = option(
        None, "K|loo", "Cross-validate on K folds, or leave one row or group out.", at_least=2
    )
    fold_column: str | None = option(None, "COLUMN", "Cross-validate on the folds that it names.")
    cv: Any = None
    test_data: Any = option(None, "PATH", "Test on the rows of this file.")
    split: Literal["random", "time", "group"] | None = option(
        None, "KIND", "random, time or group. --time and --group imply it."
    )
    time: str | None = option(None, "COLUMN", "Test on the rows that are later in this column.")
    group: str | None = option(None, "COLUMN", "Keep each of its groups on one side.")
    max_rows: int | None = option(None, "N", "Use a sample, for a quick look.", at_least=3)
    seed: int = option(0, "N", "The seed of every random choice.", at_least=0)
    scale: Literal["both", "x", "none"] = option(
        "both", "both|x|none", "Standardise features and target, features, or neither."
    )

    @property
    def group_column(self) -> str | None:
        """The column whose values keep rows together."""
        return self.group or self.fold_column

    @property
    def split_kind(self) -> Literal["random", "time", "group"]:
        """The kind of split. Naming a time or a group column implies it."""
        return self.split or ("group" if self.group_column else "time" if self.time else "random")

    def check_splits(self) -> None:
        """Refuse options that contradict each other."""
        kind, is_repeated = self.split_kind, self.repeats > 1
        is_fixed = self.folds == "loo" or self.fold_column or self.cv is not None
        if (kind == "group") != bool(self.group_column) or (self.time and kind != "time"):
            problem = "--split group goes with --group COLUMN, and --time with --split time."
        elif self.fold_column and self.group:
            problem = "--fold-column already keeps its rows together. Leave out --group."
        elif kind == "time" and is_fixed:
            problem = "A split by time has its own test windows. Give --folds a number, and no cv."
        elif is_repeated and (is_fixed or (kind == "time" and self.folds)):
            problem = "These folds are always the same. Leave out --repeats."
        elif self.test_data is not None and (is_repeated or kind != "random"):
            problem = "--test-data is the one split of one table. Leave out --repeats and --split."
        else:
            return
        raise InputError(problem)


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
    if name in ("features", "drop", "categorical", "na_values"):
        return tuple(map(str, items(value)))
    is_name = name in ("target", "sheet", "time", "group", "fold_column", "weights")
    return str(value) if is_name else value


def items(value: Any) -> tuple[Any, ...]:
    """The items of a list, or of a text with commas; or the one item that `value` is."""
    if isinstance(value, str):
        return tuple(item.strip() for item in value.split(",") if item.strip())
    is_many = isinstance(value, Iterable) and not isinstance(value, Mapping)
    return tuple(value) if is_many else (value,)
