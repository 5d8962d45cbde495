"""A kernel over many pairs of rows: as a matrix or a product, in blocks and on all cores."""

from svrbench.gram.pairwise.blocks import FeatureMap, Pairwise
from svrbench.gram.pairwise.product import Product
from svrbench.gram.pairwise.profile import Metric, Profile
from svrbench.gram.pairwise.stored import Lookup, NumberedLookup, RowCache
from svrbench.gram.pairwise.tanimoto import Tanimoto
from svrbench.gram.pairwise.weighted_sum import Term, WeightedSum

__all__ = [
    "FeatureMap",
    "Lookup",
    "Metric",
    "NumberedLookup",
    "Pairwise",
    "Product",
    "Profile",
    "RowCache",
    "Tanimoto",
    "Term",
    "WeightedSum",
]
