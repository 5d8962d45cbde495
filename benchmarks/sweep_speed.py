"""Time the whole matrix on the daily bike data: `svrbench sweep` against `plain_sweep.py`.

Each side runs in an empty folder, from the start of Python to its exit, and they take turns.
"""

import argparse
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from command import run_python
from inputs import bike_day_file
from svrbench import Problem
from svrbench.planning.options import Spec
from svrbench.planning.plan import plan
from svrbench.planning.spec import build_spec
from svrbench.registry import installed
from svrbench.training import preparation
from svrbench.training.dual_fit import training_gram
from svrbench.training.prepared import Split

OPTIONS = {
    "data": bike_day_file(),
    "target": "cnt",
    "drop": "instant,dteday,casual,registered",
}


def ours(folder: str, _split: Split) -> tuple[float, pd.Series]:
    flags = [f"--{name}={value}" for name, value in OPTIONS.items()]
    seconds, _ = run_python(["-m", "svrbench", "sweep", *flags, "--out=table.csv"], folder)
    table = pd.read_csv(Path(folder, "table.csv"))
    return seconds, table.set_index(
        table.model + "-" + table.kernel + "-" + table.backend
    ).gap.dropna()


def plain(folder: str, split: Split) -> tuple[float, pd.Series]:
    arrays = {name: getattr(split, name) for name in ("x_train", "y_train", "x_test")}
    np.savez(Path(folder, "split.npz"), **arrays, y_test=split.target.fitted(split.y_test))
    script = Path(__file__).resolve().with_name("plain_sweep.py")
    seconds, _ = run_python([script, "split.npz", "answers.npz"], folder)
    gaps = {}
    for name, beta in np.load(Path(folder, "answers.npz")).items():
        model, kernel = (
            installed().find(*pair)()
            for pair in zip(("model", "kernel"), name.split("-"), strict=False)
        )
        gram = training_gram(kernel.resolve(split.x_train), split.x_train)
        gaps[name] = Problem.of(model.penalty(), gram, split.y_train).certify(beta).gap
    return seconds, pd.Series(gaps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    combination = plan(build_spec(Spec, **OPTIONS))[0]
    split = preparation.prepare(combination.source.table, combination.splitter, 0)
    times = {ours: [], plain: []}
    for _ in range(parser.parse_args().rounds):
        for side in times:
            with TemporaryDirectory() as folder:
                seconds, gaps = side(folder, split)
            times[side].append(seconds)
            print(
                f"{side.__name__:6}{seconds:5.1f} s, {len(gaps)} answers, {(gaps > 1e-6).sum()} "
                f"above a gap of 1e-6, worst {gaps.max():.1e} ({gaps.idxmax()})",
                flush=True,
            )
    print(f"Ratio of medians: {median(times[plain]) / median(times[ours]):.2f}")


if __name__ == "__main__":
    main()
