"""A saved model as a scikit-learn regressor. The commands avoid it, as the import is slow."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from svrbench.api.kernel import Kernel
from svrbench.arrays import Array, check_values
from svrbench.errors import InputError
from svrbench.registry.plugin_files import add_plugin_files
from svrbench.saved import archive
from svrbench.saved.model import KernelModel, refitted


class FittedModel(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A fitted scikit-learn regressor that predicts from a table as users have it.

    `svrbench.fit` makes one, and `svrbench.load` reads one.

    Attributes
    ----------
    kernel
        With its data-dependent defaults filled in.
    rows, coefficients, intercept
        The prepared support vectors, and their weights in the target's own units.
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
    rows = property(lambda self: self.current.rows)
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
        arrays = [a if a is None else np.asarray(a, float).ravel() for a in (y, sample_weight)]
        for name, values in zip(("y", "sample_weight"), arrays, strict=True):
            if values is not None:
                if len(values) != len(columns[0].values):
                    raise InputError(f"{name} must have one number for each row of X.")
                check_values(values, name)
        if (weights := arrays[1]) is not None and (weights.min() < 0 or not weights.any()):
            raise InputError("sample_weight must have no negative entry, and not be all zero.")
        self.refitted_ = refitted(self.model, columns, *arrays)
        return self

    def save(self, path: str | Path) -> None:
        """Write it to one file, which `svrbench.load` and `svrbench predict` read."""
        archive.save(self.current, path)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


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
