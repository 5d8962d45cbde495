"""Time `native` on a kernel that LIBSVM lacks, against LIBSVM on its precomputed matrix.

The peer's time includes the matrix, from SciPy and NumPy.
"""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn import svm

from contest import CACHE_MB, gap, timed
from inputs import load
from svrbench import SVR, Penalty


def race(name: str, C: float) -> None:
    x, y = load(name, 8000)
    length = np.sqrt(x.shape[1])

    def peer() -> svm.SVR:
        matrix = cdist(x, x) * (np.sqrt(3) / length)
        matrix = (1 + matrix) * np.exp(-matrix)
        return svm.SVR(kernel="precomputed", C=C, cache_size=CACHE_MB).fit(matrix, y)

    theirs, fitted = timed(peer)
    tol = gap(fitted, x, y, Penalty(tube=0.1, box=C), "matern", gamma=1 / length)
    svr = SVR(kernel="matern", gamma=1 / length, C=C, tol=tol)
    ours, _ = timed(lambda: svr.fit(x, y))
    print(f"{name:12} C={C:<3} LIBSVM {theirs:.2f} s, native {ours:.2f} s: {theirs / ours:.1f}x")


for name in "power-plant", "casp", "bike-hour":
    for C in 1, 10:
        race(name, C)
