"""A kernel model with its preprocessing: what `fit` makes, a file holds and a server uses."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from svrbench.api.kernel import Kernel
from svrbench.api.training_options import TrainingOptions
from svrbench.arrays import Array, Rows
from svrbench.data.columns import Column
from svrbench.data.schema import Schema
from svrbench.data.series.settings import Series
from svrbench.errors import FitError, InputError, SvrbenchError, describe
from svrbench.messages import warn
from svrbench.registry import installed
from svrbench.registry.loader import CORE
from svrbench.registry.reserved import RESERVED
from svrbench.training.expansion import Cells, kernel_sums
from svrbench.training.preparation import Scaling, feature_columns, target_scale
from svrbench.training.preprocessor import Preprocessor
from svrbench.training.sparse_rows import rows_for, strips_like
from svrbench.training.transforms import TargetTransform
from svrbench.training.widths.kernel import Widths, WithWidths, with_widths
from svrbench.training.widths.source import width_source


@dataclass(frozen=True, eq=False)
class KernelModel:
    """f(x) = Σ coefficients[i] kernel(rows[i], x) + intercept, where `preprocessor` prepares x.

    Attributes
    ----------
    plugin, widths
        The kernel plugin, and its widths unless they are equal. Together they are the `kernel`.
    target_transform
        The function of the target that f stands for. `predict` undoes it.
    cells
        If it has local models, which of the rows are whose.
    about
        How it was fitted: `params`, `options`, `status`, `gap`, `n_train`, `scale`, `tol`,
        `versions`, and the kinds of plugin that were `built_in`.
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
    plugins: Mapping[str, Any] = field(default_factory=dict, repr=False)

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

    @property
    def features(self) -> list[str]:
        """The columns that it needs."""
        return self.preprocessor.needed

    def predict(self, data: Any, **options: Any) -> Array:
        """One number for each row, with a warning of values that are unlike any in training."""
        rows = self.preprocessor.read(data, options)
        if surprises := rows.surprises():
            warn(f"In {rows.sheet.title}: {'; '.join(surprises)}.", stacklevel=3)
        return rows.where_known(self.evaluate(rows.features()))

    def evaluate(self, features: Rows) -> Array:
        """The predictions for rows that are already prepared."""
        kernel, strips = self.kernel.pairwise(), strips_like(self.rows, features)
        sums = np.concatenate(
            [kernel_sums(kernel, x, self.rows, self.coefficients, self.cells) for x in strips]
        )
        return self.target_transform.inverse(sums + self.intercept)


def fit_columns(
    schema: Schema,
    columns: Sequence[Column],
    y: Array,
    weights: Array | None,
    plugins: Mapping[str, Any],
    about: Mapping[str, Any],
    series: Series | None = None,
) -> tuple[KernelModel, str]:
    """Preprocess and train on all rows, by the `scale`, `options` and `tol` in `about`.

    Returns
    -------
    The model, and the reason if it predicts a constant.

    Raises
    ------
    FitError
        If the answer is not certified.
    """
    from svrbench.training.cells.fit import train_in_cells  # a sweep's parent has no use for Numba
    from svrbench.training.train import TrainingSet, train

    name = "-".join(about["params"][kind] for kind in ("model", "kernel", "backend"))
    options = TrainingOptions(**about["options"])
    scaling = Scaling.of(about["scale"], options)
    preprocessor, x = Preprocessor.learn(schema, columns, weights, scaling, series)
    x = rows_for(plugins["kernel"], x)
    if isinstance(options.widths, tuple):  # a column that says nothing is left out, with its width
        given = dict(zip((column.name for column in columns), options.widths, strict=True))
        kept = tuple(given[encoding.name] for encoding in preprocessor.encodings)
        options = replace(options, widths=kept or "equal")
    target = target_scale(y, weights, scaling)
    widths = width_source(options.widths, feature_columns(preprocessor.encodings))
    try:
        data = TrainingSet(
            x,
            target.fitted(y),
            weights,
            plugins["kernel"],
            widths,
            target=y,
            scale=target,
            fit_intercept=options.fit_intercept,
        )
        model, backend = plugins["model"], plugins.get("backend")
        trainer = partial(train, model=model, backend=backend, tol=about["tol"])
        trained = train_in_cells(data, options.cell_size, trainer)
    except SvrbenchError:
        raise
    except Exception as error:
        raise FitError(f"{name} failed. {describe(error)}") from error
    if not trained.status.is_sound:
        raise FitError(f"{name} could not be certified. {trained.message}")
    assert trained.expansion is not None
    assert data.plugin is not None
    found = {
        "status": str(trained.status),
        "gap": trained.metrics.get("gap"),
        "n_train": len(data.y),
        "options": asdict(options),
        "built_in": [k for k, p in plugins.items() if installed().package_of(type(p)) == CORE],
    }
    fit, unit = trained.expansion, target.unit
    fitted = KernelModel(
        plugin=data.plugin,
        preprocessor=preprocessor,
        rows=x[fit.support],
        coefficients=unit * fit.coefficients,
        intercept=unit * fit.intercept + target.offset,
        about={**about, **found},
        widths=data.widths,
        target_transform=target.transform,
        cells=fit.cells and fit.cells.times(unit),
        plugins=plugins,
    )
    return fitted, trained.message


def refitted(
    model: KernelModel, columns: Sequence[Column], y: Any, weights: Array | None
) -> KernelModel:
    """The same model and parameters, fitted on other rows of its columns."""
    params, plugins = model.about["params"], dict(model.plugins)
    for kind in () if plugins else ("model", "kernel", "backend"):
        if params[kind] != "builtin":
            cls = type(model.plugin) if kind == "kernel" else _fitted_by(kind, model.about)
            values = {p: params.get(f"{cls.name}.{p}", params.get(p)) for p in cls.parameters()}
            plugins[kind] = cls(**{p: v for p, v in values.items() if v is not None})
    # A file of format 1 does not say how it was scaled.
    is_scaled = any(each.offset or each.unit != 1 for each in model.preprocessor.encodings)
    about = {"scale": "both" if is_scaled else "none", "tol": 1e-6, "options": {}, **model.about}
    schema, series = model.preprocessor.schema, model.preprocessor.series
    return fit_columns(schema, columns, y, weights, plugins, about, series)[0]


def _fitted_by(kind: str, about: Mapping[str, Any]) -> type[Any]:
    """The model or backend that `about` names, and never another of the same name."""
    name, registry = about["params"][kind], installed()
    if kind in about.get("built_in", ()) or (kind, name) in RESERVED:
        return registry.built_in(kind, name)
    if (entry := registry.entry(kind, name)) and entry.is_built_in:
        raise InputError(
            f"This was fitted with a {kind} {name!r} that is not the built-in one, and is not "
            "here. Install its package to fit it again."
        )
    return registry.find(kind, name)
