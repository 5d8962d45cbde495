"""Time sums, products, Tanimoto and stored kernels beside scikit-learn's SVR on their matrices.

    python benchmarks/kernel_speed.py 500 6000

scikit-learn is given the finished matrix, and NumPy's time to compute that is shown apart. A
precomputed matrix is tested for definiteness once for all of a worker's fits, which is not timed.
"""

import sys
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn import svm
from sklearn.metrics.pairwise import rbf_kernel

from svrbench import SVR, Array
from svrbench.api.precomputed import StoredKernel

GAMMA, BITS = 0.125, 2_048


def best_time(work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """The least seconds that `work` took, and its result."""
    times = []
    for _ in range(repeats):
        began = perf_counter()
        result = work()
        times.append(perf_counter() - began)
    return min(times), result


def tanimoto(x: Array) -> Array:
    """The Tanimoto matrix as one would write it in NumPy."""
    dots = x @ x.T
    return np.asarray(dots / (dots.diagonal()[:, None] + dots.diagonal() - dots))


def compare(rows: int) -> None:
    """Print one line for each kernel."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 8))
    y = np.sin(x[:, 0]) * x[:, 1] + x[:, 2] + 0.1 * rng.normal(size=rows)
    # A few bits are common and most are rare, with about 50 in a row, as in molecules.
    bits = (rng.random((rows, BITS)) < np.minimum(rng.pareto(1.5, BITS) / 70, 0.8)).astype(float)
    counts = bits * rng.integers(1, 5, bits.shape)
    activity = bits @ rng.normal(size=BITS) + rng.normal(size=rows)
    activity /= activity.std()
    rbf = partial(rbf_kernel, x, gamma=GAMMA)
    cases: list[tuple[str, Any, Any, Array, Callable[[], Array]]] = [
        ("rbf+linear", "rbf+linear", x, y, lambda: rbf() + x @ x.T),
        ("rbf*linear", "rbf*linear", x, y, lambda: rbf() * (x @ x.T)),
        ("tanimoto, bits", "tanimoto", bits, activity, lambda: tanimoto(bits)),
        ("tanimoto, sparse bits", "tanimoto", csr_matrix(bits), activity, lambda: tanimoto(bits)),
        ("tanimoto, counts", "tanimoto", counts, activity, lambda: tanimoto(counts)),
        ("precomputed", None, np.arange(rows)[:, None], y, rbf),
    ]
    repeats = 5 if rows < 2_000 else 1
    for name, kernel, features, target, build in cases:
        building, matrix = best_time(build, repeats)
        theirs = svm.SVR(kernel="precomputed")
        ours = SVR(kernel=kernel or stored(matrix), gamma=GAMMA)
        their_time, _ = best_time(partial(theirs.fit, matrix, target), repeats)
        our_time, _ = best_time(partial(ours.fit, features, target), max(repeats, 2))
        apart = np.abs(ours.predict(features) - theirs.predict(matrix)).max()
        times = " ".join(f"{1e3 * t:9.1f}" for t in (our_time, their_time, building))
        print(f"{name:22} {rows:6} {times} {apart:9.0e}", flush=True)


def stored(matrix: Array) -> type:
    """The kernel with which a worker fits a precomputed matrix, as a class that `SVR` takes."""
    state = vars(StoredKernel(matrix))
    members: dict[str, Any] = {"__init__": lambda self: vars(self).update(state)}
    return type("Stored", (StoredKernel,), members)


if __name__ == "__main__":
    print(f"{'kernel':22} {'rows':>6} {'svrbench':>9} {'sklearn':>9} {'matrix':>9} {'apart':>9}")
    for argument in sys.argv[1:] or ["500", "6000"]:
        compare(int(argument))
