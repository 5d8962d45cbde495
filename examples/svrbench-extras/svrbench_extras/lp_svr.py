from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from svrbench import Array, CvxpyModel, Gram, TrainingData, param


@dataclass(frozen=True)
class LpSvr(CvxpyModel):
    """Linear-programming SVR: minimise Σ|c| + C Σ max(|y − Kc − b| − ε, 0).

    The penalty is on the coefficients themselves, so it keeps far fewer of them than `l1` does.
    """

    name = "lp-svr"

    C: float = param(1.0, above=0, search=(1e-2, 1e2))
    epsilon: float = param(0.1, at_least=0, search=(1e-3, 1))

    def fit(
        self, data: TrainingData, gram: Gram, solve: Callable[[Any], None]
    ) -> tuple[Array, float]:
        import cvxpy as cp

        coefficients = cp.Variable(len(data.y))
        intercept = cp.Variable() if data.fit_intercept else cp.Constant(0.0)
        # With the residuals as variables, the solver gets the dense matrix once and not twice.
        residual = cp.Variable(len(data.y))
        loss = data.weights @ cp.pos(cp.abs(residual) - self.epsilon)
        objective = cp.Minimize(cp.norm1(coefficients) + self.C * loss)
        solve(cp.Problem(objective, [residual == data.y - gram.dense() @ coefficients - intercept]))
        return coefficients.value, intercept.value
