"""Time a grid search on 8,000 rows: `svrbench sweep` against `GridSearchCV` on two processes.

Each side is a whole process. Ours also certifies each answer and logs to MLflow.
"""

import argparse
import json
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from command import run_python
from inputs import load

DATA = ["seoul-bike", "power-plant", "casp", "bike-hour"]  # every public set with that many rows
GRID = {"C": [0.3, 1, 3, 10, 30], "epsilon": [0.05, 0.1, 0.2], "gamma": [0.03, 0.1, 0.3]}
PEER = """
import json, numpy as np, pandas as pd
from sklearn.model_selection import GridSearchCV
from {library}.svm import SVR
x = pd.read_csv("data.csv")
y = x.pop("y")
rows = np.random.default_rng([0, 0]).permutation(len(y))  # our folds, where no row is repeated
folds = [(np.setdiff1d(rows, test), test) for test in np.array_split(rows, 3)]
search = GridSearchCV(SVR(cache_size=2000), {grid}, cv=folds, n_jobs=2, refit=False)
json.dump(search.fit(x.to_numpy(), y).best_score_, open("best.json", "w"))
"""


def ours(folder: str, *flags: str) -> tuple[float, float]:
    fixed = "-m svrbench sweep --data data.csv --target y --model l1 --kernel rbf --backend native"
    grid = [f"--param={name}={','.join(map(str, values))}" for name, values in GRID.items()]
    arguments = [*fixed.split(), *grid, "--folds=3", "--scale=none", "--out=table.csv", *flags]
    seconds, _ = run_python(arguments, folder)
    table = pd.read_csv(Path(folder, "table.csv"))
    assert set(table.status) == {"optimal"}
    return seconds, table.groupby(list(GRID)).r2.mean().max()


def peer(folder: str, library: str) -> tuple[float, float]:
    seconds, _ = run_python(["-c", PEER.format(library=library, grid=GRID)], folder)
    return seconds, json.loads(Path(folder, "best.json").read_text())


SIDES = {
    "warm": lambda folder: ours(folder, "--warm-start"),
    "cold": ours,
    "intelex": lambda folder: peer(folder, "sklearnex"),
    "scikit-learn": lambda folder: peer(folder, "sklearn"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="+", default=DATA)
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=SIDES)
    arguments = parser.parse_args()
    for name, side in product(arguments.data, arguments.sides):
        (x, y), runs = load(name, 8000), []
        while len(runs) < 3 and sum(seconds for seconds, _ in runs) < 40:
            with TemporaryDirectory() as folder:
                frame = pd.DataFrame(x).add_prefix("x").assign(y=y)
                frame.to_csv(Path(folder, "data.csv"), index=False)
                runs.append(SIDES[side](folder))
        seconds, scores = np.array(runs).T
        print(
            f"{name:13}{side:13}{median(seconds):6.1f} s (median of {len(runs)}), "
            f"best R² {scores[0]:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
