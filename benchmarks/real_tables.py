"""The public tables of the accuracy benchmark, and their random splits.

Every third table in alphabetical order is `SET_ASIDE`: no choice of design was made on it.
"""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import svrbench

SIZES = {"small": (1, 1_400), "large": (6_000, 8_000)}  # the fewest and the most training rows
_MOST_TEST_ROWS, _FEWEST_TEST_ROWS = 4_000, 400


@dataclass(frozen=True)
class RealTable:
    """A file, its target, and the columns that name a row or give the target away."""

    file: str
    target: str | int = -1
    drop: tuple[str | int, ...] = ()

    def frame(self, folders: list[Path]) -> pd.DataFrame:
        """Its features, with dates as day numbers; then its target, as `y`."""
        path = next((f / self.file for f in folders if (f / self.file).exists()), None)
        if path is None:
            raise SystemExit(f"{self.file} is in none of the folders.")
        with warnings.catch_warnings(action="ignore"):
            frame = svrbench.read_table(path)
        target, *drop = (
            frame.columns[name] if isinstance(name, int) else name
            for name in (self.target, *self.drop)
        )
        x = frame.drop(columns=[target, *drop])
        for name in x.select_dtypes(["datetime", "datetimetz"]):
            x[name] = (x[name] - x[name].min()).dt.days
        x.columns = [f"x{position}" for position in range(x.shape[1])]
        return pd.concat([x, frame[target].astype(float).rename("y")], axis=1)


_BIKE_LEAKS = ("instant", "casual", "registered")
TABLES = {
    "abalone": RealTable("abalone.data"),
    "airfoil": RealTable("airfoil_self_noise.dat"),
    "ames": RealTable("ames_train.csv", "SalePrice", ("Id",)),
    "auto-mpg": RealTable("auto-mpg.data", 0, (-1,)),
    "autos": RealTable("autos.csv.gz"),
    "bank8fm": RealTable("bank8FM.arff"),
    "bike-day": RealTable("bike_day.csv", "cnt", _BIKE_LEAKS),
    "bike-hour": RealTable("bike_hour.csv", "cnt", _BIKE_LEAKS),
    "casp": RealTable("casp.csv", "RMSD"),
    "ccpp": RealTable("ccpp.csv", "PE"),
    "concrete": RealTable("concrete.csv"),
    "delaney": RealTable("delaney.csv", -2, (0, 1, -1)),
    "delta-ailerons": RealTable("delta.ailerons.arff"),
    "energy": RealTable("energy_efficiency.xlsx", "Y1", ("Y2",)),
    "gas": RealTable("gas.csv.gz"),
    "insurance": RealTable("insurance.csv", "charges"),
    "kegg": RealTable("keggdirected.csv.gz"),
    "kin40k": RealTable("kin40k.csv.gz"),
    "pumadyn": RealTable("pumadyn32nm.csv.gz"),
    "seoul-bike": RealTable("SeoulBikeData.csv", "Rented Bike Count"),
    "stock": RealTable("stock.arff"),
    "walmart": RealTable("walmart.csv", "Weekly_Sales"),
    "wine-red": RealTable("winequality-red.csv", "quality"),
    "wine-white": RealTable("winequality-white.csv", "quality"),
}
SET_ASIDE = sorted(TABLES)[2::3]


def split(frame: pd.DataFrame, size: str, seed: int) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """Random training and test rows, or None if the table is too small for this size.

    Repeated rows are kept once, or a model could score by memorising them.
    """
    rows = frame.drop_duplicates()
    rows = rows.iloc[np.random.default_rng(seed).permutation(len(rows))]
    fewest, most = SIZES[size]
    count = min(max(round(0.75 * len(rows)), fewest), most)
    if size == "large" and len(rows) - count < _FEWEST_TEST_ROWS:
        return None
    return rows[:count], rows[count : count + _MOST_TEST_ROWS]
