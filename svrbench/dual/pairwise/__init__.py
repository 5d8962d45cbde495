"""A kernel over many pairs of rows: as a matrix or a product, in blocks and on all cores."""

from svrbench.dual.pairwise.blocks import FeatureMap, Pairwise
from svrbench.dual.pairwise.profile import Metric, Profile
from svrbench.dual.pairwise.stored import Lookup, RowCache

__all__ = ["FeatureMap", "Lookup", "Metric", "Pairwise", "Profile", "RowCache"]
