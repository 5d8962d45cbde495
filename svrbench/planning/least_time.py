"""A lower bound on the time of a fit, to skip one that cannot finish within its limit.

Whatever the backend, the certificate computes the kernel between every row and every support
vector. The bound is that one product, at several times the best speed that has been measured.
"""

from functools import lru_cache

import numpy as np

from svrbench.api.training_options import USUAL_CELL_SIZE, TrainingOptions
from svrbench.arrays import Array, Rows
from svrbench.data.splits import Splitter
from svrbench.planning.combination import Combination
from svrbench.planning.cost import cell_size, is_quadratic
from svrbench.planning.sources import Source
from svrbench.training.preparation import prepare
from svrbench.wording import counted

_ENTRY_SECONDS, _COLUMN_SECONDS = 0.1e-9, 0.004e-9  # of one thread, for one entry of K
_MARGIN = 0.5  # of the rows that must be support vectors, the share that is counted
_PATCHES, _PATCH_ROWS_PER_FEATURE, _FEWEST_PATCH_ROWS = 32, 8, 100
_THINNING = 30  # a wide patch is drawn from one row in this many
_LEAST_WIDENING = 1.3  # of the radius; with less, noise cannot be told from curvature
_MOST_FEATURES = 100


def sure_timeout(combination: Combination, split: int, threads: int, timeout: float) -> str:
    """Return why this fit cannot finish in `timeout` seconds, with advice; or "" if it may."""
    if (
        combination.backend is None
        or not is_quadratic(combination)
        or cell_size(combination, combination.train_rows)
    ):
        return ""  # the limit of a fit in cells is for each of its parts
    if combination.kernel and (combination.matrix or combination.kernel.instance.unscaled_features):
        return ""  # stored entries, and rows of bits, take less time than the bound allows
    entry = (_ENTRY_SECONDS + _COLUMN_SECONDS * len(combination.source.table.columns)) / threads

    def product_seconds(rows: int) -> float:
        return _MARGIN * rows**2 * entry

    if (
        product_seconds(combination.train_rows) <= timeout
    ):  # this settles nearly all fits, at no cost
        return ""
    try:
        if (penalty := getattr(combination.model.instance, "fixed_penalty", None)) is None:
            return ""  # its tube is not known beforehand
        tube = float(penalty.tube)
        rows, varied, noise = _survey(
            combination.source, combination.splitter, split, combination.options
        )
    except Exception:  # the fit will meet the same fault, and report it
        return ""
    # A row outside the tube is a support vector, and no model can follow noise.
    least = product_seconds(rows) * (float(np.mean(noise > tube)) if tube else varied)
    if least <= timeout:
        return ""
    return (
        f"A fit on {counted(rows, 'training row')} cannot finish within {timeout:g} s, so it was "
        f"not started. Raise --timeout, fit local models with --param cell_size={USUAL_CELL_SIZE}, "
        "or take a sample with --max-rows."
    )


@lru_cache(maxsize=4)
def _survey(
    source: Source, splitter: Splitter, split: int, options: TrainingOptions
) -> tuple[int, float, Array]:
    """The training rows' number, the share whose target is not the median, and their noise."""
    rows = prepare(source.table, splitter, split, options)
    y = rows.y_train
    # Under other widths, what looks like noise among these neighbours may be signal.
    noise = noise_sizes(rows.x_train, y) if options.widths == "equal" else np.zeros(1)
    return len(y), float(np.mean(y != np.median(y))), noise


def noise_sizes(x: Rows, y: Array) -> Array:
    """Return quantiles of the size of the noise in `y`, or zeros if the rows cannot show it.

    Planes are fitted to narrow and to wide patches of neighbouring rows. Curvature leaves residuals
    that shrink at least as fast as the radius, and noise is what would remain at a radius of zero.
    """
    size = max(_PATCH_ROWS_PER_FEATURE * x.shape[1], _FEWEST_PATCH_ROWS)
    if not isinstance(x, np.ndarray) or x.shape[1] > _MOST_FEATURES or len(y) <= _THINNING * size:
        return np.zeros(1)
    centres = x[np.random.default_rng(0).choice(len(y), _PATCHES)]
    narrow, narrow_reach = _residuals(x, y, centres, size)
    wide, wide_reach = _residuals(x[::_THINNING], y[::_THINNING], centres, size)
    if wide_reach <= _LEAST_WIDENING * narrow_reach:
        return np.zeros(1)
    curvature = np.maximum(wide - narrow, 0) * narrow_reach / (wide_reach - narrow_reach)
    return np.asarray(np.maximum(narrow - curvature, 0))


def _residuals(x: Array, y: Array, centres: Array, size: int) -> tuple[Array, float]:
    """The sorted sizes of the residuals of a plane near each centre, and the usual radius."""
    norms, residuals, reaches = np.einsum("ij,ij->i", x, x), [], []
    for centre in centres:
        patch = np.argpartition(norms - 2 * (x @ centre), size - 1)[:size]
        offsets = x[patch] - centre
        design = np.column_stack([offsets, np.ones(size)])
        residuals.append(y[patch] - design @ np.linalg.lstsq(design, y[patch], rcond=None)[0])
        reaches.append(np.linalg.norm(offsets, axis=1).max())
    return np.sort(np.abs(residuals), axis=None), float(np.median(reaches))
