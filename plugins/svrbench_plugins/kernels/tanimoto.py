from dataclasses import dataclass
from typing import Any

import numpy as np

from svrbench import ProfileKernel


@dataclass(frozen=True)
class Tanimoto(ProfileKernel):
    """xᵀz / (xᵀx + zᵀz − xᵀz), for fingerprints and counts, which are left unscaled.

    On bits it is the Jaccard index. A row of zeros has 1 with another, and 0 with any other row.
    """

    name = "tanimoto"
    metric = "tanimoto"
    definite = True
    unscaled_features = True

    def profile(self, value: Any) -> Any:
        return value

    def warm_up(self) -> None:
        for rows in np.eye(2), 2 * np.eye(32):  # bits, and sparse counts
            self(rows, rows)
