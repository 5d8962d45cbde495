"""How the built-in kernels come by their `gamma`."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from svrbench import Array, InputError, ProfileKernel, Rows, param


@dataclass(frozen=True)
class GammaKernel(ProfileKernel):
    """A kernel whose `gamma` is a number, or one of scikit-learn's two rules."""

    in_default_sweep = True

    gamma: float | Literal["scale", "auto"] = param("scale", above=0, search=(0.01, 3))

    def resolve(self, x: Rows, weights: Array | None = None) -> Self:
        if not isinstance(self.gamma, str):
            return self
        variance = _variance(x, weights) if self.gamma == "scale" else 1.0
        return replace(self, gamma=self.gamma_of_scale(1 / (x.shape[1] * variance)))

    def gamma_of_scale(self, scale: float) -> float:
        """The gamma for `scale` = 1 / (features · variance)."""
        return scale


@dataclass(frozen=True)
class DecayKernel(GammaKernel):
    """A kernel that decays with gamma · distance. Its width may be given as `sigma` instead."""

    definite = True

    gamma: float | Literal["scale", "auto"] = param("scale", above=0, search=(0.01, 30))
    sigma: float | None = param(None, above=1e-100, below=1e100)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sigma is not None and not isinstance(self.gamma, str):
            raise InputError(f"gamma and sigma both set the width of {self.name}. Give only one.")

    def resolve(self, x: Rows, weights: Array | None = None) -> Self:
        if self.sigma is None:
            return super().resolve(x, weights)
        return replace(self, gamma=self.gamma_of_sigma(self.sigma), sigma=None)

    @abstractmethod
    def gamma_of_sigma(self, sigma: float) -> float:
        """The gamma that `sigma` stands for."""

    def profile(self, value: Any) -> Any:
        gamma = self.gamma if self.sigma is None else self.gamma_of_sigma(self.sigma)
        return self.decay(value * gamma)

    def decay(self, scaled: Any) -> Any:
        """The kernel's value at `scaled` = gamma · distance."""
        return np.exp(-scaled)


def _variance(x: Rows, weights: Array | None) -> float:
    """Over all entries, with a row of weight w counted w times. It is 1 if they are all equal."""
    if x.min() == x.max():
        return 1.0
    share = np.full(x.shape[0], 1.0) if weights is None else weights
    share = share / (share.sum() * x.shape[1])
    if isinstance(x, np.ndarray):  # not `@`, whose threads would go on spinning during the fit
        centred = x - np.einsum("i,ij->", share, x)
        return float(np.einsum("i,ij,ij->", share, centred, centred)) or 1.0
    return float((share @ x.multiply(x)).sum() - (share @ x).sum() ** 2)
