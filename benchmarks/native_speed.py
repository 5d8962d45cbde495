"""Time `svrbench.SVR` against its peers, in one run and at equal accuracy.

Each peer runs at its default tolerance. The smallest duality gap that any of them reaches becomes
our `tol`. Rows go to a CSV file as they finish, for `native_report.py`.
"""

import argparse
import itertools
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import svm
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel

from contest import CACHE_MB, gap, timed
from inputs import load
from svrbench import SVR
from svrbench.registry import installed

SETS = [
    ("bike-day", 500),
    ("concrete", None),
    ("airfoil", None),
    ("abalone", None),
    ("wine-white", None),
    ("power-plant", None),
]
WIDE_SETS = [("friedman-200", 4000), ("friedman-1000", 4000)]
COSTS, WIDTHS = (1, 10, 100), (0.25, 1, 4)  # gamma is width / features
Row = dict[str, Any]


def peers() -> dict[str, Any]:
    from sklearnex.svm import SVR as IntelSVR

    return {"scikit-learn": svm.SVR, "intelex": IntelSVR}


def race(name: str, rows: int | None, rivals: dict[str, Any], **params: Any) -> Row:
    """Fit each rival, then ours. A rival maps (x, y, penalty, params) to a fitted SVR."""
    x, y = load(name, rows)
    row = {"data": name, "rows": len(y), **params}
    model, width = params.pop("model", "l1"), params.pop("width", 1)
    params |= {"gamma": width / x.shape[1], "coef0": 1}
    penalty = installed().find("model", model)(C=params["C"]).penalty()
    gaps = []
    for rival, fit in rivals.items():
        row[rival], fitted = timed(lambda fit=fit: fit(x, y, penalty, params))
        gaps.append(gap(fitted, x, y, penalty, **params))
    ours = SVR(model=model, tol=max(min(gaps), 1e-12), cache_size=CACHE_MB, **params)
    row["svrbench"], _ = timed(lambda: ours.fit(x, y))
    return row | {"tol": ours.tol, "gap": gap(ours, x, y, penalty, **params)}


def libraries(*names: str) -> dict[str, Any]:
    return {
        name: lambda x, y, _, params, cls=cls: cls(cache_size=CACHE_MB, **params).fit(x, y)
        for name, cls in peers().items()
        if name in names or not names
    }


def precomputed(x: np.ndarray, y: np.ndarray, penalty: Any, params: Row) -> Any:
    if params["kernel"] == "rbf":
        matrix = rbf_kernel(x, gamma=params["gamma"])
    else:
        matrix = euclidean_distances(x)
        np.exp(np.multiply(matrix, -params["gamma"], out=matrix), out=matrix)
    matrix[np.diag_indices(len(y))] += penalty.ridge
    box = min(penalty.box, 1e6)
    return svm.SVR(kernel="precomputed", C=box, epsilon=penalty.tube, cache_size=CACHE_MB).fit(
        matrix, y
    )


def rbf() -> Iterator[Row]:
    for (name, rows), C, width in itertools.product(SETS, COSTS, WIDTHS):
        yield race(name, rows, libraries(), kernel="rbf", C=C, width=width)
    # On the two largest, where a peer takes minutes, each C and width once: the two diagonals.
    for name, widths in ("bike-hour", WIDTHS), ("casp", WIDTHS[::-1]):
        for C, width in zip(COSTS, widths, strict=True):
            yield race(name, None, libraries(), kernel="rbf", C=C, width=width)


def wide() -> Iterator[Row]:
    """RBF on many features, against intelex alone: it is the faster peer there."""
    for (name, rows), C, width in itertools.product(WIDE_SETS, COSTS, WIDTHS):
        yield race(name, rows, libraries("intelex"), kernel="rbf", C=C, width=width)


def poly() -> Iterator[Row]:
    for (name, rows), C in itertools.product([*SETS, WIDE_SETS[0]], (1, 10)):
        yield race(name, rows, libraries(), kernel="poly", C=C)


