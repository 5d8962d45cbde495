from dataclasses import dataclass

from svrbench import Model, Penalty, param


@dataclass(frozen=True)
class LeastSquares(Model):
    """Least-squares SVR: the loss is ½ C r², and every row is a support vector."""

    name = "ls"

    C: float = param(1.0, above=0, search=(1e-2, 1e3))

    def penalty(self) -> Penalty:
        return Penalty(ridge=1 / self.C)
