"""A model that predicts from a table as users have it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from svrbench.api.kernel import Kernel
from svrbench.arrays import Array
from svrbench.messages import warn
from svrbench.training.preprocessor import Preprocessor


@dataclass(frozen=True, eq=False)
class FittedModel:
    """f(x) = Σ coefficients[i] kernel(rows[i], x) + intercept, where `preprocessor` prepares x.

    `svrbench.fit` makes one, and `svrbench.load` reads one.

    Attributes
    ----------
    kernel
        With its data-dependent defaults filled in.
    rows, coefficients, intercept
        The prepared support vectors, and their weights in the target's own units.
    about
        How it was fitted: `params`, `status`, `gap`, `n_train` and `versions`.
    """

    kernel: Kernel
    preprocessor: Preprocessor = field(repr=False)
    rows: Array = field(repr=False)
    coefficients: Array = field(repr=False)
    intercept: float = field(repr=False)
    about: Mapping[str, Any]

    @property
    def features(self) -> list[str]:
        """The columns that it needs."""
        return [encoding.name for encoding in self.preprocessor.encodings]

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
        rows = self.preprocessor.read(data, options)
        if surprises := rows.surprises():
            warn(f"In {rows.sheet.title}: {'; '.join(surprises)}.", stacklevel=2)
        return self.evaluate(rows.features())

    def evaluate(self, features: Array) -> Array:
        """f, on rows that are already prepared."""
        sums = self.kernel.pairwise().predict(features, self.rows, self.coefficients)
        return sums + self.intercept

    def save(self, path: str | Path) -> None:
        """Write it to one file, which `svrbench.load` and `svrbench predict` read."""
        from svrbench.saved.archive import save

        save(self, path)
