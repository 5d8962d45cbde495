"""Kernel functions and defaults behave as they do in scikit-learn."""

import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import svm
from sklearn.model_selection import cross_val_predict

import oracle
import svrbench
from svrbench import SVR, InputError

X, Y = oracle.wave(150)
MATRIX = oracle.matrix("rbf", X, X, 0.5)
WORDS = ["".join(np.array(list("abcdefgh"))[np.digitize(row, np.arange(-3, 4) / 2)]) for row in X]


def by_position(a, b):
    return MATRIX[np.ix_(a[:, 0], b[:, 0])]


def shared_bits(a, b):
    return (a[:, None] & b).sum(axis=2)


def shared_letters(a, b):
    return np.array([[len(set(one) & set(other)) for other in b] for one in a])


def by_name(a, b):
    same_word = a["word"].to_numpy()[:, None] == b["word"].to_numpy()
    return np.outer(a["size"], b["size"]) + same_word


def missing_as_zero(a, b):
    return np.nan_to_num(a) @ np.nan_to_num(b).T


CASES = {
    "integers": (by_position, np.arange(len(Y))[:, None]),
    "booleans": (shared_bits, X > 0),
    "list of strings": (shared_letters, WORDS),
    "array of strings": (shared_letters, np.array(WORDS)),
    "series of strings": (shared_letters, pd.Series(WORDS, index=range(len(Y), 0, -1))),
    "uneven lists": (shared_letters, [sorted(set(word)) for word in WORDS]),
    "column names": (by_name, pd.DataFrame({"size": X[:, 0], "word": WORDS})),
    "missing values": (missing_as_zero, np.where(X > 1.5, np.nan, X)),
}


@pytest.mark.parametrize(("kernel", "x"), CASES.values(), ids=CASES)
def test_a_kernel_function_gets_the_rows_as_they_were_given(kernel, x):
    weights = np.arange(110) % 3
    ours = SVR(kernel=kernel, tol=1e-10).fit(x[:110], Y[:110], weights)
    # scikit-learn numbers its support vectors wrongly after a weight of 0, so it gets a tiny one.
    theirs = svm.SVR(kernel=kernel, tol=1e-9).fit(x[:110], Y[:110], weights + 1e-12)
    found = pickle.loads(pickle.dumps(ours)).predict(x[110:])
    np.testing.assert_allclose(found, theirs.predict(x[110:]), atol=1e-4)
    assert ours.shape_fit_ == theirs.shape_fit_


def test_a_string_kernel_cross_validates():
    found = cross_val_predict(SVR(kernel=shared_letters, tol=1e-10), WORDS, Y)
    expected = cross_val_predict(svm.SVR(kernel=shared_letters, tol=1e-9), WORDS, Y)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("container", [pd.DataFrame, np.ndarray.tolist, np.float32])
def test_a_function_for_arrays_takes_any_table_of_numbers(container):
    def kernel(a, b):
        return np.exp(-0.5 * ((a[:, None] - b) ** 2).sum(axis=2))

    found = SVR(kernel=kernel, tol=1e-9).fit(container(X), Y).predict(container(X))
    np.testing.assert_allclose(found, svm.SVR(gamma=0.5, tol=1e-9).fit(X, Y).predict(X), atol=1e-4)


def test_a_function_gets_sparse_rows():
    x = sparse.coo_matrix(X * (X > 0))
    found = SVR(kernel=lambda a, b: (a @ b.T).toarray(), tol=1e-9).fit(x, Y).predict(x)
    expected = svm.SVR(kernel="linear", tol=1e-9).fit(x, Y).predict(x)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("x", "message"), [([], "no rows"), (None, "must be a list"), (WORDS[1:], "149")]
)
def test_unusable_rows_for_a_function_are_explained(x, message):
    with pytest.raises(InputError, match=message):
        SVR(kernel=shared_letters).fit(x, Y)


@dataclass(frozen=True)
class Quadratic(svrbench.Kernel):
    name = "quadratic"
    coef0: float = 2.0

    def __call__(self, a, b):
        return (a @ b.T + self.coef0) ** 2


@pytest.mark.parametrize(("given", "coef0"), [({}, 2), ({"coef0": 0}, 0), ({"coef0": 5}, 5)])
def test_an_outside_kernel_keeps_its_own_coef0_unless_one_is_given(given, coef0):
    found = SVR(kernel=Quadratic, tol=1e-9, **given).fit(X, Y)
    expected = svm.SVR(kernel="poly", degree=2, gamma=1, coef0=coef0, tol=1e-9).fit(X, Y)
    np.testing.assert_allclose(found.predict(X), expected.predict(X), atol=1e-3)


@pytest.mark.parametrize("kernel", ["poly", "polynomial", "sigmoid"])
def test_the_built_in_kernels_keep_scikit_learns_coef0(kernel):
    assert SVR(kernel=kernel).fit(X, Y).kernel_.coef0 == svm.SVR().coef0
