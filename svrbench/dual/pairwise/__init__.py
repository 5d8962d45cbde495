"""A kernel over many pairs of rows: as a matrix or a product, in blocks and on all cores."""

from svrbench.dual.pairwise.blocks import FeatureMap, Lookup, Pairwise
from svrbench.dual.pairwise.profile import Metric, Profile

__all__ = ["FeatureMap", "Lookup", "Metric", "Pairwise", "Profile"]
