"""Time each feature through the command line and through Python, on a small and a large table.

The tables are generated, and no other benchmark uses them: the hourly output of eight wind farms.
Each call runs once, in a process of its own.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from command import run_python

FARMS = 8
PLAIN = {"data": "farms.csv", "target": "power", "drop": "time,heat,trust"}
ONE = {"model": "l1", "kernel": "rbf", "backend": "native"}
SERIES = PLAIN | {"drop": "heat,trust", "group": "farm"}

CALLS = {
    "fit": ("fit", PLAIN),
    "weights": ("fit", PLAIN | {"drop": "time,heat", "weights": "trust"}),
    "two targets": ("fit", PLAIN | {"drop": "time,trust", "target": ["power", "heat"]}),
    "target transform": ("fit", PLAIN | {"target_transform": "sqrt"}),
    "learned widths": ("fit", PLAIN | {"param": "widths=learned"}),
    "cells": ("fit", PLAIN | {"param": "cell_size=4000"}),
    "nu": ("fit", PLAIN | {"model": "nu"}),
    "mape": ("fit", PLAIN | {"model": "mape"}),
    "expectile": ("fit", PLAIN | {"model": "expectile"}),
    "matern": ("fit", PLAIN | {"kernel": "matern"}),
    "multiscale": ("fit", PLAIN | {"kernel": "multiscale"}),
    "rbf+linear": ("fit", PLAIN | {"kernel": "rbf+linear"}),
    "split by time": ("fit", SERIES),
    "forecast": ("fit", SERIES | {"horizon": "6h"}),
    "one group out": ("sweep", PLAIN | ONE | {"group": "farm", "folds": "loo"}),
    "score, predictions": ("sweep", PLAIN | ONE | {"score": "medae", "predictions": "p.csv"}),
    "trace": ("sweep", PLAIN | ONE | {"trace": True}),
    "bare tune": ("tune", PLAIN),
}
"""Each feature's command and options. The model of the first serves those in `USES`."""

USES = {
    "intervals": (
        "predict fit.svr new.csv --interval 0.9 --out out.csv",
        "load('fit.svr').predict_interval('new.csv', 0.9)",
    ),
    "explain": ("explain fit.svr new.csv", "explain(svrbench.load('fit.svr'), 'new.csv').table"),
    "schema": ("schema farms.csv", "schema('farms.csv')"),
}


def write_farms(path: Path, rows: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    farm, hour = np.arange(rows) % FARMS, np.arange(rows) // FARMS
    wind = rng.weibull(2, rows) * (7 + 2 * np.sin(hour / 30 + farm))
    direction, air = rng.uniform(0, 360, rows), rng.normal(12, 6, rows)
    power = 40 + (900 + 60 * farm) * (1 - air / 300) / (1 + np.exp(6 - 0.7 * wind))
    power *= (1 - 0.15 * np.cos(np.radians(direction))) * rng.lognormal(0, 0.08, rows)
    columns = {"wind": wind, "direction": direction, "air": air, "damp": rng.random(rows)}
    columns |= {"trust": rng.uniform(0.5, 2, rows), "power": power}
    frame = pd.DataFrame(columns | {"heat": air + power / 40 + rng.normal(0, 2, rows)}).round(2)
    frame["farm"] = np.array(list("ABCDEFGH"))[farm]
    frame["time"] = pd.Timestamp("2021-01-01") + pd.to_timedelta(hour, "h")
    frame.to_csv(path, index=False)


def as_command(command: str, options: dict) -> list[str]:
    words = ["-m", "svrbench", command]
    for name, values in options.items():
        flag = "--" + name.replace("_", "-")
        for value in values if isinstance(values, list) else [values]:
            words += [flag] if value is True else [flag, value]
    return words


def as_python(command: str, options: dict) -> list[str]:
    keywords = dict(options, progress=False)
    if "param" in keywords:
        keywords["params"] = dict([keywords.pop("param").split("=")])
    if command != "fit":
        keywords = {name + "s" * (name in ONE): value for name, value in keywords.items()}
        keywords["force"] = True
    return ["-Wignore", "-c", f"import svrbench; svrbench.{command}(**{keywords})"]


def both_ways(name: str) -> tuple[list[str], list[str]]:
    """Python's arguments for a feature through the command line, and through the library."""
    if name in USES:
        line, call = USES[name]
        return ["-m", "svrbench", *line.split()], ["-c", f"import svrbench; svrbench.{call}"]
    command, options = CALLS[name]
    saving = {"save": f"{name}.svr"} if command == "fit" else {}
    return as_command(command, options | saving), as_python(command, options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", type=int, default=[400, 24_000])
    parser.add_argument("--features", nargs="+", choices=[*CALLS, *USES], default=[*CALLS, *USES])
    arguments = parser.parse_args()
    for rows in arguments.rows:
        print(f"{rows:,} rows: the command, and Python")
        with TemporaryDirectory() as folder:
            write_farms(Path(folder, "farms.csv"), rows, seed=0)
            write_farms(Path(folder, "new.csv"), rows // 4, seed=1)
            for name in dict.fromkeys(["fit", *arguments.features]):
                figures = (run_python(words, folder) for words in both_ways(name))
                cells = (f"{seconds:6.1f} s {peak:6,.0f} MB" for seconds, peak in figures)
                print(f"{name:20}", *cells, flush=True)
