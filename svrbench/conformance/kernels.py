"""What a kernel must do, at its own settings and at the ends of its search ranges."""

from collections.abc import Callable
from typing import Any

import numpy as np

from svrbench.api.combined import CombinedKernel, combined
from svrbench.api.kernel import Kernel
from svrbench.arrays import Array
from svrbench.conformance.parameters import variants
from svrbench.errors import ConformanceError, InputError
from svrbench.registry import installed
from svrbench.saved.kernel_record import kernel_record

_ROUNDING = 1e-6  # of the largest value: lets through a kernel that computes in float32


def _rows(features: int) -> Array:
    """Standardised rows, with a repeated one, a row of zeros and a far one."""
    x = np.random.default_rng(0).normal(size=(120, features))
    x[1], x[2], x[3] = x[0], 0, 6
    return x


def _counts(features: int, most: int) -> Array:
    """Unscaled rows of whole numbers up to `most`, with a repeated one and two rows of zeros."""
    x = np.random.default_rng(0).integers(-most, most + 1, (120, features)).clip(0).astype(float)
    x[1], x[2], x[60] = x[0], 0, 0
    return x


def _samples(kernel: Kernel) -> list[Array]:
    """The kinds of rows that the kernel asks for."""
    if kernel.unscaled_features:
        return [_counts(12, most=1), _counts(4, most=9), _counts(1, most=9)]
    return [_rows(4), _rows(1)]


def _on_each(test: Callable[[Kernel, Array], None]) -> Callable[[Kernel], None]:
    def run(given: Kernel) -> None:
        for kernel in variants(given):
            for x in _samples(kernel):
                test(kernel.resolve(x), x)

    return run


def _matrix(kernel: Kernel, a: Array, b: Array) -> Array:
    return np.asarray(kernel(a.copy(), b.copy()), float)


def _differ(one: Array, other: Array) -> float:
    """The largest difference, or 0 if rounding explains it."""
    difference = float(np.abs(one - other).max())
    return difference if difference > _ROUNDING * np.abs(one).max() else 0.0


def _shapes(kernel: Kernel, x: Array) -> None:
    for m, n in (7, 5), (1, 5), (5, 1), (1, 1):
        if (shape := np.shape(kernel(x[:m].copy(), x[-n:].copy()))) != (m, n):
            raise ConformanceError(
                f"{kernel} gave shape {shape} for {m} and {n} rows. Return a matrix with a row for "
                "each row of a, and a column for each row of b."
            )


def _finite(kernel: Kernel, x: Array) -> None:
    if len(bad := np.argwhere(~np.isfinite(_matrix(kernel, x, x)))):
        i, j = bad[0]
        raise ConformanceError(
            f"{kernel} is not finite for the rows {x[i].round(2)} and {x[j].round(2)}. Allow for a "
            "distance of zero, and for a row of zeros."
        )


def _symmetric(kernel: Kernel, x: Array) -> None:
    if difference := _differ(_matrix(kernel, x[:50], x[50:]), _matrix(kernel, x[50:], x[:50]).T):
        raise ConformanceError(
            f"{kernel} is not symmetric: k(a, b) and k(b, a) differ by up to {difference:.2g}. "
            "Treat both arguments alike, or return the mean of the two."
        )


def _definite(kernel: Kernel, x: Array) -> None:
    if kernel.definite:
        matrix = _matrix(kernel, x, x)
        values = np.linalg.eigvalsh((matrix + matrix.T) / 2)
        if values[0] < -_ROUNDING * np.abs(values).max():
            raise ConformanceError(
                f"{kernel} says that it is definite, but has the eigenvalue {values[0]:.2g}, so "
                "its certificates would be void. Set definite = False, and svrbench repairs it."
            )


def _blockwise(kernel: Kernel, x: Array) -> None:
    parts = np.split(x, [1, 40])
    pieces = np.block([[_matrix(kernel, a, b) for b in parts] for a in parts])
    if difference := _differ(_matrix(kernel, x, x), pieces):
        raise ConformanceError(
            f"{kernel} gives values that differ by up to {difference:.2g} when it is called block "
            "by block. Each value must depend on its two rows alone: learn anything else in "
            "`resolve`, and use nothing random."
        )


def _leaves_rows(kernel: Kernel, x: Array) -> None:
    a, b = x.copy(), x.copy()
    kernel(a, b)
    if not (np.array_equal(a, x) and np.array_equal(b, x)):
        raise ConformanceError(f"{kernel} changes the rows that it is given. Work on copies.")


def _resolves(kernel: Kernel, x: Array) -> None:
    for name, parameter in kernel.parameters().items():
        if parameter.search and isinstance(getattr(kernel, name), str):
            raise ConformanceError(
                f"The search range of {name} is relative to its default, which stays a word. "
                "Have `resolve` return a copy in which it is a number."
            )


def _says_its_scaling(kernel: Kernel) -> None:
    if not isinstance(kernel.unscaled_features, bool):
        raise ConformanceError(
            f"unscaled_features of {kernel} is {kernel.unscaled_features!r}. Set it to True or "
            "False, or make it a property that returns one of those."
        )


def _combines(kernel: Kernel, x: Array) -> None:
    """The core computes a part of a sum through `pairwise` and `terms`, and not by calling it."""
    if isinstance(kernel, CombinedKernel):
        return  # it is no part of another: its formula is written out there
    linear, own = installed().built_in("kernel", "linear"), _matrix(kernel, x, x)
    formula: Any = (type(kernel), linear), (type(kernel),)
    both = combined(formula).of([kernel, linear(), kernel], [2])
    if difference := _differ(own * (x @ x.T) + 2 * own, _matrix(both, x, x)):
        raise ConformanceError(
            f"{kernel} gives other values in a sum or a product, by up to {difference:.2g}. If it "
            "has a `profile`, `features` or `terms`, leave `__call__` to its base class."
        )


def _savable(kernel: Kernel, x: Any) -> None:
    try:
        kernel_record(kernel)
    except InputError as error:
        raise ConformanceError(str(error)) from error


CHECKS = {
    "gives one value for each pair": _on_each(_shapes),
    "gives finite values": _on_each(_finite),
    "is symmetric": _on_each(_symmetric),
    "is as definite as it says": _on_each(_definite),
    "gives the same values block by block": _on_each(_blockwise),
    "leaves its rows alone": _on_each(_leaves_rows),
    "resolves its defaults": _on_each(_resolves),
    "says whether it takes unscaled features": _says_its_scaling,
    "works in sums and products": _on_each(_combines),
    "can be saved": _on_each(_savable),
}
