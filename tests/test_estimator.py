import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import oracle
from sample_plugins import Cauchy, Huber, Lazy
from svrbench import SVR, InputError

X, Y = oracle.wave(80)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", rbf_kernel])
def test_attributes_match_scikit_learns(kernel):
    ours = SVR(kernel=kernel, tol=1e-9).fit(X, Y)
    theirs = svm.SVR(kernel=kernel, tol=1e-9).fit(X, Y)
    names = ["support_", "dual_coef_", "intercept_", "n_support_", "shape_fit_", "fit_status_"]
    names += ["support_vectors_"] * isinstance(kernel, str) + ["coef_"] * (kernel == "linear")
    for name in names:
        np.testing.assert_allclose(
            getattr(ours, name), getattr(theirs, name), atol=1e-3, strict=True
        )
    assert hasattr(ours, "coef_") == (kernel == "linear")


def test_a_precomputed_kernel_cross_validates():
    found = cross_val_predict(SVR(kernel="precomputed", tol=1e-9), rbf_kernel(X), Y)
    expected = cross_val_predict(svm.SVR(gamma="auto", tol=1e-9), X, Y)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("model", ["l1", "l2", "glmm"])
def test_a_weight_counts_as_copies(model):
    weights = np.random.default_rng(0).integers(0, 4, len(Y))
    weighted = SVR(model=model, tol=1e-10).fit(X, Y, sample_weight=weights)
    copied = SVR(model=model, tol=1e-10).fit(X.repeat(weights, 0), Y.repeat(weights))
    np.testing.assert_allclose(weighted.predict(X), copied.predict(X), atol=1e-4)
    assert weights[weighted.support_].all()


@pytest.mark.parametrize("kernel", [*oracle.KERNELS, Cauchy])
def test_sparse_input_gives_the_dense_answer(kernel):
    x = sparse.random(len(Y), 200, 0.03, "csc", random_state=0)
    expected = SVR(kernel=kernel, tol=1e-9).fit(x.toarray(), Y).predict(x.toarray())
    svr = SVR(kernel=kernel, tol=1e-9).fit(x, Y)
    np.testing.assert_allclose(svr.predict(x), expected, atol=1e-4)
    np.testing.assert_allclose(svr.predict(x.toarray()), expected, atol=1e-4)


def test_a_fitted_model_pickles_with_its_column_names():
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    svr = SVR(kernel=Cauchy, kernel_params={"width": 2}).fit(frame, Y)
    copy = pickle.loads(pickle.dumps(svr))
    np.testing.assert_array_equal(copy.predict(frame), svr.predict(frame))
    assert copy.kernel_ == Cauchy(width=2)
    with pytest.raises(ValueError, match="feature names"):
        copy.predict(frame[["c", "b", "a"]])


def test_stopping_short_warns():
    with pytest.warns(ConvergenceWarning, match="above tol"):
        svr = SVR(backend=Lazy).fit(X, Y)
    assert svr.gap_ == pytest.approx(1)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"kernel": "rfb"}, "Did you mean 'rbf'"),
        ({"model": "sklearn"}, "is a baseline"),
        ({"C": 0}, "C of l1 must be a number above 0"),
        ({"model": Huber(), "C": 5}, "C has no effect"),
        ({"tol": 0}, "tol must be"),
        ({"kernel_params": {"gama": 1}}, "Did you mean 'gamma'"),
        ({"kernel": "precomputed"}, "must be square"),
    ],
)
def test_a_wrong_parameter_is_explained(params, message):
    with pytest.raises(InputError, match=message):
        SVR(**params).fit(X, Y)


@parametrize_with_checks([SVR(), SVR(model="glmm", kernel="linear")])
def test_scikit_learns_own_checks(estimator, check):
    if "sample_weight_equivalence" in repr(check):  # they compare predictions to seven digits
        estimator = clone(estimator).set_params(tol=1e-14)
    check(estimator)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("workers", ["threading", "loky", "multiprocessing"])
def test_a_grid_search_in_threads_or_processes(workers):
    x, y = oracle.wave(1200)  # enough rows for each fit to use threads of its own
    SVR().fit(x, y)
    scores = []
    for regressor in SVR(tol=1e-8), svm.SVR(tol=1e-6):
        pipeline = make_pipeline(StandardScaler(), regressor)
        with parallel_config(backend=workers):
            search = GridSearchCV(pipeline, {"svr__C": [0.3, 3]}, cv=3, n_jobs=2).fit(x, y)
        scores.append(search.cv_results_["mean_test_score"])
    np.testing.assert_allclose(*scores, atol=1e-5)


def test_a_sparse_column_with_a_large_offset_keeps_its_distances():
    x = np.hstack([X[:, :1] + 1.7e9, np.eye(40)[np.arange(len(Y)) % 40]])
    expected = SVR(gamma=0.5, tol=1e-9).fit(x, Y).predict(x)
    found = SVR(gamma=0.5, tol=1e-9).fit(sparse.csr_matrix(x), Y).predict(sparse.csr_matrix(x))
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_failed_refit_leaves_no_model():
    svr = SVR().fit(X, Y)
    with pytest.raises(InputError):
        svr.fit(X[:, :2], np.full(len(Y), np.nan))
    with pytest.raises(NotFittedError):
        svr.predict(X[:, :2])


def test_a_keyword_that_is_left_out_leaves_the_plugins_own_default():
    found, expected = (SVR(model="quantile", **given).fit(X, Y) for given in ({}, {"epsilon": 0}))
    np.testing.assert_array_equal(found.dual_coef_, expected.dual_coef_)


def test_a_backend_that_cannot_fit_in_memory_is_refused():
    x = np.arange(3e6)[:, None]
    with pytest.raises(InputError, match=r"osqp needs about .* GB on 3,000,000"):
        SVR(backend="osqp").fit(x, x[:, 0])


def test_a_fit_loads_neither_mlflow_nor_cvxpy():
    code = (
        "import sys; from svrbench import SVR; SVR().fit([[0], [1]], [0, 1]);"
        "print({'mlflow', 'cvxpy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
