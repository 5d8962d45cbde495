"""A saved model as a scikit-learn regressor."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from svrbench.api.kernel import Kernel
from svrbench.arrays import Array, check_values, check_weights
from svrbench.errors import InputError
from svrbench.registry.plugin_files import add_plugin_files
from svrbench.saved import archive
from svrbench.saved.model import KernelModel, refitted
from svrbench.saved.regressor_protocol import RegressorProtocol
from svrbench.training.sparse_rows import dense_table


class FittedModel(RegressorProtocol):
    """A fitted scikit-learn regressor that predicts from a table as users have it.

    `svrbench.fit` makes one, and `svrbench.load` reads one.

    Attributes
    ----------
    kernel
        With its data-dependent defaults filled in.
    rows, coefficients, intercept
        The prepared support vectors, and their weights in the target's own units.
    widths
        Each column's width, by name. In a sum of kernels, it is an average over the terms.
    about
        How it was fitted: `params`, `status`, `gap`, `n_train` and `versions`.
    features
        The columns that it needs.
    """

    def __init__(self, model: KernelModel) -> None:
        self.model = model

    @property
    def current(self) -> KernelModel:
        """The model that predicts: the one that was given, until `fit` is called."""
        model: KernelModel = vars(self).get("refitted_", self.model)
        return model

    kernel = property(lambda self: self.current.kernel)
    widths = property(lambda self: self.current.widths_by_name)
    rows = property(lambda self: dense_table(self.current.rows))
    coefficients = property(lambda self: self.current.coefficients)
    intercept = property(lambda self: self.current.intercept)
    preprocessor = property(lambda self: self.current.preprocessor)
    about = property(lambda self: self.current.about)
    features = property(lambda self: self.current.features)
    feature_names_in_ = property(lambda self: np.array(self.features, object))
    n_features_in_ = property(lambda self: len(self.features))

    def predict(self, data: Any, **options: Any) -> Array:
        """One number for each row. It warns of values that are unlike any in training.

        Parameters
        ----------
        data
            A DataFrame or a file, whose columns are matched by name; or an array, whose columns
            are in the order of the training table.
        **options
            Those of `svrbench.read_table`.
        """
        return self.current.predict(data, **options)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the same model, parameters and columns on other rows, as cross-validation does."""
        columns = self.model.preprocessor.read(X, {}).columns
        rows, weights = len(columns[0].values), None
        check_values(targets := _one_per_row(y, "y", rows), "y")
        if sample_weight is not None:
            check_weights(weights := _one_per_row(sample_weight, "sample_weight", rows))
        self.refitted_ = refitted(self.model, columns, targets, weights)
        return self

    def save(self, path: str | Path) -> None:
        """Write it to one file, which `svrbench.load` and `svrbench predict` read."""
        archive.save(self.current, path)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"model": self.model}


def _one_per_row(values: Any, name: str, rows: int) -> Array:
    array = np.asarray(values, float).ravel()
    if len(array) != rows:
        raise InputError(f"{name} must have one number for each row of X.")
    return array


def load(
    path: str | Path, plugins: Sequence[type[Kernel]] = (), *, plugin: Any = ()
) -> FittedModel:
    """Read a saved model. The file holds no code, so none runs.

    Parameters
    ----------
    path
        A file from `svrbench fit`, `svrbench tune --save` or `FittedModel.save`.
    plugins
        The model's kernel class, if no installed package has it.
    plugin
        A Python file that defines that class, or a list of such files.
    """
    add_plugin_files(plugin)
    return FittedModel(archive.read(path, plugins))
