"""Plugins as a stranger would write them, some of them broken on purpose."""

import ctypes
import faulthandler
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.dummy import DummyRegressor

import svrbench


@dataclass(frozen=True)
class Cauchy(svrbench.Kernel):
    name = "cauchy"
    width: float = 1.0

    def __call__(self, a, b):
        return 1 / (1 + cdist(a, b, "sqeuclidean") / self.width**2)


@dataclass(frozen=True)
class Huber(svrbench.Model):
    name = "huber"
    C: float = 1.0

    def penalty(self):
        return svrbench.Penalty(tube=0.0, ridge=1 / self.C, box=self.C)


@dataclass(frozen=True)
class Lazy(svrbench.Backend):
    name = "lazy"

    def solve(self, problem, *, tol, start=None):
        return svrbench.Solution(beta=np.zeros(len(problem.y)))


@svrbench.hookimpl
def svrbench_kernels():
    return [Cauchy]


@svrbench.hookimpl
def svrbench_models():
    return [Huber]


@svrbench.hookimpl
def svrbench_backends():
    return [Lazy]


class Mean(svrbench.Baseline):
    name = "mean"
    uses_kernel = False

    def regressor(self, kernel):
        return DummyRegressor()


class NotANumber(svrbench.Kernel):
    name = "not-a-number"

    def __call__(self, a, b):
        return np.full((len(a), len(b)), np.nan)


class Raises(svrbench.Backend):
    name = "raises"

    def solve(self, problem, *, tol, start=None):
        raise ZeroDivisionError("on purpose")


class Hangs(svrbench.Backend):
    name = "hangs"

    def solve(self, problem, *, tol, start=None):
        Path("hanging.pid").write_text(str(os.getpid()))
        sleep = ctypes.PyDLL("kernel32").Sleep if os.name == "nt" else ctypes.PyDLL(None).sleep
        while True:
            sleep(2**30)  # in native code, holding the GIL


class Segfaults(svrbench.Backend):
    name = "segfaults"

    def solve(self, problem, *, tol, start=None):
        faulthandler._sigsegv()  # on Windows, ctypes would turn a bad read into an exception
