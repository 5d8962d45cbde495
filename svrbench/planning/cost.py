"""A rough model of how long a fit takes, calibrated on the figures in docs/performance.md.

It knows nothing of the target, so a real fit can be several times faster or slower.
"""

import math

from svrbench.api.combined import CombinedKernel
from svrbench.api.kernel import FeatureKernel, Kernel, ProfileKernel, terms_of
from svrbench.api.precomputed import Precomputed
from svrbench.api.training_options import BROAD_CELLS, CELL_OVERLAP
from svrbench.planning.combination import Combination
from svrbench.training.sparse_rows import is_very_sparse

# In seconds of one core.
_FUSED_ENTRY, _PLAIN_ENTRY, _ENTRY_FEATURE = 0.5e-9, 8e-9, 0.018e-9  # for one entry of K
_TANIMOTO_ENTRY, _TANIMOTO_FEATURE = 2e-9, 0.001e-9
_LINEAR_ROW, _LINEAR_FEATURE_PAIR = 5e-6, 0.3e-9  # for each row, in a fit on explicit features
_BASELINE_VALUE = 1e-6  # for each value of the table, in a baseline without a kernel
_AT_PRACTICAL_ROWS = 5.0  # a backend's fit at its practical size

_PASSES = 2.5  # over K, by `native` at C = 1
_GROWTH_WITH_C = 0.5  # the exponent
_SEARCHED_C = 10  # stands for all the values that a search tries
_WITHOUT_BOX = 4  # times as long, since all support vectors are then free
_KERNEL_BASELINE = 20  # times as long as `native`
_GROWTH_OF_BACKENDS = 2.5  # the exponent of the rows
_MOST_LINEAR_FEATURES = 500  # beyond these, working sets are faster than the factor
_BUNDLE_AS_FEATURES = 2  # a category takes as long to compare as this many numbers
_WITH_RESIDUALS = 1.4  # times the cells' fits, since the broad model must predict every row


def fit_seconds(combination: Combination, rows: int) -> float:
    """Return roughly the seconds that one core takes for one fit on `rows` training rows."""
    if size := cell_size(combination, rows):
        cells = rows / size * _exact_seconds(combination, int(CELL_OVERLAP * size))
        return _WITH_RESIDUALS * cells + _exact_seconds(
            combination, min(BROAD_CELLS * size, rows // 2)
        )
    return _exact_seconds(combination, rows)


def cell_size(combination: Combination, rows: int) -> int | None:
    """Return the rows of each local model, or None if `combination` is one exact fit on `rows`."""
    size = combination.model.options.get("cell_size")
    return size if isinstance(size, int) and size < rows else None


def is_quadratic(combination: Combination) -> bool:
    """Whether an exact fit takes time in the square of the rows, or worse."""
    return combination.kernel is not None and not issubclass(
        combination.kernel.plugin, FeatureKernel
    )


def _exact_seconds(combination: Combination, rows: int) -> float:
    columns, features = len(combination.source.table.columns), combination.source.table.width
    if combination.kernel is None:
        is_narrowed = getattr(combination.model.plugin, "takes_sparse", False) and is_very_sparse(
            columns, features
        )
        return _BASELINE_VALUE * rows * (columns if is_narrowed else features)
    if combination.backend and not is_quadratic(combination):
        pairs = min(features, _MOST_LINEAR_FEATURES) ** 2
        return rows * (_LINEAR_ROW + _LINEAR_FEATURE_PAIR * pairs)
    if combination.backend and (practical := combination.backend.plugin.practical_rows):
        return float(_AT_PRACTICAL_ROWS * (rows / practical) ** _GROWTH_OF_BACKENDS)
    bundled = min(features, _BUNDLE_AS_FEATURES * columns)
    kernel = combination.kernel.instance
    parts = kernel.parts if isinstance(kernel, CombinedKernel) else [kernel]
    entry = sum(_entry_seconds(term, features, bundled) for p in parts for _, term in terms_of(p))
    return rows**2 * entry * _passes(combination) * (1 if combination.backend else _KERNEL_BASELINE)


def _entry_seconds(kernel: Kernel, features: int, bundled: int) -> float:
    """For one entry of K, on rows whose `features` take as long as `bundled` in the fused loop."""
    if isinstance(kernel, Precomputed):
        return _FUSED_ENTRY
    if isinstance(kernel, ProfileKernel) and kernel.metric == "tanimoto":
        return _TANIMOTO_ENTRY + _TANIMOTO_FEATURE * features
    if isinstance(kernel, ProfileKernel | FeatureKernel):
        return _FUSED_ENTRY + _ENTRY_FEATURE * bundled
    return _PLAIN_ENTRY + _ENTRY_FEATURE * features


def _passes(combination: Combination) -> float:
    """How many times over a fit computes K, or does as much work."""
    value = combination.model.values.get("C", 1)
    c = value if isinstance(value, int | float) else _SEARCHED_C
    try:
        has_box = math.isfinite(combination.model.instance.penalty().box)
    except Exception:  # a model may have no one penalty, and its fault is its fit's to report
        has_box = True
    return float(_PASSES * min(max(c, 1), 1e4) ** _GROWTH_WITH_C * (1 if has_box else _WITHOUT_BOX))
