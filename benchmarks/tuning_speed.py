"""Time a search of 30 trials: `svrbench tune` against Optuna over scikit-learn's `SVR`.

Both search the same ranges with 5 folds on two processes, and test on the same held-out rows, of at
most 5,000 in all. Each side is a whole process. Ours also certifies and logs to MLflow.
"""

import argparse
import json
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from command import run_python
from inputs import load

PEER = """
import json, optuna, pandas as pd
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.svm import SVR
train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv")
copies = train.groupby(list(train)).ngroup()  # as with us, the copies of a row stay together
y, y_test = train.pop("y"), test.pop("y")
scale = 1 / train.to_numpy().var() / train.shape[1]
folds = list(GroupKFold(5, shuffle=True, random_state={seed}).split(train, y, copies))

def score(trial):
    svr = SVR(
        C=trial.suggest_float("C", 1e-2, 1e3, log=True),
        epsilon=trial.suggest_float("epsilon", 1e-3, 1, log=True),
        gamma=trial.suggest_float("gamma", 0.01 * scale, 30 * scale, log=True),
        cache_size=2000,
    )
    return cross_val_score(svr, train.to_numpy(), y, cv=folds, n_jobs=2).mean()

optuna.logging.set_verbosity(optuna.logging.WARNING)
study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed={seed}))
study.optimize(score, n_trials=30)
best = SVR(**study.best_params, cache_size=2000).fit(train, y)
json.dump(best.score(test, y_test), open("score.json", "w"))
"""


def ours(folder: str, seed: int, *flags: str) -> tuple[float, float]:
    line = "-m svrbench tune --data train.csv --test-data test.csv --target y --scale none"
    line += f" --model l1 --kernel rbf --trials 30 --seed {seed} --out table.csv"
    seconds, _ = run_python([*line.split(), *flags], folder)
    return seconds, pd.read_csv(Path(folder, "table.csv")).r2.item()


def peer(folder: str, seed: int) -> tuple[float, float]:
    seconds, _ = run_python(["-c", PEER.format(seed=seed)], folder)
    return seconds, json.loads(Path(folder, "score.json").read_text())


SIDES = {
    "svrbench": ours,
    "cold": lambda folder, seed: ours(folder, seed, "--no-warm-start"),
    "random": lambda folder, seed: ours(folder, seed, "--search=random"),
    "optuna": peer,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="+", default=["abalone", "wine-white", "power-plant"])
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=["svrbench", "optuna"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    arguments = parser.parse_args()
    for seed, name, side in product(arguments.seeds, arguments.data, arguments.sides):
        x, y = load(name, 5000)
        frame = pd.DataFrame(x).add_prefix("x").assign(y=y)
        is_test = frame.groupby(list(frame), sort=False).ngroup() % 5 == seed % 5
        with TemporaryDirectory() as folder:
            frame[~is_test].to_csv(Path(folder, "train.csv"), index=False)
            frame[is_test].to_csv(Path(folder, "test.csv"), index=False)
            seconds, score = SIDES[side](folder, seed)
        print(f"seed {seed} {name:13}{side:10}{seconds:7.1f} s, test R² {score:.4f}", flush=True)


if __name__ == "__main__":
    main()
