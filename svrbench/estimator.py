"""`SVR`: one model, one kernel, one backend, one fit."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from svrbench.api.cvxpy_backend import program_refusal
from svrbench.api.kernel import FeatureKernel, Kernel
from svrbench.api.model import Baseline
from svrbench.api.plugin import Plugin
from svrbench.api.training_options import TrainingOptions
from svrbench.arrays import Array, Index, Rows, check_values, check_weights
from svrbench.errors import InputError, NotApplicableError
from svrbench.estimator_plugins import plugin_of
from svrbench.gram.function_kernel import as_floats, as_rows, between, needs_floats, shape_of, take
from svrbench.gram.matrix import Gram
from svrbench.gram.pairwise import Lookup
from svrbench.gram.repair import convex
from svrbench.messages import warn
from svrbench.training.cells.fit import train_in_cells
from svrbench.training.dual_fit import TOL
from svrbench.training.expansion import kernel_sums
from svrbench.training.fit_progress import fit_progress
from svrbench.training.several_targets import joint_sums, train_each
from svrbench.training.train import Trained, TrainingSet, train
from svrbench.training.widths.source import check_count, width_source

_DENSE_ENOUGH = 0.1  # from this share of non-zeros, a dense copy is far faster and hardly larger


class SVR(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Support vector regression with a certified answer, in place of `sklearn.svm.SVR`.

    It predicts f(x) = Σ dual_coef_[0, i] k(support_vectors_[i], x) + intercept_[0], and scales
    nothing.

    Parameters
    ----------
    model, kernel, backend
        A plugin's name, its class, or an instance, which has its own parameters. `kernel` may
        also be a sum or a product of names, such as "rbf+linear"; a function of two sets of rows;
        or "precomputed". A function gets parts of X in X's own type, so X may be a DataFrame, an
        array of any dtype or a list of any objects.
    C, epsilon, lam, nu, quantile, expectile
        Passed to the model, if it has them. Here and below, None leaves the plugin's own default.
    gamma, sigma, degree, coef0
        Passed to the kernel, if it has them. For `poly`, `coef0` defaults to scikit-learn's 0.
    widths
        What each feature is divided by, in a kernel of a distance: "equal", "learned" from the
        training rows, or one number for each feature.
    cell_size
        Fit local models to cells of this many rows, so that time grows in step with the rows.
    fit_intercept
        If False, the model has no intercept.
    cache_size, max_iter
        Passed to the backend, if it has them. A `max_iter` of -1 leaves the backend's own limit.
    tol
        The relative duality gap to reach. A fit that stops short gives a `ConvergenceWarning`.
    model_params, kernel_params, backend_params
        Any other parameters of each plugin.
    verbose
        Show, on standard error, the time and the duality gap as it falls in a long fit.
    shrinking
        Accepted as in scikit-learn, and without effect.

    Attributes
    ----------
    support_, support_vectors_, dual_coef_, intercept_, n_support_, n_iter_, fit_status_, coef_
        As in scikit-learn.
    gap_
        The relative duality gap of the backend's answer, or None for a model's own program.
    tube_
        The tube's half-width, which `nu` chooses; or None if the rows have no one tube.
    kernel_
        The kernel plugin with its data-dependent defaults filled in, or None without a plugin.
    widths_
        Of shape (features,) or, for a sum of kernels, (terms, features). None if they are equal.
    cells_
        With local models, which support vectors are whose. A row may then be one several times.
    estimators_
        After a fit of several targets, the `SVR` of each. The other attributes then have a row or
        an entry for each target, and `support_` has the rows that any of them needs.
    """

    _needs_floats = True

    def __init__(
        self,
        *,
        model: Any = "l1",
        kernel: Any = "rbf",
        backend: Any = "native",
        C: float | None = None,
        epsilon: float | None = None,
        lam: float | None = None,
        nu: float | None = None,
        quantile: float | None = None,
        expectile: float | None = None,
        gamma: float | str = "scale",
        sigma: float | None = None,
        degree: int | None = None,
        coef0: float | None = None,
        widths: Any = "equal",
        cell_size: int | None = None,
        fit_intercept: bool = True,
        tol: float = 1e-5,
        cache_size: float | None = None,
        max_iter: int = -1,
        shrinking: bool = True,
        verbose: bool = False,
        model_params: Mapping[str, Any] | None = None,
        kernel_params: Mapping[str, Any] | None = None,
        backend_params: Mapping[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.kernel = kernel
        self.backend = backend
        self.C = C
        self.epsilon = epsilon
        self.lam = lam
        self.nu = nu
        self.quantile = quantile
        self.expectile = expectile
        self.gamma = gamma
        self.sigma = sigma
        self.degree = degree
        self.coef0 = coef0
        self.widths = widths
        self.cell_size = cell_size
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.shrinking = shrinking
        self.verbose = verbose
        self.model_params = model_params
        self.kernel_params = kernel_params
        self.backend_params = backend_params

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to X of shape (n, features), or (n, n) if precomputed, and y of shape (n,).

        With y of shape (n, targets), each target is fitted as it would be alone. A row of weight w
        counts as w copies of it.
        """
        for name in "dual_coef_", "estimators_":  # if this fit fails, no model is half updated
            self.__dict__.pop(name, None)
        model, backend = plugin_of(self, "model"), plugin_of(self, "backend")
        if isinstance(model, Baseline):
            raise InputError(
                f"{model.name} is a baseline, for sweeps. Give SVR a model such as l1."
            )
        if program_refusal(model, type(backend)):
            raise NotApplicableError(
                f"{model.name} writes its own cvxpy program, which {backend.name} cannot run. Give "
                "backend='clarabel'."
            )
        tol = TOL.read(self.tol)
        X, y = self._rows(X, reset=True), _targets(y)
        shape = shape_of(X)
        if len(y) != shape[0]:
            raise InputError(f"X has {shape[0]} rows and y has {len(y)}. Give one y for each.")
        check_values(y, "y")
        weights = _weights(sample_weight, len(y))
        options = self._options(shape)
        sets = [
            TrainingSet(
                X,
                np.ascontiguousarray(own),
                weights,
                self._kernel(X),
                width_source(options.widths, np.arange(shape[-1])),
                fit_intercept=options.fit_intercept,
            )
            for own in y.reshape(len(y), -1).T
        ]
        exact = partial(train, model=model, backend=backend, tol=tol)
        with fit_progress(model.name, shown=bool(self.verbose), in_logs=True):
            fits = train_each(sets, partial(train_in_cells, size=options.cell_size, trainer=exact))
        for trained in {trained.message: trained for trained in fits if trained.message}.values():
            category = UserWarning if trained.status.is_sound else ConvergenceWarning
            warn(trained.message, category, stacklevel=2)
        self.shape_fit_ = shape
        if y.ndim == 1:
            return self._keep(X, sets[0], fits[0])
        return self._keep_all(
            X, [copy(self)._keep(X, *own) for own in zip(sets, fits, strict=True)]
        )

    def _keep(self, X: Any, data: TrainingSet, trained: Trained) -> Self:
        """Set the attributes of a fit of one target."""
        self.kernel_ = data.kernel
        self.widths_: Any = data.widths and data.widths.squeezed
        fit = trained.expansion
        assert fit is not None
        self.cells_ = fit.cells
        self._keep_support(X, fit.support)
        self.dual_coef_ = fit.coefficients[None, :]
        self.intercept_ = np.array([fit.intercept])
        self.n_support_ = np.array([len(fit.support)], np.int32)
        self.n_iter_: Any = trained.iterations
        self.fit_status_ = int(not trained.status.is_sound)
        self.gap_: Any = trained.metrics.get("gap")
        self.tube_: Any = trained.metrics.get("tube")
        return self

    def _keep_all(self, X: Any, parts: list[Self]) -> Self:
        """Set the attributes of a fit of several targets, from the estimator of each."""
        self.estimators_, self.cells_ = parts, None
        is_shared = not any(part.widths_ is not None or part.cells_ for part in parts)
        self.kernel_ = parts[0].kernel_ if is_shared else None
        self._keep_support(X, np.unique(np.concatenate([part.support_ for part in parts])))
        sums = [np.bincount(p.support_, p.dual_coef_[0], self.shape_fit_[0]) for p in parts]
        self.dual_coef_ = np.array(sums, float)[:, self.support_]
        self.intercept_ = np.concatenate([part.intercept_ for part in parts])
        self.n_support_ = np.concatenate([part.n_support_ for part in parts])
        self.fit_status_ = max(part.fit_status_ for part in parts)
        for name in "n_iter_", "gap_", "tube_", "widths_":
            values = [getattr(part, name) for part in parts]
            setattr(self, name, None if values[0] is None else np.array(values))
        return self

    def _keep_support(self, X: Any, support: Index) -> None:
        self.support_ = support.astype(np.int32)
        self.support_vectors_ = np.empty((0, 0)) if self._precomputed else take(X, self.support_)

    def predict(self, X: Any) -> Array:
        """Predict for X of shape (m, features), or (m, training rows) if precomputed.

        The result has shape (m,), or (m, targets) after a fit of several.
        """
        check_is_fitted(self, "dual_coef_")
        return self._predict(self._rows(X, reset=False))

    def _predict(self, X: Any) -> Array:
        vectors, coefficients = self.support_vectors_, self.dual_coef_
        if len(coefficients) > 1 and self.kernel_ is None:
            return np.column_stack([part._predict(X) for part in self.estimators_])
        if self._precomputed:
            sums = X[:, self.support_] @ coefficients[0]
        elif self.kernel_ is None:
            rows, support = np.arange(shape_of(X)[0]), np.arange(len(self.support_))
            sums = between(self.kernel, X, vectors).predict(rows, support, coefficients[0])
        elif len(coefficients) > 1:
            sums = joint_sums(self.kernel_.pairwise(), X, vectors, coefficients)
        else:
            sums = kernel_sums(self.kernel_.pairwise(), X, vectors, coefficients[0], self.cells_)
        return np.asarray(sums + self.intercept_)

    @property
    def coef_(self) -> Array:
        """The weight of each feature, of shape (targets, features). It needs a linear kernel."""
        if not isinstance(getattr(self, "kernel_", None), FeatureKernel) or self.cells_:
            raise AttributeError("coef_ needs a fit with a linear kernel, and no cells.")
        assert isinstance(self.kernel_, FeatureKernel)
        kernel = self.kernel_.pairwise()
        return np.array([kernel.weights(self.support_vectors_, own) for own in self.dual_coef_])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._precomputed
        tags.input_tags.sparse = not self._precomputed
        tags.target_tags.multi_output = True
        return tags

    @property
    def _precomputed(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == "precomputed"

    @property
    def _is_function(self) -> bool:
        return callable(self.kernel) and not isinstance(self.kernel, Plugin | type)

    def _kernel(self, X: Rows) -> Kernel | Callable[[Index], Gram]:
        """The kernel plugin; or for a matrix or a function, the way to the Gram matrix of rows."""
        if self._precomputed:
            if X.shape[0] != X.shape[1]:
                raise InputError(f"A precomputed kernel must be square, but X has shape {X.shape}.")
            return lambda rows: convex(Gram(Lookup(X, "precomputed"), rows), None)
        if self._is_function:
            return lambda rows: convex(Gram(between(self.kernel, X, X), rows), None)
        kernel: Kernel = plugin_of(self, "kernel")
        return kernel

    def _options(self, shape: tuple[int, ...]) -> TrainingOptions:
        plain = TrainingOptions(fit_intercept=self.fit_intercept)
        options = replace(plain, widths=self.widths, cell_size=self.cell_size)
        if (self._precomputed or self._is_function) and options != plain:
            raise InputError("widths and cell_size need a kernel plugin, such as kernel='rbf'.")
        check_count(options.widths, shape[-1], "X")
        return options

    def _rows(self, X: Any, *, reset: bool) -> Rows:
        if self._is_function:
            return self._function_rows(X, reset=reset)
        # scikit-learn's checks take a tenth of a small fit, and longer than predicting one row. A
        # plain array passes them.
        is_plain = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
        if (
            reset
            or not is_plain
            or X.shape[1] != self.n_features_in_
            or hasattr(self, "feature_names_in_")
        ):
            X = validate_data(
                self,
                X,
                reset=reset,
                skip_check_array=is_plain and X.flags.c_contiguous,
                accept_sparse=False if self._precomputed else "csr",
                dtype=np.float64,
                order="C",
                ensure_all_finite=False,  # the check below names the place
            )
        check_values(X, "X", getattr(self, "feature_names_in_", None))
        if sparse.issparse(X) and X.nnz >= _DENSE_ENOUGH * X.shape[0] * X.shape[1]:
            return X.toarray()
        return X

    def _function_rows(self, X: Any, *, reset: bool) -> Any:
        """X as it was given; or as a float64 array, for a function that takes nothing else."""
        if reset:
            for name in "n_features_in_", "feature_names_in_":
                self.__dict__.pop(name, None)
        rows = as_rows(X)
        if reset:
            self._needs_floats = needs_floats(self.kernel, rows)
        if self._needs_floats:
            rows = as_floats(rows)
        if len(shape_of(rows)) == 2:
            validate_data(self, X, reset=reset, skip_check_array=True)
        return rows


def _targets(y: Any) -> Array:
    """y as floats: of shape (n,), or (n, targets) if there are several."""
    if type(y) is np.ndarray and y.dtype == np.float64 and y.ndim == 1:  # as for X in `_rows`
        return y
    if y is not None and np.ndim(values := np.asarray(y)) == 2 and values.shape[1] > 1:
        return np.asarray(check_array(y, dtype=np.float64, ensure_all_finite=False, input_name="y"))
    return np.asarray(column_or_1d(y, dtype=np.float64, warn=True))


def _weights(sample_weight: Any, rows: int) -> Array | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, np.float64)
    if weights.ndim == 0:
        weights = np.full(rows, weights)
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has shape {weights.shape}; it must be ({rows},).")
    check_weights(weights)
    return weights
