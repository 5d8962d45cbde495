"""A kernel model with its preprocessing: what `fit` makes, a file holds and a server uses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from svrbench.api.kernel import Kernel
from svrbench.arrays import Array
from svrbench.data.columns import Column
from svrbench.data.schema import Schema
from svrbench.errors import FitError, SvrbenchError, describe
from svrbench.messages import warn
from svrbench.registry import installed
from svrbench.training.preparation import target_scale
from svrbench.training.preprocessor import Preprocessor


@dataclass(frozen=True, eq=False)
class KernelModel:
    """f(x) = Σ coefficients[i] kernel(rows[i], x) + intercept, where `preprocessor` prepares x.

    Attributes
    ----------
    about
        How it was fitted: `params`, `status`, `gap`, `n_train`, `scale`, `tol` and `versions`.
    plugins
        The model, kernel and backend that fitted it, if that was in this process.
    """

    kernel: Kernel
    preprocessor: Preprocessor = field(repr=False)
    rows: Array = field(repr=False)
    coefficients: Array = field(repr=False)
    intercept: float = field(repr=False)
    about: Mapping[str, Any] = field(repr=False)
    plugins: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @property
    def features(self) -> list[str]:
        """The columns that it needs."""
        return [encoding.name for encoding in self.preprocessor.encodings]

    def predict(self, data: Any, **options: Any) -> Array:
        """One number for each row, with a warning of values that are unlike any in training."""
        rows = self.preprocessor.read(data, options)
        if surprises := rows.surprises():
            warn(f"In {rows.sheet.title}: {'; '.join(surprises)}.", stacklevel=3)
        return self.evaluate(rows.features())

    def evaluate(self, features: Array) -> Array:
        """f, on rows that are already prepared."""
        sums = self.kernel.pairwise().predict(features, self.rows, self.coefficients)
        return sums + self.intercept


def fit_columns(
    schema: Schema,
    columns: Sequence[Column],
    y: Array,
    weights: Array | None,
    plugins: Mapping[str, Any],
    about: Mapping[str, Any],
) -> tuple[KernelModel, str]:
    """Preprocess and train on all rows, by the `scale` and `tol` in `about`.

    Returns
    -------
    The model, and the reason if it predicts a constant.

    Raises
    ------
    FitError
        If the answer is not certified.
    """
    from svrbench.training.train import TrainingSet, train  # a sweep's parent has no use for Numba

    name = "-".join(about["params"][kind] for kind in ("model", "kernel", "backend"))
    preprocessor, x = Preprocessor.learn(schema, columns, weights, about["scale"] != "none")
    offset, unit = target_scale(y, weights, about["scale"])
    try:
        data = TrainingSet(x, (y - offset) / unit, weights, plugins["kernel"])
        trained = train(data, plugins["model"], plugins.get("backend"), tol=about["tol"])
    except SvrbenchError:
        raise
    except Exception as error:
        raise FitError(f"{name} failed. {describe(error)}") from error
    if not trained.status.is_sound:
        raise FitError(f"{name} could not be certified. {trained.message}")
    assert trained.expansion is not None
    assert data.kernel is not None
    found = {
        "status": str(trained.status),
        "gap": trained.metrics.get("gap"),
        "n_train": len(data.y),
    }
    fit = trained.expansion
    expansion = x[fit.support], unit * fit.coefficients, unit * fit.intercept + offset
    model = KernelModel(data.kernel, preprocessor, *expansion, {**about, **found}, plugins)
    return model, trained.message


def refitted(
    model: KernelModel, columns: Sequence[Column], y: Any, weights: Array | None
) -> KernelModel:
    """The same model and parameters, fitted on other rows of its columns."""
    params, plugins = model.about["params"], dict(model.plugins)
    for kind in () if plugins else ("model", "kernel", "backend"):
        if params[kind] != "builtin":
            cls = type(model.kernel) if kind == "kernel" else installed().find(kind, params[kind])
            values = {p: params.get(f"{cls.name}.{p}", params.get(p)) for p in cls.parameters()}
            plugins[kind] = cls(**{p: v for p, v in values.items() if v is not None})
    # A file of format 1 does not say how it was scaled.
    is_scaled = any(each.offset or each.unit != 1 for each in model.preprocessor.encodings)
    about = {"scale": "both" if is_scaled else "none", "tol": 1e-6, **model.about}
    return fit_columns(model.preprocessor.schema, columns, y, weights, plugins, about)[0]
