"""The coverage and the width of 90% intervals on new rows, beside MAPIE's around the same model.

The files of `real_tables.py` must be in the given folders. Each table is split often enough to
test 2,000 rows.
"""

import argparse
import warnings
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from mapie.regression import CrossConformalRegressor
from scipy.stats import gmean
from sklearn.base import clone

import svrbench
from real_tables import TABLES

LEVEL, TEST_ROWS = 0.9, 2_000
LARGER = ["abalone", "bank8fm", "bike-hour", "casp", "ccpp", "delta-ailerons", "kegg", "kin40k"]
LARGER += ["seoul-bike", "walmart"]
SMALLER = ["airfoil", "ames", "concrete", "energy", "insurance", "wine-white"]


def fitted(train: pd.DataFrame) -> Any:
    return svrbench.fit(data=train, target="y", params={"C": 10}, progress=False)


def tuned(train: pd.DataFrame) -> Any:
    with TemporaryDirectory() as folder, chdir(folder):
        return svrbench.tune(data=train, target="y", progress=False).winner


def judged(ends: np.ndarray, y: pd.Series) -> tuple[float, float]:
    """The coverage and the mean width."""
    return np.mean((ends[:, 0] <= y) & (y <= ends[:, 1])), np.diff(ends).mean()


def compare(frame: pd.DataFrame, make: Callable[[pd.DataFrame], Any], most_rows: int) -> dict:
    rows, found = frame.drop_duplicates(), []
    count = TEST_ROWS if len(rows) >= 2 * TEST_ROWS else len(rows) // 3
    for seed in range(-(-TEST_ROWS // count)):
        shuffled = rows.sample(frac=1, random_state=seed)
        test, train = shuffled[:count], shuffled[count : count + most_rows]
        model = make(train)
        peer = CrossConformalRegressor(clone(model), confidence_level=LEVEL, random_state=0)
        peer.fit_conformalize(train.drop(columns="y"), train.y)
        theirs = peer.predict_interval(test.drop(columns="y"))[1][:, :, 0]
        found.append(
            [*judged(model.predict_interval(test, LEVEL), test.y), *judged(theirs, test.y)]
        )
    coverage, width, peer_coverage, peer_width = np.mean(found, axis=0)
    sizes = {"rows": len(train), "splits": len(found)}
    return sizes | {
        "coverage": coverage,
        "MAPIE's": peer_coverage,
        "width ratio": width / peer_width,
    }


def tables(folders: list[Path], names: list[str], make: Any, most_rows: int) -> None:
    results = {name: compare(TABLES[name].frame(folders), make, most_rows) for name in names}
    table = pd.DataFrame(results).T
    print(table.round(3).to_string(), f"\nGeometric mean: {gmean(table['width ratio']):.3f}")


def noise(seed: int) -> float:
    """The coverage of a bare `tune` on 150 rows of 120 features that say nothing of the target."""
    values = np.random.default_rng(seed).normal(size=(150 + TEST_ROWS, 121))
    frame = pd.DataFrame(values).add_prefix("x").rename(columns={"x120": "y"})
    return judged(tuned(frame[:150]).predict_interval(frame[150:], LEVEL), frame.y[150:])[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--parts", nargs="+", default=["fit", "tune", "noise"])
    parser.add_argument("--tables", nargs="+", choices=TABLES)
    given = parser.parse_args()
    folders = [folder.resolve() for folder in given.folders]
    warnings.simplefilter("ignore")  # of categories that a fold has not seen
    if "fit" in given.parts:
        tables(folders, given.tables or LARGER + SMALLER, fitted, 40_000)
    if "tune" in given.parts:
        tables(folders, given.tables or LARGER, tuned, 2_000)
    if "noise" in given.parts:
        print("Noise:", *(f"{noise(seed):.3f}" for seed in range(4)))


if __name__ == "__main__":
    main()
