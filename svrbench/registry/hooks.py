"""The hooks of a plugin module. Name the module in the entry-point group `svrbench`."""

from collections.abc import Sequence

import pluggy

from svrbench.api.backend import Backend
from svrbench.api.dataset import Dataset
from svrbench.api.kernel import Kernel
from svrbench.api.model import Baseline, CvxpyModel, Model

GROUP = "svrbench"
hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)


@hookspec
def svrbench_models() -> Sequence[type[Model | CvxpyModel | Baseline]]:
    """Return the classes that `--model` can name."""
    raise NotImplementedError


@hookspec
def svrbench_kernels() -> Sequence[type[Kernel]]:
    """Return the classes that `--kernel` can name."""
    raise NotImplementedError


@hookspec
def svrbench_backends() -> Sequence[type[Backend]]:
    """Return the classes that `--backend` can name."""
    raise NotImplementedError


@hookspec
def svrbench_datasets() -> Sequence[type[Dataset]]:
    """Return the classes that `--data` can name."""
    raise NotImplementedError
