"""A saved model as a scikit-learn regressor."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from svrbench.api.kernel import Kernel
from svrbench.arrays import Array, check_values, check_weights
from svrbench.errors import InputError, listed, unknown
from svrbench.messages import warn
from svrbench.registry.plugin_files import add_plugin_files
from svrbench.saved import archive
from svrbench.saved.forecast import forecast
from svrbench.saved.model import KernelModel, SavedModel, joined
from svrbench.saved.regressor_protocol import RegressorProtocol
from svrbench.training.intervals.calibration import LEVEL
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
    features, targets
        The columns that it needs, and those that it predicts. With several targets, the other
        attributes are those of `for_target`.
    """

    def __init__(self, model: SavedModel) -> None:
        self.model = model

    @property
    def current(self) -> SavedModel:
        """The model that predicts: the one that was given, until `fit` is called."""
        model: SavedModel = vars(self).get("refitted_", self.model)
        return model

    @property
    def _only(self) -> KernelModel:
        if len(self.targets) > 1:
            raise AttributeError(
                f"Each of {listed(self.targets)} has a model of its own. Choose one with "
                "for_target(name)."
            )
        return self.current.models[0]

    targets = property(lambda self: [model.target for model in self.current.models])
    kernel = property(lambda self: self._only.kernel)
    widths = property(lambda self: self._only.widths_by_name)
    rows = property(lambda self: dense_table(self._only.rows))
    coefficients = property(lambda self: self._only.coefficients)
    intercept = property(lambda self: self._only.intercept)
    preprocessor = property(lambda self: self._only.preprocessor)
    about = property(lambda self: self._only.about)
    features = property(lambda self: self.current.features)
    feature_names_in_ = property(lambda self: np.array(self.features, object))
    n_features_in_ = property(lambda self: len(self.features))

    def predict(self, data: Any, **options: Any) -> Array:
        """One number for each row, or of shape (rows, targets) for several targets.

        It warns of values that are unlike any in training.

        Parameters
        ----------
        data
            A DataFrame or a file, whose columns are matched by name; or an array, whose columns
            are in the order of the training table.
        **options
            Those of `svrbench.read_table`.
        """
        columns = list(self.current.apply(data, None, options).values())
        return columns[0] if len(columns) == 1 else np.column_stack(columns)

    def predict_interval(self, data: Any, level: float = 0.9, **options: Any) -> Array:
        """The lower and the upper end of an interval that holds the target with this probability.

        The shape is (rows, 2), or (rows, targets, 2) for several targets. `data` and `options` are
        as in `predict`.
        """
        columns = np.column_stack([*self.current.apply(data, LEVEL.read(level), options).values()])
        ends = columns.reshape(len(columns), len(self.targets), 3)[..., 1:]
        return ends[:, 0] if len(self.targets) == 1 else ends

    def forecast(self, history: Any, level: float | None = None, **options: Any) -> pd.DataFrame:
        """The times that follow `history` up to the horizon, each with its "prediction".

        A `level` such as 0.9 adds the "lower" and "upper" ends of an interval. `history` is a
        DataFrame or a file, and `options` are as in `predict`.
        """
        table, surprises = forecast(self.current, history, level, options)
        if surprises:
            warn(f"In the history: {'; '.join(surprises)}.", stacklevel=2)
        return table

    def for_target(self, name: str) -> Self:
        """The model of one of its targets."""
        if name not in self.targets:
            raise unknown("target", name, self.targets)
        return type(self)(self.current.models[self.targets.index(name)])

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the same model, parameters and columns on other rows, as cross-validation does."""
        from svrbench.saved.fitting import (
            Fitter,
            table_like,
        )  # predicting has no use for the solver

        models, tables, weights = self.model.models, self.model.read(X, {}), None
        rows, fitter = len(tables[0].parsed.kept), Fitter()
        check_values(targets := _per_row(y, "y", rows, len(models)), "y")
        if sample_weight is not None:
            check_weights(weights := _per_row(sample_weight, "sample_weight", rows, 1).ravel())
        parts = zip(models, tables, targets.T.copy(), strict=True)
        self.refitted_ = joined(
            [fitter.refit(m, table_like(m, x, y, weights)) for m, x, y in parts]
        )
        return self

    def save(self, path: str | Path) -> None:
        """Write it to one file, which `svrbench.load` and `svrbench predict` read."""
        archive.save(self.current, path)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"model": self.model}


def _per_row(values: Any, name: str, rows: int, columns: int) -> Array:
    array = np.asarray(values, float)
    if array.size != rows * columns or (columns > 1 and len(array) != rows):
        count = "one number" if columns == 1 else f"{columns} numbers"
        raise InputError(f"{name} must have {count} for each row of X.")
    return array.reshape(rows, columns)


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
