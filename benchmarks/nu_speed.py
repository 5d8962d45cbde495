"""Time `SVR(model="nu")` against scikit-learn's `NuSVR`, at equal accuracy.

    python benchmarks/nu_speed.py [DATA...]

NuSVR runs at its default tolerance. The duality gap of the ν-problem that it reaches becomes our
`tol`, and both gaps are computed afresh from the fitted coefficients.
"""

import sys

import pandas as pd
from scipy.stats import gmean
from sklearn.svm import NuSVR

from contest import CACHE_MB, gap, timed
from inputs import load
from svrbench import SVR, Penalty

SETS = {"abalone": None, "wine-white": None, "power-plant": None, "casp": 16_000}
# Kernel, C, nu, and gamma times the number of features.
SETTINGS = [
    ("rbf", 1, 0.1, 1),
    ("rbf", 1, 0.2, 4),
    ("rbf", 1, 0.5, 1),
    ("rbf", 1, 0.8, 4),
    ("rbf", 10, 0.2, 1),
    ("rbf", 10, 0.8, 0.25),
    ("rbf", 100, 0.5, 0.25),
    ("linear", 1, 0.5, 1),
]


def race(name: str, kernel: str, C: float, nu: float, width: float) -> dict[str, object]:
    x, y = load(name, SETS[name])
    params = {"kernel": kernel, "gamma": width / x.shape[1]}
    theirs = NuSVR(C=C, nu=nu, cache_size=CACHE_MB, **params)
    their_time, _ = timed(lambda: theirs.fit(x, y))
    tol = gap(theirs, x, y, Penalty(box=C, nu=nu), **params)
    ours = SVR(model="nu", C=C, nu=nu, tol=tol, cache_size=CACHE_MB, **params)
    our_time, _ = timed(lambda: ours.fit(x, y))
    reached = gap(ours, x, y, Penalty(box=C, nu=nu), **params)
    setting = {"data": name, "rows": len(y), "kernel": kernel, "C": C, "nu": nu, "width": width}
    times = {"NuSVR": their_time, "svrbench": our_time, "ratio": their_time / our_time}
    return setting | times | {"tol": tol, "gap": reached}


if __name__ == "__main__":
    table = pd.DataFrame(race(name, *each) for name in sys.argv[1:] or SETS for each in SETTINGS)
    print(table.to_string(index=False, float_format="{:.3g}".format))
    print(table.groupby(["data", "kernel"], sort=False).ratio.agg([gmean, "min"]).round(1))
    print("Our gap was at most NuSVR's in every case:", bool((table.gap <= table.tol).all()))
