"""svrbench's own solver. `strategy` is the place to start reading."""

from dataclasses import dataclass
from typing import Any

from svrbench import Array, Backend, NuProblem, Problem, Solution, param


@dataclass(frozen=True)
class Native(Backend):
    """Working sets over kernel rows, or an interior-point method on a low-rank factor.

    It never needs the whole matrix: `cache_size` is the most megabytes that it keeps of it.
    """

    name = "native"
    in_default_sweep = True

    cache_size: float = param(1024.0, above=0)
    max_iter: int = param(100_000_000, at_least=1, below=2**62)

    def memory(self, rows: int, kernel: Any) -> float:
        return min(self.cache_size * 2**20, 14.0 * rows**2)

    def warm_up(self) -> None:
        self.rehearse()

    def solve(self, problem: Problem, *, tol: float, start: Array | None = None) -> Solution:
        from svrbench_plugins.backends.native import strategy  # here, since it loads Numba

        return strategy.solve(problem, tol, start, self.cache_size, self.max_iter)

    def solve_nu(
        self, problem: NuProblem, *, tol: float, start: Array | None = None
    ) -> Solution | None:
        from svrbench_plugins.backends.native import strategy

        found = strategy.solve(problem, tol, start, self.cache_size, self.max_iter)
        # Around a tube of next to nothing, fixed tubes lose fewer digits. The core tries those.
        return None if found.message == strategy.STALLED else found
