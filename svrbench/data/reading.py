"""Read a table from a file."""

from pathlib import Path

import pandas as pd

from svrbench.errors import InputError, describe


def read_csv(path: Path) -> pd.DataFrame:
    """Read comma-separated UTF-8 text with a header."""
    try:
        # Read as plain rows, the first two show what pandas would otherwise hide: a repeated
        # name, and a row longer than the header, whose first field it would take as an index.
        header = pd.read_csv(path, header=None, nrows=2, dtype=str, keep_default_na=False).iloc[0]
        frame = pd.read_csv(path, low_memory=False)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except ValueError as error:
        raise InputError(
            f"Cannot read {path} as a table ({describe(error)}). "
            "Save it as comma-separated UTF-8 text with a header."
        ) from error
    if len(header) < 2:
        raise InputError(f"{path} has only one column. Separate its columns with commas.")
    if not header.iloc[0].strip() and _counts_rows(frame.iloc[:, 0]):
        return frame.iloc[:, 1:].set_axis(list(header[1:]), axis="columns")
    names = [name.strip() or str(position) for position, name in enumerate(header, start=1)]
    return frame.set_axis(names, axis="columns")


def _counts_rows(column: "pd.Series[int]") -> bool:
    """Whether an unnamed first column is the row labels that pandas and R write by default."""
    return column.dtype.kind in "iu" and column.is_unique
