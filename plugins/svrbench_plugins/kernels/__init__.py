"""The built-in kernels."""

import svrbench
from svrbench_plugins.kernels.exponential import Exponential
from svrbench_plugins.kernels.laplacian import Laplacian
from svrbench_plugins.kernels.linear import Linear
from svrbench_plugins.kernels.matern import Matern
from svrbench_plugins.kernels.multiscale import Multiscale
from svrbench_plugins.kernels.poly import Poly
from svrbench_plugins.kernels.rbf import Rbf
from svrbench_plugins.kernels.sigmoid import Sigmoid
from svrbench_plugins.kernels.tanimoto import Tanimoto


@svrbench.hookimpl
def svrbench_kernels() -> list[type[svrbench.Kernel]]:
    return [Linear, Poly, Rbf, Exponential, Laplacian, Sigmoid, Matern, Multiscale, Tanimoto]
