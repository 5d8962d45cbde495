from dataclasses import dataclass

from svrbench import Model, Penalty, param


@dataclass(frozen=True)
class L2(Model):
    """Squared ε-SVR: the loss is ½ C max(|r| − ε, 0)²."""

    name = "l2"
    in_default_sweep = True

    C: float = param(1.0, above=0, search=(1e-2, 1e3))
    epsilon: float = param(0.1, at_least=0, search=(1e-3, 1))

    def penalty(self) -> Penalty:
        return Penalty(tube=self.epsilon, ridge=1 / self.C)
