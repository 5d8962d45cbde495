"""The built-in backends."""

import svrbench
from svrbench_plugins.backends.clarabel import Clarabel
from svrbench_plugins.backends.ecos import Ecos
from svrbench_plugins.backends.libsvm import Libsvm
from svrbench_plugins.backends.native import Native
from svrbench_plugins.backends.osqp import Osqp
from svrbench_plugins.backends.scs import Scs


@svrbench.hookimpl
def svrbench_backends() -> list[type[svrbench.Backend]]:
    return [Ecos, Osqp, Scs, Clarabel, Native, Libsvm]
