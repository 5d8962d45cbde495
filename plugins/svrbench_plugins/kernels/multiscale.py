import math
from dataclasses import dataclass, replace
from typing import Literal, Self

from svrbench import Array, Kernel, Rows, SumKernel, param
from svrbench_plugins.kernels.laplacian import Laplacian
from svrbench_plugins.kernels.matern import Matern


@dataclass(frozen=True)
class Multiscale(SumKernel):
    """A Matérn kernel plus a wide and a narrow Laplacian kernel of the Manhattan distance.

    The first fits smooth effects; the second, effects of single features with kinks and steps; and
    the third, local detail. It is meant for `widths="learned"`, which shares the features among
    them. `gamma` is the Matérn kernel's, and the others' are in proportion to `ratio` times that.
    """

    name = "multiscale"

    gamma: float | Literal["scale"] = param("scale", above=0, search=(0.25, 4))
    ratio: float | Literal["auto"] = param("auto", above=0)

    def resolve(self, x: Rows, weights: Array | None = None) -> Self:
        gamma = Matern(self.gamma).resolve(x, weights).gamma
        # The Manhattan distance is about √features times the Euclidean one.
        ratio = 1 / math.sqrt(x.shape[1]) if self.ratio == "auto" else self.ratio
        return replace(self, gamma=float(gamma), ratio=ratio)

    def terms(self) -> list[tuple[float, Kernel]]:
        gamma, ratio = (1.0 if isinstance(v, str) else v for v in (self.gamma, self.ratio))
        return [
            (0.49, Matern(gamma)),
            (0.49, Laplacian(0.2 * ratio * gamma, metric="manhattan")),
            (0.02, Laplacian(4 * ratio * gamma, metric="manhattan")),
        ]
