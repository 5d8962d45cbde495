"""What a data set must do."""

from unittest import SkipTest

from svrbench.api.dataset import Dataset
from svrbench.data.loading import load
from svrbench.data.options import ReadOptions
from svrbench.data.source import TableSource
from svrbench.errors import ConformanceError, InputError


def _digest(dataset: Dataset) -> str:
    try:
        loaded = dataset.load()
    except InputError as error:
        if dataset.is_remote:
            raise SkipTest(str(error)) from error
        raise
    if not (isinstance(loaded, tuple) and len(loaded) == 2):
        raise ConformanceError(f"load() gave {type(loaded).__name__}. Return the tuple (X, y).")
    try:
        return load(dataset.title, TableSource.of(dataset.title, loaded), ReadOptions()).digest
    except InputError as error:
        raise ConformanceError(str(error)) from error


def _repeatable(dataset: Dataset) -> None:
    if _digest(dataset) != _digest(dataset):
        raise ConformanceError(
            "load() gives other rows each time. Draw them from a generator with a fixed seed."
        )


CHECKS = {"is valid and repeatable": _repeatable}
