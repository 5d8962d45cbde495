"""Generated tables with a time, and the split that svrbench makes of them."""

import numpy as np
import pandas as pd

from tables import combination_of

ONE = {"models": "l2", "kernels": "rbf", "backends": "native", "jobs": 1, "progress": False}


def shops(seed=0, days=60, freq="D", missing=0.0, count=3):
    """Sales with a weekly pattern and a promotion, in shuffled rows of which some are missing."""
    rng = np.random.default_rng(seed)
    times = pd.date_range("2024-01-01", periods=days, freq=freq)
    frame = pd.MultiIndex.from_product([times, list("abcdefg")[:count]], names=["day", "shop"])
    frame, rows = frame.to_frame(index=False), days * count
    frame["promo"], frame["rain"] = rng.integers(2, size=rows), rng.gamma(2, size=rows)
    frame["sky"] = rng.choice(["clear", "grey", "dark"], rows)
    frame["y"] = 50 + 20 * (frame.day.dt.day_of_week > 4) + 9 * frame.promo + rng.normal(size=rows)
    frame["y"] += 30 * frame.shop.factorize()[0]
    return frame.sample(frac=1 - missing, random_state=seed).reset_index(drop=True)


def features(frame, **options):
    """The features that svrbench derives, with the index of the rows that they are for."""
    table = combination_of(frame, target="y", **options).source.table
    columns = {column.name: column.values for column in table.columns}
    return pd.DataFrame(columns, frame.index[table.positions])


def lagged(frame, lag, **options):
    """The target's value `lag` earlier, as svrbench has it."""
    found = features(frame, **options)
    return found["level of y"] + found.get(f"y {lag} before", 0)


def sides(frame, index=0, **options):
    """The training rows and the test rows of one split."""
    combination = combination_of(frame, target="y", **options)
    table = combination.source.table
    return [frame.iloc[table.positions[side]] for side in combination.splitter.rows(table, index)]
