"""A kernel, a backend, a model, a baseline and a data set for svrbench."""

import svrbench
from svrbench_extras.borehole import Borehole
from svrbench_extras.inverse_multiquadric import InverseMultiquadric
from svrbench_extras.kernel_ridge import KernelRidge
from svrbench_extras.lp_svr import LpSvr
from svrbench_extras.piqp import Piqp


@svrbench.hookimpl
def svrbench_kernels() -> list[type[svrbench.Kernel]]:
    return [InverseMultiquadric]


@svrbench.hookimpl
def svrbench_backends() -> list[type[svrbench.Backend]]:
    return [Piqp]


@svrbench.hookimpl
def svrbench_models() -> list[type[svrbench.CvxpyModel | svrbench.Baseline]]:
    return [LpSvr, KernelRidge]


@svrbench.hookimpl
def svrbench_datasets() -> list[type[svrbench.Dataset]]:
    return [Borehole]
