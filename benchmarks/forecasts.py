"""The error of a bare `tune` beside the naive forecast's, on three public series.

Give the folders that hold bike_hour.csv, SeoulBikeData.csv and walmart.csv. Each is tested on the
last fifth of its times. Only the calendar is known ahead, and the weather is not.
"""

import argparse
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

import svrbench

TASKS: dict[str, dict[str, Any]] = {
    "bike_hour.csv": {
        "target": "cnt",
        "time": "dteday,hr",
        "horizon": "24h",
        "known": "season,yr,mnth,holiday,weekday,workingday",
        "drop": "instant",
    },
    "SeoulBikeData.csv": {
        "target": "Rented Bike Count",
        "time": "Date,Hour",
        "horizon": "24h",
        "known": "Seasons,Holiday",
    },
    "walmart.csv": {
        "target": "Weekly_Sales",
        "group": "Store",
        "horizon": "1w",
        "known": "Holiday_Flag",
    },
}


def errors(path: Path) -> pd.DataFrame:
    """The test errors of the SVR that `tune` would save, and of each baseline."""
    with TemporaryDirectory() as folder, chdir(folder):
        table = svrbench.tune(data=path, **TASKS[path.name], progress=False)
    is_svr = table.kernel != "none"
    winner = table.inner_score[is_svr].idxmax()
    shown = table.loc[
        [winner, *table.index[~is_svr]], ["model", "kernel", "n_test", "rmse", "mae", "r2"]
    ]
    return shown.assign(against_naive=shown.rmse / shown.rmse[shown.model == "naive"].item() - 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--files", nargs="+", choices=TASKS, default=list(TASKS))
    arguments = parser.parse_args()
    for name in arguments.files:
        paths = [
            folder.resolve() / name for folder in arguments.folders if (folder / name).exists()
        ]
        if not paths:
            raise SystemExit(f"{name} is in none of the folders.")
        print(name, errors(paths[0]).round(3).to_string(index=False), sep="\n", flush=True)