def linear() -> Iterator[Row]:
    cases = [
        ("casp", 5000, 1),
        ("casp", 5000, 10),
        ("power-plant", None, 1),
        ("power-plant", None, 10),
    ]
    for name, rows, C in [*cases, ("bike-hour", None, 1), ("friedman-200", 5000, 0.1)]:
        row = race(name, rows, libraries("scikit-learn"), kernel="linear", C=C)
        x, y = load(name, rows)
        liblinear = svm.LinearSVR(C=C, epsilon=0.1, max_iter=10**8, random_state=0)
        row["LinearSVR"], _ = timed(lambda x=x, y=y, liblinear=liblinear: liblinear.fit(x, y))
        yield row


def others() -> Iterator[Row]:
    variants = [
        ("l2", "rbf", 1),
        ("glmm", "rbf", 1),
        ("l1", "laplacian", 4),
        ("l1", "exponential", 2),
    ]
    inputs = [
        ("abalone", 2000, 1),
        ("casp", 2000, 10),
        ("power-plant", 8000, 1),
        ("bike-hour", 8000, 10),
    ]
    for (model, kernel, width), (name, rows, C) in itertools.product(variants, inputs):
        row = race(
            name, rows, {"libsvm": precomputed}, model=model, kernel=kernel, C=C, width=width
        )
        if rows == 2000:
            x, y = load(name, rows)
            general = SVR(model=model, kernel=kernel, C=C, gamma=width / x.shape[1], tol=row["tol"])
            fits = [general.set_params(backend=b).get_params() for b in ("osqp", "scs", "clarabel")]
            row["best QP"] = min(timed(lambda p=p, x=x, y=y: SVR(**p).fit(x, y))[0] for p in fits)
        yield row


def predict() -> Iterator[Row]:
    x, y = load("casp")
    for trained, rows in (10_000, 20_000), (10_000, 1), (100, 1):
        row: Row = {"data": f"casp, trained on {trained:,}", "rows": rows}
        for name, cls in {"scikit-learn": svm.SVR, "svrbench": SVR}.items():
            fitted, calls = cls().fit(x[:trained], y[:trained]), 1 if rows > 1 else 200
            seconds, _ = timed(
                lambda f=fitted, c=calls, r=rows: [f.predict(x[-r:]) for _ in range(c)]
            )
            row[name] = seconds / calls
        yield row


def tiny() -> Iterator[Row]:
    for name, kernel in itertools.product(("concrete", "abalone"), ("rbf", "linear", "poly")):
        x, y = load(name, 100)
        row: Row = {"data": name, "rows": 100, "kernel": kernel}
        for rival, cls in {"scikit-learn": svm.SVR, "svrbench": SVR}.items():
            svr = cls(kernel=kernel)
            row[rival] = timed(lambda s=svr, x=x, y=y: [s.fit(x, y) for _ in range(50)])[0] / 50
        yield row


def _alone(name: str, rows: int | None, model: str) -> Row:
    x, y = load(name, rows)
    seconds, svr = timed(lambda: SVR(model=model).fit(x, y))
    # Linux only. `getrusage` would not do: it inherits the parent's peak.
    kilobytes = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return {
        "data": name,
        "rows": len(y),
        "model": model,
        "svrbench": seconds,
        "gap": svr.gap_,
        "GB": kilobytes / 1e6,
    }


def large() -> Iterator[Row]:
    for case in ("casp", None, "l1"), ("casp", None, "l2"), ("friedman-10", 200_000, "l1"):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            yield fresh.submit(_alone, *case).result()


PARTS = {part.__name__: part for part in (tiny, predict, others, linear, poly, large, rbf, wide)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", help="the CSV file to write")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    SVR().fit(*load("concrete"))  # compiles, off the clock
    rows = []
    for part in arguments.parts:
        for row in PARTS[part]():
            rows.append({"part": part, **row})
            print(
                *(
                    f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}"
                    for k, v in rows[-1].items()
                ),
                flush=True,
            )
            pd.DataFrame(rows).to_csv(arguments.out, index=False)


if __name__ == "__main__":
    main()
