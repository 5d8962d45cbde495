"""The benchmarks' data. Public sets are downloaded on first use."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from sklearn.preprocessing import scale

from svrbench.registry import installed
from svrbench_datasets.catalogue import BikeDay, BikeHour
from svrbench_datasets.download import cached_file


class _WholeBikeDay(BikeDay):
    left_out = BikeHour.left_out  # all eleven features, not the thesis's five


def bike_day_file() -> Path:
    return cached_file(BikeDay.url, BikeDay.member, BikeDay.files).resolve()


def load(name: str, rows: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Standardised features and target, shuffled. `friedman-D` is generated, with D features."""
    if name.startswith("friedman-"):
        x, y = make_friedman1(rows, int(name.split("-")[1]), noise=1.0, random_state=0)
    else:
        x, y = (_WholeBikeDay if name == "bike-day" else installed().find("dataset", name))().load()
        x = pd.get_dummies(x.sample(frac=1, random_state=0)[:rows])
        x = x.apply(pd.to_numeric).astype(float)  # dates too
        y = y[x.index]
    return np.ascontiguousarray(scale(x)), scale(y)
