from dataclasses import dataclass

from svrbench import Penalty
from svrbench_plugins.models.glmm import Glmm


@dataclass(frozen=True)
class GlmmL2(Glmm):
    """The elastic net of `glmm` on a squared loss: C is a ridge, not a box."""

    name = "glmm-l2"
    in_default_sweep = False

    def penalty(self) -> Penalty:
        net = super().penalty()
        return Penalty(tube=net.tube, ridge=1 / self.C + net.ridge)
