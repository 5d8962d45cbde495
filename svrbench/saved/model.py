"""A kernel model with its preprocessing: what `fit` makes, a file holds and a server uses."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svrbench.api.kernel import Kernel
from svrbench.arrays import Array, Rows
from svrbench.data.sniff import PREDICTION
from svrbench.errors import InputError
from svrbench.messages import warn
from svrbench.training.expansion import Cells, kernel_sums
from svrbench.training.intervals.calibration import Calibration
from svrbench.training.preparation import feature_columns
from svrbench.training.preprocessor import NewRows, Preprocessor, new_source
from svrbench.training.sparse_rows import strips_like
from svrbench.training.transforms import TargetTransform
from svrbench.training.trend import Trend
from svrbench.training.widths.kernel import Widths, WithWidths, with_widths


class SavedModel(ABC):
    """What one file holds: a model for each of one or more targets."""

    @property
    @abstractmethod
    def models(self) -> tuple["KernelModel", ...]:
        """One for each target."""

    @property
    def features(self) -> list[str]:
        """The columns that it needs."""
        return list(dict.fromkeys(name for m in self.models for name in m.preprocessor.needed))

    def read(
        self, data: Any, options: Mapping[str, Any], *, labelled: bool = False
    ) -> list[NewRows]:
        """The rows of a path, a DataFrame or an array, as each of its models takes them."""
        source = new_source(data)
        return [m.preprocessor.read(source, options, labelled=labelled) for m in self.models]

    def outputs(self, rows: Sequence[NewRows], level: float | None = None) -> dict[str, Array]:
        """The columns "prediction" and, with a `level`, "lower" and "upper", for each target.

        With several targets, each name ends in its target's.
        """
        columns: dict[str, Array] = {}
        for model, own in zip(self.models, rows, strict=True):
            predicted = model.evaluate(x := own.features())
            found = {PREDICTION: predicted}
            if level is not None:
                found["lower"], found["upper"] = model.bounds(x, predicted, level)
            ending = f"_{model.target}" * (len(self.models) > 1)
            columns |= {name + ending: own.where_known(values) for name, values in found.items()}
        return columns

    def apply(self, data: Any, level: float | None, options: Mapping[str, Any]) -> dict[str, Array]:
        """`outputs` for `data`, with a warning of values that are unlike any in training."""
        rows = self.read(data, options)
        for warning in warnings_of(rows):
            warn(warning, stacklevel=3)
        return self.outputs(rows, level)


def surprises_of(rows: Sequence[NewRows]) -> list[str]:
    """What surprises any of the models in one table's rows, each said once."""
    return list(dict.fromkeys(surprise for own in rows for surprise in own.surprises()))


def warnings_of(rows: Sequence[NewRows]) -> list[str]:
    """One warning, if the rows have any values that are unlike those in training."""
    surprises = surprises_of(rows)
    return [f"In {rows[0].parsed.title}: {'; '.join(surprises)}."] * bool(surprises)


@dataclass(frozen=True, eq=False)
class SeveralTargets(SavedModel):
    """The models of several targets of one table."""

    parts: tuple["KernelModel", ...]

    @property
    def models(self) -> tuple["KernelModel", ...]:
        return self.parts


def joined(models: Sequence["KernelModel"]) -> SavedModel:
    """The one model, or all of them as one."""
    return models[0] if len(models) == 1 else SeveralTargets(tuple(models))


@dataclass(frozen=True, eq=False)
class KernelModel(SavedModel):
    """f(x) = Σ coefficients[i] kernel(rows[i], x) + intercept, where `preprocessor` prepares x.

    Attributes
    ----------
    plugin, widths
        The kernel plugin, and its widths unless they are equal. Together they are the `kernel`.
    target_transform
        The function of the target that f stands for. `predict` undoes it.
    cells
        If it has local models, which of the rows are whose.
    calibration
        Its errors on rows that it was not fitted on, after `target_transform`.
        Early formats have none.
    trend
        For a series, a line that is added to f, whose rows it also clips.
    about
        How it was fitted: `params`, `options`, `status`, `gap`, `n_train`, `scale`, `tol`,
        `versions`, the kinds of plugin that were `built_in`, the `last_time` of a series, and any
        `group_column` and `weights_column`.
    plugins
        The model, kernel and backend that fitted it, if that was in this process.
    """

    plugin: Kernel
    preprocessor: Preprocessor = field(repr=False)
    rows: Rows = field(repr=False)
    coefficients: Array = field(repr=False)
    intercept: float = field(repr=False)
    about: Mapping[str, Any] = field(repr=False)
    widths: Widths | None = field(default=None, repr=False)
    target_transform: TargetTransform = field(default_factory=TargetTransform)
    cells: Cells | None = field(default=None, repr=False)
    calibration: Calibration | None = field(default=None, repr=False)
    trend: Trend | None = field(default=None, repr=False)
    plugins: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @property
    def models(self) -> tuple["KernelModel", ...]:
        return (self,)

    @property
    def target(self) -> str:
        """The name of the column that it predicts."""
        return self.preprocessor.schema.named("target")[0]

    @property
    def kernel(self) -> Kernel:
        """The kernel of f."""
        return with_widths(self.plugin, self.widths)

    @property
    def widths_by_name(self) -> dict[str, float]:
        """Each column's width. In a sum of kernels, it is an average over the terms."""
        names = [encoding.name for encoding in self.preprocessor.encodings]
        if not isinstance(kernel := self.kernel, WithWidths) or not names:
            return dict.fromkeys(names, 1.0)
        columns = feature_columns(self.preprocessor.encodings)
        pairs = zip(columns, kernel.feature_scales(), strict=True)
        return {names[column]: float(1 / scale) for column, scale in pairs}

    def evaluate(self, features: Rows) -> Array:
        """The predictions for rows that are already prepared."""
        line: Array | float = 0.0
        if trend := self.trend:
            features, line = trend.clipped(features), trend.line(features, self.target_transform)
        kernel, strips = self.kernel.pairwise(), strips_like(self.rows, features)
        sums = np.concatenate(
            [kernel_sums(kernel, x, self.rows, self.coefficients, self.cells) for x in strips]
        )
        return self.target_transform.inverse(sums + self.intercept + line)

    def bounds(self, features: Rows, predicted: Array, level: float) -> tuple[Array, Array]:
        """The lower and the upper ends of the intervals around the predictions for these rows."""
        if self.calibration is None:
            raise InputError(
                "This model was saved by an earlier svrbench, which kept no errors to make "
                "intervals from. Fit it again."
            )
        centres = (transform := self.target_transform)(predicted)
        margins = self.calibration.margins(features, centres, level)
        return transform.inverse(centres - margins), transform.inverse(centres + margins)
