"""Compare the test error of a bare `svrbench tune --save` and `predict` with that of its peers.

All sides get the same training rows of a random split, and never see the test targets. The files
of `real_tables.py` must be in the given folders. Results are added to `--out` as they come, and a
second run goes on from there.
"""

import argparse
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.stats import gmean

import accuracy_peers
import svrbench
from command import run_python
from real_tables import SET_ASIDE, SIZES, TABLES, split

OURS = {"svrbench": [], "equal-widths": ["--model", "l1,l2,glmm"]}
SIDES = ["svrbench", "catboost", "xrfm", "tuned-boosting", "equal-widths"]
KEY = ["size", "table", "seed"]


def ours(
    train: pd.DataFrame, test: pd.DataFrame, flags: list[str]
) -> tuple[np.ndarray, float, str]:
    """The predictions, the seconds of the whole `tune` process, and what it chose."""
    with TemporaryDirectory() as folder:
        train.to_parquet(Path(folder, "train.parquet"), index=False)
        test.drop(columns="y").to_parquet(Path(folder, "test.parquet"), index=False)
        tune = "-m svrbench tune --data train.parquet --target y --save model.svr"
        seconds, _ = run_python([*tune.split(), *flags], folder)
        run_python(
            ["-m", "svrbench", "predict", "model.svr", "test.parquet", "--out=p.csv"], folder
        )
        params = svrbench.load(Path(folder, "model.svr")).about["params"]
        names = "model", "kernel", "target_transform", "feature_transform"
        winner = " ".join(params.get(name, "none") for name in names)
        return pd.read_csv(Path(folder, "p.csv")).prediction.to_numpy(), seconds, winner


def measure(side: str, train: pd.DataFrame, test: pd.DataFrame, budget: float) -> dict:
    """One side's test RMSE and its seconds. `budget` is the time that svrbench took."""
    if side in OURS:
        predicted, seconds, winner = ours(train, test, OURS[side])
    else:
        began, limit = time.perf_counter(), [budget] * (side == "tuned-boosting")
        predicted = getattr(accuracy_peers, side.replace("-", "_"))(train, test, *limit)
        seconds = time.perf_counter() - began
        winner = ""
    error = float(np.sqrt(np.mean((predicted - test.y) ** 2)))
    return {"rmse": error, "seconds": seconds, "winner": winner}


def summarise(results: pd.DataFrame) -> None:
    """Print each side's RMSE over CatBoost's: by table, and then for each group of tables."""
    errors = results.pivot(index=KEY, columns="side", values="rmse")
    ratios = errors.div(errors.catboost, axis=0).groupby(KEY[:2]).agg(gmean)
    for size, own in ratios.drop(columns="catboost").groupby("size"):
        own = own.droplevel("size")
        print(f"\n{size}\n{own.round(3).to_string()}")
        is_aside = own.index.isin(SET_ASIDE)
        for name, part in {
            "design": own[~is_aside],
            "set aside": own[is_aside],
            "all": own,
        }.items():
            for side, values in part.items():
                if len(values := values.dropna()):
                    print(
                        f"{name:10}{side:15} geometric mean {gmean(values):.3f}, wins "
                        f"{(values < 1).sum()} of {len(values)}, worst {values.max():.3f}"
                    )
        seconds = results[results["size"] == size].groupby("side").seconds
        print(seconds.agg(["median", "max"]).round(1).add_suffix(" seconds").to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path("accuracy.csv"))
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--sides", nargs="*", choices=SIDES, default=SIDES[:4])
    parser.add_argument("--seeds", nargs="+", type=int, default=[10])
    given = parser.parse_args()
    rows = pd.read_csv(given.out).to_dict("records") if given.out.exists() else []
    for seed, size, name in product(given.seeds, given.sizes, given.tables):
        if not (parts := split(TABLES[name].frame(given.folders), size, seed)):
            continue
        key = dict(zip(KEY, (size, name, seed), strict=True))
        done = {row["side"]: row for row in rows if key.items() <= row.items()}
        for side in (side for side in SIDES if side in given.sides and side not in done):
            budget = done["svrbench"]["seconds"] if side == "tuned-boosting" else 0.0
            done[side] = {**key, "side": side, **measure(side, *parts, budget)}
            rows.append(done[side])
            print(*done[side].values(), flush=True)
            pd.DataFrame(rows).to_csv(given.out, index=False)
    summarise(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
