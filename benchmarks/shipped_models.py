"""Time what a saved model adds to a fit: intervals, `explain`, and several targets at once."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from sklearn.inspection import permutation_importance

import svrbench
from contest import in_turns
from svrbench import SVR

TARGETS = 4


def table(rows: int, features: int) -> tuple[np.ndarray, np.ndarray]:
    """Standardised features, and targets that depend on them in different orders."""
    x, _ = make_friedman1(rows, features, random_state=0)
    rolled = [np.roll(x, -shift, axis=1).T for shift in range(TARGETS)]
    y = np.column_stack(
        [np.sin(np.pi * r[0] * r[1]) + 2 * (r[2] - 0.5) ** 2 + r[3] for r in rolled]
    )
    y += np.random.default_rng(0).normal(0, 0.1, y.shape)
    return (x - x.mean(axis=0)) / x.std(axis=0), (y - y.mean(axis=0)) / y.std(axis=0)


def several_targets(rows: int, features: int) -> None:
    x, y = table(rows, features)

    def together() -> np.ndarray:
        return SVR(C=3).fit(x, y).predict(x)

    def apart() -> np.ndarray:
        return np.column_stack([SVR(C=3).fit(x, own).predict(x) for own in y.T])

    difference = np.abs(together() - apart()).max()
    joint, separate = in_turns(together, apart, rounds=5)
    print(
        f"{TARGETS} targets, {rows:,} × {features}: {joint:.3f} s, {joint / separate:.2f} of the "
        f"separate fits' time; predictions differ by {difference:.0e}"
    )


def intervals(rows: int, **params: Any) -> None:
    x, y = table(rows, 10)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y[:, 0])
    fit = partial(svrbench.fit, data=frame, target="y", params=params, progress=False)
    model, new = fit(), frame[:2_000]
    ours, plain = in_turns(fit, lambda: SVR(tol=1e-6, **params).fit(x, y[:, 0]), rounds=3)
    ends, points = in_turns(lambda: model.predict_interval(new), lambda: model.predict(new))
    print(
        f"{rows:,} rows {params or ''}: fit with intervals {ours:.2f} s, SVR.fit {plain:.2f} s; "
        f"2,000 intervals {ends:.3f} s, predictions {points:.3f} s"
    )


def importance(rows: int) -> None:
    x, y = table(rows + 2_000, 10)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y[:, 0])
    model, new = svrbench.fit(data=frame[2_000:], target="y", progress=False), frame[:2_000]
    ours, theirs = in_turns(
        lambda: svrbench.explain(model, new),
        lambda: permutation_importance(model, new.drop(columns="y"), new.y),
        rounds=3,
    )
    print(f"{rows:,} rows: explain {ours:.2f} s, permutation_importance {theirs:.2f} s")


def main() -> None:
    for size in (200, 10), (6_000, 10), (3_000, 300):
        several_targets(*size)
    for rows in 500, 10_000, 50_000:
        intervals(rows)
    intervals(300_000, cell_size=4_000)
    for rows in 500, 10_000:
        importance(rows)


if __name__ == "__main__":
    main()
