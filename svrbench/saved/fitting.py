"""Fit a model with its preprocessing on all rows of a table, and calibrate its intervals."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from svrbench.api.model import Model
from svrbench.api.training_options import TrainingOptions
from svrbench.arrays import Array, Index
from svrbench.data.series.settings import Series
from svrbench.data.splits import Splitter
from svrbench.data.table import Table
from svrbench.errors import FitError, InputError, SvrbenchError, describe_bug
from svrbench.registry import installed
from svrbench.registry.loader import CORE
from svrbench.registry.reserved import RESERVED
from svrbench.saved.model import KernelModel
from svrbench.training.cells.fit import train_in_cells
from svrbench.training.intervals.folds import calibration_folds
from svrbench.training.intervals.out_of_fold import out_of_fold
from svrbench.training.preparation import Scaling, feature_columns, fitted_target
from svrbench.training.preprocessor import NewRows, Preprocessor
from svrbench.training.sparse_rows import rows_for
from svrbench.training.train import TrainingSet, train
from svrbench.training.widths.source import width_source

_CALIBRATION_TOL = 1e-3  # a smaller gap moves a prediction by a trifle of its error


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model, and what is known of it only where it was fitted.

    Attributes
    ----------
    warning
        Empty unless the model predicts a constant, and then says why.
    calibrated
        For each row of the model's calibration, its place in the table.
    """

    model: KernelModel
    warning: str
    calibrated: Index


class Fitter:
    """Fits tables. One whose features are those of the last shares its Gram matrix."""

    def __init__(self) -> None:
        self._last: TrainingSet | None = None

    def fit(
        self,
        table: Table,
        splitter: Splitter,
        plugins: Mapping[str, Any],
        about: Mapping[str, Any],
        series: Series | None,
    ) -> Fitted:
        """Preprocess and train on all rows, by the `scale`, `options` and `tol` in `about`.

        The intervals are calibrated on folds like those of `splitter`.

        Raises
        ------
        FitError
            If the answer is not certified.
        """
        name = "-".join(about["params"][kind] for kind in ("model", "kernel", "backend"))
        options, y, weights = TrainingOptions(**about["options"]), table.y, table.weights
        scaling = Scaling.of(about["scale"], options, plugins["kernel"])
        preprocessor, x = Preprocessor.learn(table.schema, table.columns, weights, scaling, series)
        x, options = rows_for(plugins["kernel"], x), _for_encodings(options, table, preprocessor)
        encodings, columns = preprocessor.encodings, feature_columns(preprocessor.encodings)
        scaled, target, trend = fitted_target(y, weights, scaling, series, encodings, x)
        model, backend, tol = plugins["model"], plugins.get("backend"), about["tol"]
        try:
            data = TrainingSet(
                x,
                scaled,
                weights,
                plugins["kernel"],
                width_source(options.widths, columns),
                target=y,
                scale=target,
                fit_intercept=options.fit_intercept,
            )
            data.share_gram(self._last)
            self._last = data
            rough = partial(
                train, model=model, backend=_fastest(model, backend), tol=max(tol, _CALIBRATION_TOL)
            )
            errors = out_of_fold(data, calibration_folds(table, splitter), options, columns, rough)
            trainer = partial(train, model=model, backend=backend, tol=tol, warm_start=errors.start)
            trained = train_in_cells(data, options.cell_size, trainer)
        except SvrbenchError:
            raise
        except Exception as error:
            fault = describe_bug(error, (plugin.__module__ for plugin in plugins.values()))
            raise FitError(f"{name} failed. {fault}") from error
        if not trained.status.is_sound:
            raise FitError(f"{name} could not be certified. {trained.message}")
        assert trained.expansion is not None
        assert data.plugin is not None
        found = {
            "status": str(trained.status),
            "gap": trained.metrics.get("gap"),
            "n_train": len(data.y),
            "options": asdict(options),
            "last_time": float(table.times[-1]) if table.split_kind == "time" else None,
            "group_column": table.group_column,
            "weights_column": table.weights_column,
            "built_in": [k for k, p in plugins.items() if installed().package_of(type(p)) == CORE],
        }
        fit, unit = trained.expansion, target.unit
        line = trend.line(x[errors.rows], target.transform) if trend else 0.0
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
            calibration=errors.calibration.in_units(unit, target.offset + line),
            trend=trend,
            plugins=plugins,
        )
        return Fitted(fitted, trained.message, errors.rows)

    def refit(self, model: KernelModel, table: Table) -> KernelModel:
        """The same model and parameters, fitted on a table from `table_like`."""
        params, plugins = model.about["params"], dict(model.plugins)
        for kind in () if plugins else ("model", "kernel", "backend"):
            if params[kind] != "builtin":
                cls = type(model.plugin) if kind == "kernel" else _fitted_by(kind, model.about)
                values = {p: params.get(f"{cls.name}.{p}", params.get(p)) for p in cls.parameters()}
                plugins[kind] = cls(**{p: v for p, v in values.items() if v is not None})
        # A file of format 1 does not say how it was scaled.
        is_scaled = any(each.offset or each.unit != 1 for each in model.preprocessor.encodings)
        scale: Any = "both" if is_scaled else "none"
        about = {"scale": scale, "tol": 1e-6, "options": {}, **model.about}
        splitter, series = Splitter(0.1, None, 0, scale), model.preprocessor.series
        return self.fit(table, splitter, plugins, about, series).model


def table_like(model: KernelModel, rows: NewRows, y: Array, weights: Array | None) -> Table:
    """Return new rows as a table to fit the model on again. A series keeps its order in time."""
    own = tuple(rows.columns), y, model.target, model.preprocessor.schema, "", np.arange(len(y))
    table = Table("X", *own, weights=weights)
    if model.about.get("last_time") is not None:
        times = model.preprocessor.times(rows)
        keys = table.positions.astype(float) if times is None else times
        table = replace(table, keys=keys, split_kind="time")
    is_usable = ~np.isnan(y) if rows.has_past is None else ~np.isnan(y) & rows.has_past
    return table if is_usable.all() else table.take(np.flatnonzero(is_usable))


def _for_encodings(
    options: TrainingOptions, table: Table, preprocessor: Preprocessor
) -> TrainingOptions:
    """The options less any given width of a column that says nothing, and so is left out."""
    if not isinstance(options.widths, tuple):
        return options
    given = dict(zip(table.features, options.widths, strict=True))
    kept = tuple(given[encoding.name] for encoding in preprocessor.encodings)
    return replace(options, widths=kept or "equal")


def _fastest(model: Any, backend: Any) -> Any:
    """The backend for the calibration's fits. A certified answer is the same on any."""
    native = installed().built_in("backend", "native")
    return native() if isinstance(model, Model) and not isinstance(backend, native) else backend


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
