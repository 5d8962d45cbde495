"""Data drawn from a formula. `noise` is the standard deviation of the normal noise on y."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from svrbench import Array, Dataset, param

_MOST_SAMPLES = 10_000_000


@dataclass(frozen=True)
class Generator(Dataset):
    """y = formula(x) + noise, with x drawn uniformly."""

    n_samples: int = param(500, at_least=3, at_most=_MOST_SAMPLES)
    noise: float = param(1.0, at_least=0)
    random_state: int = param(0, at_least=0)

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """The features, and the target without noise."""

    def load(self) -> tuple[Array, Array]:
        rng = np.random.default_rng(self.random_state)
        x, y = self.draw(rng)
        return x, y + self.noise * rng.standard_normal(len(y))


@dataclass(frozen=True)
class LinearEquation(Generator):
    """y = 3x₁ − 2x₂ + 3x₃ − 10 (Rodríguez Reyes, 2021, section 5.1)."""

    name = "linear-equation"

    n_samples: int = param(1000, at_least=3, at_most=_MOST_SAMPLES)
    noise: float = param(math.sqrt(0.75), at_least=0)

    def draw(self, rng: np.random.Generator) -> tuple[Array, Array]:
        x = rng.uniform(0, [5, 10, 15], (self.n_samples, 3))
        return x, x @ np.array([3.0, -2.0, 3.0]) - 10


@dataclass(frozen=True)
class Quadratic(Generator):
    """y = 3x² + 2x + 1 on (0, 5) (Rodríguez Reyes, 2021, section 5.3)."""

    name = "quadratic"

    n_samples: int = param(100, at_least=3, at_most=_MOST_SAMPLES)
    noise: float = param(10.0, at_least=0)

    def draw(self, rng: np.random.Generator) -> tuple[Array, Array]:
        x = rng.uniform(0, 5, self.n_samples)
        return x[:, None], 3 * x**2 + 2 * x + 1


@dataclass(frozen=True)
class Friedman1(Generator):
    """Friedman's first function (1991): five features matter, and the rest do not."""

    name = "friedman1"
    requires = ("sklearn.datasets",)

    features: int = param(10, at_least=5, at_most=10_000)

    def draw(self, rng: np.random.Generator) -> tuple[Array, Array]:
        from sklearn.datasets import make_friedman1

        x, y = make_friedman1(self.n_samples, self.features, random_state=rng.integers(2**32))
        return x, y


@dataclass(frozen=True)
class Sinc(Generator):
    """y = sin(x) / x on (−10, 10)."""

    name = "sinc"

    noise: float = param(0.1, at_least=0)

    def draw(self, rng: np.random.Generator) -> tuple[Array, Array]:
        x = rng.uniform(-10, 10, self.n_samples)
        return x[:, None], np.sinc(x / np.pi)


@dataclass(frozen=True)
class Outliers(Friedman1):
    """`friedman1`, in which a `share` of the targets has further noise of deviation `spread`."""

    name = "outliers"

    share: float = param(0.1, at_least=0, at_most=1)
    spread: float = param(15.0, at_least=0)

    def draw(self, rng: np.random.Generator) -> tuple[Array, Array]:
        x, y = super().draw(rng)
        spoilt = rng.permutation(len(y)) < self.share * len(y)
        return x, y + spoilt * self.spread * rng.standard_normal(len(y))
