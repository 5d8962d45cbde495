import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from svrbench import Array, Backend, NotApplicableError, Problem, Solution, param

# LIBSVM stops on its largest violation, not on the gap. These are tried in turn, in units of tol.
_VIOLATIONS = (1.0, 1e-2, 1e-4)


@dataclass(frozen=True)
class Libsvm(Backend):
    """LIBSVM, as scikit-learn ships it, on the dense matrix with the ridge on its diagonal."""

    name = "libsvm"
    requires = ("sklearn.svm",)
    practical_rows = 10_000

    max_iter: int = param(10_000_000, at_least=1, below=2**31)

    def memory(self, rows: int, kernel: Any) -> float:
        return 16.0 * rows**2

    def solve(self, problem: Problem, *, tol: float, start: Array | None = None) -> Solution:
        from sklearn.svm import SVR

        tube, ridge, lower, upper = problem.penalties
        if np.ptp(tube) or not np.array_equal(lower, -upper):
            raise NotApplicableError(
                "libsvm needs a symmetric box and one tube for all rows, and with a tube, an "
                "intercept. Use another backend."
            )
        matrix = problem.gram.dense().copy()
        # LIBSVM caches K in float32. Centring changes nothing while Σβ = 0, and saves digits.
        matrix -= matrix.mean(axis=0)
        matrix -= matrix.mean(axis=1, keepdims=True)
        matrix[np.diag_indices_from(matrix)] += ridge
        spread = problem.y.std()
        y = problem.y / spread
        box = problem.finite_bounds()[1] / spread

        steps = 0
        for violation in _VIOLATIONS:
            svr = SVR(kernel="precomputed", C=1.0, epsilon=tube[0] / spread, tol=violation * tol)
            with warnings.catch_warnings():  # narrow, since another thread may keep the filter
                warnings.filterwarnings("ignore", "Solver terminated early")
                steps += svr.set_params(max_iter=self.max_iter).fit(matrix, y, box).n_iter_
            beta = np.zeros(len(y))
            beta[svr.support_] = spread * svr.dual_coef_[0]
            if svr.fit_status_:
                return Solution(beta, f"terminated early at max_iter={self.max_iter}", steps)
            if problem.certify(beta).meets(tol):
                break
        return Solution(beta, "converged", steps)
