from dataclasses import dataclass

from svrbench import Model, Penalty, param


@dataclass(frozen=True)
class Nu(Model):
    """ν-SVR: `l1` with a tube that widens until at most a share `nu` of the rows are outside it.

    At least that share are support vectors. `nu` and `C` mean what they do in scikit-learn's NuSVR.
    """

    name = "nu"

    C: float = param(1.0, above=0, search=(1e-2, 1e3))
    nu: float = param(0.5, above=0, at_most=1, search=(0.15, 1))

    def penalty(self) -> Penalty:
        return Penalty(box=self.C, nu=self.nu)
