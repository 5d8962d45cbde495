from dataclasses import dataclass
from typing import Any

from svrbench import Baseline, Kernel, Penalty, param

_ITS_OWN_KERNELS = ("linear", "poly", "rbf", "sigmoid")


@dataclass(frozen=True)
class ScikitLearn(Baseline):
    """scikit-learn's SVR as its users run it: default tolerance, no repair of the kernel."""

    name = "sklearn"
    in_default_sweep = True
    practical_rows = 20_000
    requires = ("sklearn.svm",)

    C: float = param(1.0, above=0, search=(1e-2, 1e3))
    epsilon: float = param(0.1, at_least=0, search=(1e-3, 1))

    def regressor(self, kernel: Kernel | None) -> Any:
        from sklearn.svm import SVR

        assert kernel is not None
        regressor = SVR(C=self.C, epsilon=self.epsilon, kernel=kernel)
        if kernel.name in _ITS_OWN_KERNELS:
            shared = kernel.values().keys() & {"gamma", "degree", "coef0"}
            regressor.set_params(kernel=kernel.name, **{k: getattr(kernel, k) for k in shared})
        return regressor

    def memory(self, rows: int, kernel: Any) -> float:
        """Its 200 MB cache; and for any other kernel than its own, the whole matrix."""
        return min(2e8, 4.0 * rows**2) + (0 if kernel.name in _ITS_OWN_KERNELS else 9 * rows**2)

    def penalty(self) -> Penalty:
        return Penalty(tube=self.epsilon, box=self.C)
