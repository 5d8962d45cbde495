"""Time every command and every Python entry point, each in a process of its own.

The table is an untidy one that no other benchmark uses: semicolons, decimal commas, a title, an
identifier, categories, dates and gaps. Everything runs under a cap on memory.
"""

import argparse
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from command import run_python

CAP_MB = 4000
DATA = "--data sales.csv --target price"
ONE = "--model l1 --kernel rbf --backend native"
KEYWORDS = "data='sales.csv', target='price', progress=False"
FIXED = {
    "--help": "--help",
    "plugins list": "plugins list",
    "plugins new": "plugins new mine",
    "plugins check": "plugins check",
    "sweep, bare": "sweep",
    "tune, bare": "tune",
    "report on those": "report",
    "from svrbench import SVR": "from svrbench import SVR",
}
SIZED = {
    "sweep": f"sweep {DATA} {ONE}",
    "sweep()": f"import svrbench; svrbench.sweep({KEYWORDS}, models='l1', kernels='rbf', "
    "backends='native', force=True)",
    "tune": f"tune {DATA} {ONE} --trials 5 --inner-folds 2 --param C=0.1:3 --param gamma=0.01:0.1",
    "tune()": f"import svrbench; svrbench.tune({KEYWORDS}, models='l1', kernels='linear', "
    "trials=5, inner_folds=2)",
    "fit": f"fit {DATA} --save model.svr",
    "fit()": f"import svrbench; svrbench.fit({KEYWORDS})",
    "predict": "predict model.svr sales.csv --out priced.csv",
    "load().predict()": "import svrbench; svrbench.load('model.svr').predict('sales.csv')",
    "read_table()": "import svrbench; svrbench.read_table('sales.csv')",
    "report()": "import svrbench; svrbench.report('report.html')",
}


def write_sales(path: Path, rows: int) -> None:
    rng = np.random.default_rng(7)
    frame = pd.DataFrame(rng.gamma(4, 20, (rows, 6)).round(2)).add_prefix("measure ")
    frame["region"] = rng.choice(["north", "south", "east", "west"], rows)
    frame["sold"] = np.datetime64("2022-01-01") + rng.integers(0, 900, rows)
    frame["order"] = "A-" + frame.index.astype(str)
    signal = np.sqrt(frame["measure 0"] * frame["measure 1"]) + 20 * (frame.region == "east")
    frame["price"] = (signal + rng.normal(0, 5, rows)).round(2)
    frame["measure 2"] = frame["measure 2"].mask(rng.random(rows) < 0.03)
    path.write_text("Sales\n\n" + frame.to_csv(sep=";", decimal=",", index=False))


def measure(calls: dict[str, str], rows: int) -> pd.Series:
    """Medians of three rounds in new folders, or one round if that takes over a minute."""
    rounds: list[dict[str, tuple[float, float]]] = []
    while len(rounds) < 3 and sum(s for one in rounds[:1] for s, _ in one.values()) < 60:
        with TemporaryDirectory() as folder:
            write_sales(Path(folder, "sales.csv"), rows)
            rounds.append(
                {name: run_python(_words(c), folder, CAP_MB) for name, c in calls.items()}
            )
    return pd.Series(
        {
            name: f"{median(one[name][0] for one in rounds):.2f} s, {rounds[0][name][1]:,.0f} MB"
            for name in calls
        }
    )


def _words(call: str) -> list[object]:
    return ["-Wignore", "-c", call] if "import" in call else ["-m", "svrbench", *call.split()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", type=int, default=[300, 10_000, 100_000])
    sizes = parser.parse_args().rows
    print(measure(FIXED, 10).to_string(), flush=True)
    print(pd.DataFrame({f"{rows:,} rows": measure(SIZED, rows) for rows in sizes}).to_string())
