from dataclasses import dataclass
from typing import Any

import numpy as np

from svrbench import Dataset, param

_RANGES = {
    "bore_radius": (0.05, 0.15),
    "reach": (100, 50_000),
    "upper_transmissivity": (63_070, 115_600),
    "upper_head": (990, 1110),
    "lower_transmissivity": (63.1, 116),
    "lower_head": (700, 820),
    "bore_length": (1120, 1680),
    "conductivity": (9855, 12_045),
}


@dataclass(frozen=True)
class Borehole(Dataset):
    """The flow of water through a borehole between two aquifers, a usual test of emulators."""

    name = "borehole"

    n_samples: int = param(400, at_least=3, at_most=10_000_000)
    noise: float = param(1.0, at_least=0)

    def load(self) -> tuple[Any, Any]:
        import pandas as pd

        rng = np.random.default_rng(0)
        x = pd.DataFrame({k: rng.uniform(*ends, self.n_samples) for k, ends in _RANGES.items()})
        log_ratio = np.log(x.reach / x.bore_radius)
        bore = 2 * x.bore_length / (log_ratio * x.bore_radius**2 * x.conductivity)
        resistance = 1 / x.upper_transmissivity + bore + 1 / x.lower_transmissivity
        flow = 2 * np.pi * (x.upper_head - x.lower_head) / (log_ratio * resistance)
        return x, (flow + self.noise * rng.standard_normal(len(x))).rename("flow")
