"""scikit-learn's two SVRs as its users run them: default tolerance, no repair of the kernel."""

from dataclasses import dataclass
from typing import Any, ClassVar

from svrbench import Array, Baseline, Index, Kernel, Penalty, param

_ITS_OWN_KERNELS = ("linear", "poly", "rbf", "sigmoid")


@dataclass(frozen=True)
class _Libsvm(Baseline):
    """The class `estimator` of `sklearn.svm`, which takes this plugin's parameters as they are."""

    estimator: ClassVar[str]
    practical_rows = 20_000
    requires = ("sklearn.svm",)

    C: float = param(1.0, above=0, search=(1e-2, 1e3))

    def regressor(self, kernel: Kernel | None) -> Any:
        from sklearn import svm

        assert kernel is not None
        regressor = getattr(svm, self.estimator)(kernel=kernel, **self.values())
        if kernel.name in _ITS_OWN_KERNELS:
            shared = kernel.values().keys() & {"gamma", "degree", "coef0"}
            regressor.set_params(kernel=kernel.name, **{k: getattr(kernel, k) for k in shared})
        return regressor

    def expansion(self, fitted: Any) -> tuple[Index, Array, float]:
        return fitted.support_, fitted.dual_coef_[0], float(fitted.intercept_[0])

    def memory(self, rows: int, kernel: Any) -> float:
        """Its 200 MB cache; and for any other kernel than its own, the whole matrix."""
        return min(2e8, 4.0 * rows**2) + (0 if kernel.name in _ITS_OWN_KERNELS else 9 * rows**2)


@dataclass(frozen=True)
class ScikitLearn(_Libsvm):
    """scikit-learn's SVR, at its default tolerance."""

    name = "sklearn"
    estimator = "SVR"
    in_default_sweep = True

    epsilon: float = param(0.1, at_least=0, search=(1e-3, 1))

    def penalty(self) -> Penalty:
        return Penalty(tube=self.epsilon, box=self.C)


@dataclass(frozen=True)
class ScikitLearnNu(_Libsvm):
    """scikit-learn's NuSVR: the tube widens until about a share `nu` of the rows are outside."""

    name = "sklearn-nu"
    estimator = "NuSVR"

    nu: float = param(0.5, above=0, at_most=1, search=(0.15, 1))
