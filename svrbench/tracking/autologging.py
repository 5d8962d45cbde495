"""Keep svrbench's own use of scikit-learn out of a caller's `mlflow.autolog()`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def no_autologging() -> Iterator[None]:
    """Suspend MLflow's autologging for the length of the block."""
    if "mlflow" not in sys.modules:  # then it is off, and the import would take seconds
        yield
        return
    from mlflow.utils.autologging_utils import disable_autologging

    with disable_autologging():
        yield
