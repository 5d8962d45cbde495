from dataclasses import dataclass

from svrbench import Model, Penalty, param


@dataclass(frozen=True)
class Glmm(Model):
    """Elastic-net SVR (Rodríguez Reyes, 2021): an ε-insensitive Huber loss.

    The dual's penalty is lam ((1 − ε) |β| + ½ ε β²), so `epsilon` mixes the two and is no width.
    The default `lam` gives the same tube as `l1`'s default.
    """

    name = "glmm"
    in_default_sweep = True

    C: float = param(1.0, above=0, search=(1e-2, 1e3))
    epsilon: float = param(0.1, at_least=0, at_most=1, search=(0, 1))
    lam: float = param(1 / 9, at_least=0, search=(1e-3, 10))

    def penalty(self) -> Penalty:
        return Penalty(
            tube=self.lam * (1 - self.epsilon), ridge=self.lam * self.epsilon, box=self.C
        )
