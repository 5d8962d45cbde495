"""The file of a saved model: a zip of JSON and plain arrays. This file defines the format."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from svrbench.api.kernel import Kernel, terms_of
from svrbench.data.raw import MOST_CELLS
from svrbench.data.schema import ColumnSchema, Layout, Schema
from svrbench.data.series.settings import Series
from svrbench.errors import InputError, SvrbenchError, describe
from svrbench.files import writing
from svrbench.saved.kernel_record import kernel_from_record, kernel_record, with_tuples
from svrbench.saved.members import Members
from svrbench.saved.migration import migrated
from svrbench.saved.model import KernelModel, SavedModel, joined
from svrbench.training.cells.tree import Tree
from svrbench.training.expansion import Cells
from svrbench.training.intervals.calibration import MOST_ERRORS, Calibration
from svrbench.training.preparation import Encoding
from svrbench.training.preprocessor import Preprocessor
from svrbench.training.transforms import TargetTransform
from svrbench.training.trend import Trend
from svrbench.training.widths.kernel import Widths
from svrbench.unpacking import check_unpacked, check_zip

FORMAT = 5
_MARK = "svrbench model"
_HEADER = "model.json"
_CELL_ARRAYS = "directions", "bands", "starts", "intercepts"
_MOST_HEADER_BYTES = 2**26
_MOST_REPEATS = 4  # cells overlap, so a row may be a support vector of several


def save(saved: SavedModel, path: str | Path) -> None:
    """Write the whole file, or leave what was there."""
    first, *others = map(_record, saved.models)
    header = {"format": _MARK, "version": FORMAT, **first, "other_targets": others}
    with writing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(_HEADER, json.dumps(header, indent=1, default=repr))
        for index, model in enumerate(saved.models):
            names = [each.name for each in fields(Calibration) if model.calibration]
            arrays = {f"calibration/{name}": getattr(model.calibration, name) for name in names}
            arrays |= {"rows": model.rows, "coefficients": model.coefficients}
            _members(archive, index).write(arrays)


def read(path: str | Path, plugins: Sequence[type[Kernel]] = ()) -> SavedModel:
    """The model in a file. `plugins` has its kernel class, if no installed package does."""
    try:
        with zipfile.ZipFile(Path(path).expanduser()) as archive:
            check_zip(str(path), archive, 9 * MOST_CELLS)
            check_unpacked(
                f"{_HEADER} in {path}", archive.getinfo(_HEADER).file_size, _MOST_HEADER_BYTES
            )
            header = json.loads(archive.read(_HEADER))
            if header["format"] != _MARK:
                raise ValueError("it is of another format")
            if header["version"] > FORMAT:
                raise InputError(
                    f"{path} has format {header['version']}, and this svrbench reads up to "
                    f"{FORMAT}. Upgrade svrbench."
                )
            header = migrated(header)
            records = enumerate([header, *header["other_targets"]])
            return joined([_model(own, _members(archive, at), plugins) for at, own in records])
    except SvrbenchError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror or error}.") from error
    except Exception as error:  # zip, JSON and NumPy each have their own, for a damaged file
        raise InputError(
            f"{path} is not a svrbench model, or is cut off or damaged ({describe(error)[:200]}). "
            "Give a whole file from `svrbench fit` or `svrbench tune --save`."
        ) from error


def _members(archive: zipfile.ZipFile, index: int) -> Members:
    """The arrays of one model. Those of the first are at the top, and the others' in folders."""
    return Members(archive, f"{index}/" if index else "")


def _record(model: KernelModel) -> dict[str, Any]:
    widths = model.widths
    return {
        "kernel": kernel_record(model.plugin),
        "widths": widths and {"values": widths.values.tolist(), "factors": widths.factors.tolist()},
        "target_transform": asdict(model.target_transform),
        "cells": model.cells and _cells_record(model.cells),
        "trend": model.trend and asdict(model.trend),
        "intercept": model.intercept,
        "recipe": asdict(model.preprocessor),
        "calibrated": model.calibration is not None,
        "about": model.about,
    }


def _model(
    record: dict[str, Any], members: Members, plugins: Sequence[type[Kernel]]
) -> KernelModel:
    preprocessor, about = _recipe(record["recipe"]), record["about"]
    width = sum(encoding.width for encoding in preprocessor.encodings) or 1
    most_rows = about["n_train"] * (_MOST_REPEATS if record["cells"] else 1)
    coefficients = members.read("coefficients", "f", (most_rows,))
    rows = members.read_rows("rows", (len(coefficients), width))
    kernel = kernel_from_record(record["kernel"], plugins)
    return KernelModel(
        plugin=kernel,
        preprocessor=preprocessor,
        rows=rows,
        coefficients=coefficients,
        intercept=float(record["intercept"]),
        about=about,
        widths=record["widths"] and _widths(record["widths"], (len(terms_of(kernel)), width)),
        target_transform=TargetTransform(**record["target_transform"]),
        cells=record["cells"] and _cells(record["cells"], rows.shape),
        trend=record["trend"] and _trend(record["trend"], width),
        calibration=_calibration(members, width) if record["calibrated"] else None,
    )


def _calibration(members: Members, width: int) -> Calibration:
    members = replace(members, folder=f"{members.folder}calibration/")
    count = len(actual := members.read("actual", "f", (MOST_ERRORS,)))
    return Calibration(
        members.read_rows("rows", (count, width)),
        actual,
        members.read_shape("predicted", "f", (count,)),
        members.read_shape("weights", "f", (count,)),
        members.read_shape("blocks", "i", (count,)),
        members.read_shape("scales", "f", (width,)),
    )


def _cells_record(cells: Cells) -> dict[str, Any]:
    arrays = cells.tree.directions, cells.tree.bands, cells.starts, cells.intercepts
    return {name: array.tolist() for name, array in zip(_CELL_ARRAYS, arrays, strict=True)}


def _cells(record: dict[str, Any], shape: tuple[int, ...]) -> Cells:
    directions, bands, starts, intercepts = arrays = [np.array(record[n]) for n in _CELL_ARRAYS]
    count = len(intercepts)
    shapes = [(count - 1, shape[1]), (count - 1, 2), (count + 1,), (count,)]
    if [array.shape for array in arrays] != shapes or starts[-1] != shape[0]:
        raise ValueError("its cells do not match its rows")
    return Cells(Tree(directions, bands), starts, intercepts)


def _trend(record: dict[str, Any], width: int) -> Trend:
    trend = Trend(**with_tuples(record))
    if not {trend.feature} <= {at for at, _, _ in trend.ranges} <= set(range(width)):
        raise ValueError("its trend does not match its columns")
    return trend


def _widths(record: dict[str, Any], shape: tuple[int, int]) -> Widths:
    values, factors = (np.array(record[name], float) for name in ("values", "factors"))
    if (values.shape, factors.shape) != (shape, shape[:1]) or not (values > 0).all():
        raise ValueError("its widths do not match its columns")
    return Widths(values, factors)


def _recipe(record: dict[str, Any]) -> Preprocessor:
    layout, columns = record["schema"]["layout"], record["schema"]["columns"]
    schema = Schema(
        Layout(**with_tuples(layout)), tuple(ColumnSchema(**with_tuples(c)) for c in columns)
    )
    encodings = tuple(Encoding(**with_tuples(each)) for each in record["encodings"])
    series = record["series"] and Series.of_record(with_tuples(record["series"]))
    return Preprocessor(schema, encodings, series, record["sources"])
