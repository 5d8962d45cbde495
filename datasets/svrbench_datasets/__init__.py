"""The built-in data sets."""

import svrbench
from svrbench_datasets.catalogue import CATALOGUE
from svrbench_datasets.diabetes import Diabetes
from svrbench_datasets.generators import Friedman1, LinearEquation, Outliers, Quadratic, Sinc
from svrbench_datasets.openml import OpenMl


@svrbench.hookimpl
def svrbench_datasets() -> list[type[svrbench.Dataset]]:
    return [Diabetes, LinearEquation, Quadratic, Friedman1, Sinc, Outliers, *CATALOGUE, OpenMl]
