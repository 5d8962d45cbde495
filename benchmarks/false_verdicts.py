"""How often the report's test drops a given one of several equally good models.

Each model is fitted afresh on every split, to features of its own that are as informative as any
other's. So every drop is wrong, and the rate should be at most 5%. With `--handicap`, the first
model's features are noisier, and the rate is the test's power.
"""

import argparse
import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from svrbench.api.scores import Score, score_of
from svrbench.arrays import Array, Index
from svrbench.evaluation.predictions import Predictions
from svrbench.evaluation.verdict import judge

KINDS = "plain", "copies", "grouped", "serial", "heavy"
DESIGNS = {"one split": (1, None), "5 repeats": (5, None), "5 folds": (5, 5)}
_FEATURES, _NEIGHBOURS, _PERSISTENCE = 3, 5, 0.9


def table(kind: str, rows: int, series: int, rng: np.random.Generator) -> tuple[Array, Index]:
    """Noise of shape (series, rows) with this kind of dependence, and each row's unit."""
    noise, units = rng.normal(size=(series, rows)), np.arange(rows)
    if kind == "copies":
        units = rng.integers(rows // 3, size=rows)
        noise = noise[:, units]
    elif kind == "grouped":  # of very unequal sizes, and with 80% of the variance between them
        sizes = rng.lognormal(0, 0.7, rows // 8)
        units = rng.choice(len(sizes), rows, p=sizes / sizes.sum())
        noise = 0.2**0.5 * noise + 0.8**0.5 * rng.normal(size=(series, len(sizes)))[:, units]
    elif kind == "serial":
        noise[:, 1:] *= (1 - _PERSISTENCE**2) ** 0.5
        noise = lfilter([1], [1, -_PERSISTENCE], noise)
    elif kind == "heavy":  # a squared error has a mean, but no variance
        noise = rng.standard_t(2.5, size=(series, rows)) / 2
    return noise, np.unique(units, return_inverse=True)[1]


def splits(
    design: str, units: Index, rng: np.random.Generator, *, in_time: bool
) -> Iterator[tuple[Index, Index]]:
    """The training and test rows of each split."""
    (count, folds), order = DESIGNS[design], rng.permutation(units.max() + 1)
    for split in range(count):
        if in_time:
            size = len(units) // max(count + 1, 5)
            start = len(units) - (split + 1) * size
            yield np.arange(start), np.arange(start, start + size)
        else:
            tested = order[split::5] if folds else rng.permutation(order)[::5]
            yield np.flatnonzero(~np.isin(units, tested)), np.flatnonzero(np.isin(units, tested))


def predict(learner: str, x: Array, y: Array, train: Index, test: Index) -> Array:
    """Each model's predictions, from `x` of shape (models, rows, features)."""
    known, new = x[:, train], x[:, test]
    if learner == "neighbours":
        distances = (known**2).sum(axis=2)[:, None] - 2 * new @ known.mT
        return y[train][distances.argpartition(_NEIGHBOURS)[..., :_NEIGHBOURS]].mean(axis=2)
    known, new = (np.insert(own, 0, 1, axis=2) for own in (known, new))
    return (new @ np.linalg.solve(known.mT @ known, known.mT @ y[train, None]))[..., 0]


def drop_rate(
    kind: str,
    design: str,
    *,
    rows: int = 200,
    learner: str = "linear",
    score: str = "r2",
    models: int = 20,
    draws: int = 200,
    handicap: float = 0,
    seed: int = 0,
) -> float:
    """The share of draws in which a given model is told from the best.

    Without a handicap the models are interchangeable, so it is a mean over all of them.
    """
    rng, measure, dropped = np.random.default_rng(seed), score_of(score), []
    folds = DESIGNS[design][1]
    for _ in range(draws):
        noise, units = table(kind, rows, 1 + models * _FEATURES, rng)
        y, own = noise[0], 1.5 * noise[1:].reshape(models, _FEATURES, rows).mT
        own[0] *= 1 + handicap
        entries: list[list[Predictions]] = [[] for _ in range(models)]
        for train, test in splits(design, units, rng, in_time=kind == "serial"):
            shared = Predictions(test, y[test], y[test], None, 0, 0, units[test], kind == "serial")
            predicted = predict(learner, y[:, None] + own, y, train, test)
            for entry, values in zip(entries, predicted, strict=True):
                entry.append(replace(shared, predicted=values))
        means = np.array([_mean_score(measure, entry, folds) for entry in entries])
        verdict = judge(measure, means, entries, folds, rows) if np.isfinite(means).all() else None
        if verdict:
            dropped.append(verdict.is_worse[: 1 if handicap else models].mean())
    return float(np.mean(dropped))


def _mean_score(measure: Score, entry: list[Predictions], folds: int | None) -> float:
    if not folds:
        return float(np.mean([split.score(measure) for split in entry]))
    return measure(*np.hstack([(split.actual, split.predicted) for split in entry]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 400])
    parser.add_argument("--learner", nargs="+", default=["linear", "neighbours"])
    defaults = {"score": "r2", "models": 20, "draws": 200, "handicap": 0.0, "seed": 0}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    options = vars(parser.parse_args())
    print(f"| Learner | Rows | Splits | {' | '.join(KINDS)} |")
    for learner, rows, design in itertools.product(options["learner"], options["rows"], DESIGNS):
        settings = options | {"learner": learner, "rows": rows}
        rates = (f"{drop_rate(kind, design, **settings):.1%}" for kind in KINDS)
        print(f"| {learner} | {rows} | {design} | {' | '.join(rates)} |", flush=True)
