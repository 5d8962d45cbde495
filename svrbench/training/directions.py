"""The direction in which to cut rows into two groups of neighbours."""

import numpy as np

from svrbench.arrays import Array

_POWER_STEPS = 8


def principal_direction(z: Array, rng: np.random.Generator) -> Array:
    """The rows' first principal component, roughly. It is zero if they are all equal."""
    centred, direction = z - z.mean(axis=0), rng.normal(size=z.shape[1])
    for _ in range(_POWER_STEPS):
        direction = (centred @ direction) @ centred
        direction /= np.abs(direction).max() or 1.0
    return np.asarray(direction)
