"""Time reading and preparing a table of 20 columns, against `pandas.read_csv` alone.

Our side is all that a sweep does before its first fit: reading, deciding each column, looking for
leaks, hashing, splitting, imputing, encoding and scaling.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from contest import in_turns
from svrbench.planning.options import Spec
from svrbench.planning.plan import plan
from svrbench.planning.spec import build_spec
from svrbench.training import preparation


def numbers(rows: int) -> pd.DataFrame:
    values = np.random.default_rng(0).normal(100, 30, (rows, 20)).round(4)
    return pd.DataFrame(values, columns=[*(f"x{j}" for j in range(19)), "y"])


def mixed(rows: int) -> pd.DataFrame:
    """With two categories, a date, an identifier, gaps, and a target of whole numbers."""
    rng, frame = np.random.default_rng(1), numbers(rows)
    return frame.assign(
        x0=rng.choice(["north", "south", "east", "west"], rows),
        x1=rng.choice(["yes", "no"], rows),
        x2=np.datetime64("2020-01-01") + rng.integers(0, 1500, rows),
        x3="order-" + frame.index.astype(str),
        x4=frame.x4.mask(rng.random(rows) < 0.05),
        y=frame.y.astype(int),
    )


def prepare(path: Path) -> None:
    combination = plan(
        build_spec(Spec, data=path, target="y", models="l1", kernels="rbf", backends="native")
    )[0]
    preparation.prepare(combination.source.table, combination.splitter, 0)


def main() -> None:
    continental = {"sep": ";", "decimal": ","}
    for title, make, style in [
        ("numbers", numbers, {}),
        ("mixed", mixed, {}),
        ("decimal commas", numbers, continental),
    ]:
        for rows in 250_000, 1_000_000, 2_000_000:
            with TemporaryDirectory() as folder:
                path = Path(folder, "table.csv")
                make(rows).to_csv(path, index=False, **style)
                theirs, ours = in_turns(partial(pd.read_csv, path, **style), partial(prepare, path))
            print(
                f"{title:15}{rows:10,} rows: pandas {theirs:.2f} s, "
                f"svrbench {ours:.2f} s, ratio {ours / theirs:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
