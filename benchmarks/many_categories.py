"""The time and the peak memory, with workers, on a table with a column of many categories."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from command import run_python

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rows", type=int, default=200_000)
parser.add_argument("--categories", type=int, default=900)
parser.add_argument("--kernel", default="linear")
options = parser.parse_args()

rng = np.random.default_rng(0)
shop, x = rng.integers(options.categories, size=options.rows), rng.normal(size=(options.rows, 3))
y = rng.normal(size=options.categories)[shop] + x @ [1, 0.5, -1] + rng.normal(0, 0.5, options.rows)
table = pd.DataFrame(x, columns=["a", "b", "c"]).assign(shop=[f"shop{i}" for i in shop], y=y)

FIT = f"--data t.csv --target y --model l1 --kernel {options.kernel} --backend native"
COMMANDS = f"sweep {FIT}", f"fit {FIT} --save m.svr", "predict m.svr t.csv --out p.csv"

with TemporaryDirectory() as folder:
    table.round(2).to_csv(Path(folder, "t.csv"), index=False)
    for command in COMMANDS:
        seconds, peak = run_python(["-m", "svrbench", *command.split()], folder, cap=6_000)
        print(f"{command.split()[0]}: {seconds:.1f} s, up to {peak:,.0f} MB", flush=True)
    sizes = (Path(folder, name).stat().st_size / 1e6 for name in ("t.csv", "m.svr"))
    print("The table has {:.1f} MB, and the model {:.1f} MB.".format(*sizes))
    predicted = pd.read_csv(Path(folder, "p.csv")).iloc[:, -1]
    print(f"Its RMSE is {np.sqrt(np.mean((predicted - y) ** 2)):.3f}, and the noise has 0.5.")
