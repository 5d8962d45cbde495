from dataclasses import dataclass

from svrbench import Model, Penalty, param


@dataclass(frozen=True)
class L1(Model):
    """Classic ε-SVR: the loss is C max(|r| − ε, 0)."""

    name = "l1"
    in_default_sweep = True

    C: float = param(1.0, above=0, search=(1e-2, 1e3))
    epsilon: float = param(0.1, at_least=0, search=(1e-3, 1))

    def penalty(self) -> Penalty:
        return Penalty(tube=self.epsilon, box=self.C)
