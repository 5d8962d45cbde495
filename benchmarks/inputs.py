"""The public data sets that the benchmarks use, from the folder that SVRBENCH_DATA names."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from sklearn.preprocessing import scale

# name: (file, options of read_csv, target, columns to leave out)
_FILES = {
    "bike-day": ("bike_day.csv", {}, "cnt", ["instant", "dteday", "casual", "registered"]),
    "concrete": ("concrete.csv", {"header": None, "skiprows": 1}, 8, []),
    "airfoil": ("airfoil_self_noise.dat", {"header": None, "sep": "\t"}, 5, []),
    "abalone": ("abalone.data", {"header": None}, 8, []),
    "wine-white": ("winequality-white.csv", {"sep": ";"}, "quality", []),
    "power-plant": ("ccpp.csv", {}, "PE", []),
    "bike-hour": ("bike_hour.csv", {}, "cnt", ["instant", "dteday", "casual", "registered"]),
    "casp": ("casp.csv", {}, "RMSD", []),
}


def public_file(name: str) -> Path:
    path = Path(os.environ.get("SVRBENCH_DATA", "."), name).resolve()
    if not path.exists():
        sys.exit(f"{name} is missing. See docs/performance.md, and set SVRBENCH_DATA.")
    return path


def load(name: str, rows: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Standardised features and target, shuffled. `friedman-D` is generated, with D features."""
    if name.startswith("friedman-"):
        x, y = make_friedman1(rows, int(name.split("-")[1]), noise=1.0, random_state=0)
    else:
        file, options, target, dropped = _FILES[name]
        frame = pd.read_csv(public_file(file), **options).sample(frac=1, random_state=0)[:rows]
        x = pd.get_dummies(frame.drop(columns=[target, *dropped])).to_numpy(float)
        y = frame[target].to_numpy(float)
    return np.ascontiguousarray(scale(x)), scale(y)
