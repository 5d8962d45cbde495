"""The built-in data sets."""

import svrbench
from svrbench_datasets.diabetes import Diabetes
from svrbench_datasets.generators import Friedman1, LinearEquation, Quadratic, Sinc


@svrbench.hookimpl
def svrbench_datasets() -> list[type[svrbench.Dataset]]:
    return [Diabetes, LinearEquation, Quadratic, Friedman1, Sinc]
