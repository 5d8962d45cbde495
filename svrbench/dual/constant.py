"""Tell why a model predicts the same value for every new row, if it does."""

import numpy as np

from svrbench.arrays import Array
from svrbench.dual.spread import robust_spread, value_range
from svrbench.gram.matrix import Gram

_NEGLIGIBLE = 1e-3  # a range this small, as a share of another, counts as none
_SMALL = 0.03

_CONSTANT_TARGET = "Every training row has the same target, so the model is a constant."
_WIDE_TUBE = (
    "The tube is wider than the data, so the model is a constant. Lower epsilon (lam, for glmm), "
    "raise nu, or scale the target."
)
_WIDE_KERNEL = (
    "The kernel can hardly tell the rows apart, so the model is a constant. Raise gamma, or check "
    "that the features vary."
)
_SMALL_C = (
    "C is too small for the size of the target, so the model is a constant. Raise C, or scale the "
    "data."
)
_NO_SIGNAL = (
    "No function that this kernel can form lowers the loss, so the model is a constant. Try "
    "another kernel or model."
)
NARROW_KERNEL = (
    "The kernel is so narrow that a new row resembles no training row, so the model is a constant "
    "on new rows. Lower gamma, or scale the features."
)


def why_constant(gram: Gram, y: Array, tube: float, beta: Array, product: Array) -> str:
    """The reason why the model `beta`, with `product` = Kβ, is a constant; or "" if it is not."""
    y_range = value_range(y)
    if y_range == 0:
        return _CONSTANT_TARGET
    diagonal = gram.diagonal()
    own = diagonal * beta  # the part of a training row's prediction that a new row would not get
    if value_range(product - own) < _NEGLIGIBLE * value_range(own):
        return NARROW_KERNEL
    if not is_flat(product, y):
        return ""
    if not beta.any() or 2 * tube >= (1 - _SMALL) * y_range:
        return _WIDE_TUBE
    # The squared distance, in the kernel's feature space, from the first row to the farthest.
    reach = (diagonal + diagonal[0] - 2 * gram.block(slice(1), slice(None))[0]).max()
    if reach <= _SMALL * np.abs(diagonal).max():
        return _WIDE_KERNEL
    # Coefficients that are large enough to move the predictions must have cancelled each other.
    return _SMALL_C if reach * np.sqrt((beta * beta).sum()) < _SMALL * y_range else _NO_SIGNAL


def is_flat(predicted: Array, y: Array) -> bool:
    """Whether predictions vary by next to nothing against the targets, outliers aside."""
    spread = value_range(predicted) / _NEGLIGIBLE
    return spread <= value_range(y) and spread <= robust_spread(y)  # the first test is quicker
