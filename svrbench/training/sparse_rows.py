"""Give sparse rows to what can take them, and dense rows to all else."""

from collections.abc import Iterator

import numpy as np

from svrbench.api.kernel import Kernel
from svrbench.api.model import Baseline
from svrbench.arrays import Array, Rows, dense
from svrbench.memory import require_memory

_PROBED_ROWS = 32
_STRIP_ENTRIES = 2**22
_MANY_FEATURES, _MANY_PER_NONZERO = 256, 20


def dense_table(x: Rows) -> Array:
    """Return sparse rows as an array, if there is memory for it. Any others stay as they are."""
    if not hasattr(type(x), "toarray"):
        return x  # type: ignore[no-any-return]
    rows, features = x.shape
    require_memory(8.0 * rows * features, rows, f"A dense table of {features:,} features")
    return dense(x)


def rows_for(kernel: Kernel | None, x: Rows) -> Rows:
    """Return `x` in the form that suits `kernel`. Without a kernel, that is dense."""
    if kernel is None or isinstance(x, np.ndarray) or not _takes_sparse(kernel, x):
        return dense_table(x)
    bundles = kernel.resolve(x[:_PROBED_ROWS]).pairwise().takes_bundles
    return x if bundles or is_very_sparse(x.nnz / x.shape[0], x.shape[1]) else dense_table(x)


def rows_for_baseline(model: Baseline, x: Rows) -> Rows:
    """Return `x` in the form that suits a baseline."""
    is_sparse = model.takes_sparse and hasattr(type(x), "toarray")
    return x if is_sparse and is_very_sparse(x.nnz / x.shape[0], x.shape[1]) else dense_table(x)


def is_very_sparse(nonzeros: float, features: int) -> bool:
    """Whether rows with so few `nonzeros` are best left sparse, even if they cannot be bundled."""
    return features >= max(_MANY_FEATURES, _MANY_PER_NONZERO * nonzeros)


def strips_like(model_rows: Rows, x: Rows) -> Iterator[Rows]:
    """Yield `x` in the form of a model's rows: whole, or in strips if it has to be made dense."""
    if isinstance(x, np.ndarray) == isinstance(model_rows, np.ndarray):
        yield x
    elif isinstance(x, np.ndarray):
        yield type(model_rows)(x)
    else:
        size = max(_STRIP_ENTRIES // x.shape[1], 1)
        yield from (dense(x[start : start + size]) for start in range(0, x.shape[0], size))


def _takes_sparse(kernel: Kernel, x: Rows) -> bool:
    """Whether a few of the rows give the same matrix when they are sparse as when they are dense.

    A plugin's `resolve` or `features` may be written for arrays. On a sparse matrix it then fails
    or, since `*` and `**` mean something else there, is silently wrong.
    """
    sample = x[:_PROBED_ROWS]
    try:
        given, usual = (
            kernel.resolve(rows).pairwise().matrix(rows, rows) for rows in (sample, dense(sample))
        )
    except Exception:
        return False
    return bool(np.allclose(given, usual, rtol=1e-6, atol=1e-9 * np.abs(usual).max()))
